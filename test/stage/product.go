package stage

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"agentreaper/engine/config"
)

// ShortWaits are settings under which a quarantine takes a second.
const ShortWaits = `quarantine = "1s"
quarantine_severed = "1s"
term_grace = "1s"
`

// Paths returns the folders in which the product keeps its files in this world.
func (w *World) Paths() config.Paths {
	return config.Paths{
		Home:     w.Home,
		Settings: filepath.Join(w.Home, ".config", "agent-reaper"),
		Data:     filepath.Join(w.Home, ".local", "share", "agent-reaper"),
	}
}

// Settings replaces config.toml.
func (w *World) Settings(toml string) {
	w.t.Helper()
	w.WriteFile(w.Paths().ConfigFile(), toml)
}

// Preview is the output of `reap preview --json`. It is declared apart from the product's own types, so that a change
// to that public format fails the tests.
type Preview struct {
	Format int `json:"format"`
	Counts struct {
		KillReady   int `json:"kill_ready"`
		Quarantined int `json:"quarantined"`
		Protected   int `json:"protected"`
	} `json:"counts"`
	Findings []Finding `json:"findings"`
}

// Finding is one tree of a Preview.
type Finding struct {
	Verdict        string  `json:"verdict"`
	Basis          string  `json:"basis"`
	Automatic      bool    `json:"automatic"`
	PID            int     `json:"pid"`
	PIDs           []int   `json:"pids"`
	Name           string  `json:"name"`
	Kind           string  `json:"kind"`
	Agent          string  `json:"agent"`
	Project        string  `json:"project"`
	Ports          []int   `json:"ports"`
	MemoryBytes    uint64  `json:"memory_bytes"`
	CPUPercent     float64 `json:"cpu_percent"`
	ReadyInSeconds float64 `json:"ready_in_seconds"`
	Reason         string  `json:"reason"`
}

// Preview runs `reap preview --json`, with any further arguments.
func (w *World) Preview(args ...string) Preview {
	w.t.Helper()
	var preview Preview
	output := w.Reap(append([]string{"preview", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(output), &preview); err != nil {
		w.t.Fatalf("reap preview --json: %v\n%s", err, output)
	}
	return preview
}

// Of returns the finding that holds an actor, or the zero Finding.
func (p Preview) Of(a *Actor) Finding {
	for _, finding := range p.Findings {
		if slices.Contains(finding.PIDs, a.PID) {
			return finding
		}
	}
	return Finding{}
}

// SweepUntil repeats `reap run` until a condition holds. If it never does, the failure shows the last preview.
func (w *World) SweepUntil(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(300 * time.Millisecond) {
		w.Reap("run")
		if holds() {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("stage: swept for %v, waiting for %s:\n%s", Patience, what, w.Reap("preview"))
		}
	}
}

// SweepUntilGone repeats `reap run` until these trees have ended.
func (w *World) SweepUntilGone(roots ...*Actor) {
	w.t.Helper()
	for _, root := range roots {
		if gone := func() bool { return !slices.ContainsFunc(root.Tree(), (*Actor).Alive) }; !gone() {
			w.SweepUntil(root.String()+" to be reaped", gone)
		}
	}
}
