package report

import (
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/typed"
)

// Record is the history of one stopped tree. It is written before the first signal and completed afterwards, and holds
// no secret. Its JSON is both how it is stored and what `reap logs --json` prints.
type Record struct {
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	Boot string    `json:"boot"`
	// DecidedBy says who asked: "sweep", "menu", "notification", "reap kill", "guard" and so on.
	DecidedBy string `json:"decided_by"`

	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Agent      string   `json:"agent"`
	Project    string   `json:"project"`
	Basis      string   `json:"basis"`
	Reason     string   `json:"reason"`
	Evidence   []string `json:"evidence"`
	Ports      []int    `json:"ports"`
	Memory     uint64   `json:"memory_bytes"`
	CPUPercent float64  `json:"cpu_percent"`

	// Place names Project by its repository and branch, if it was in a git worktree.
	Place string `json:"place,omitzero"`
	// Command is what started it, as it would be typed in Folder.
	Command  string         `json:"command,omitzero"`
	Folder   string         `json:"folder,omitzero"`
	Fidelity typed.Fidelity `json:"command_fidelity,omitzero"`
	// ServesStdio says that it only talked to the program that started it, and so is of no use in a terminal.
	ServesStdio bool `json:"serves_stdio,omitzero"`

	Processes  []Process   `json:"processes"`
	Containers []Container `json:"containers,omitempty"`

	// Finished is false while the stop is under way, and stays so if the program was killed in the middle of it.
	Finished bool     `json:"finished"`
	Removed  []string `json:"removed"` // what was cleaned up, a phrase each
	Dumps    []string `json:"dumps"`   // the paths of stack or core dumps
	// DumpNotes say why a dump that the settings ask for is missing or incomplete.
	DumpNotes []string `json:"dump_notes"`
}

// Process is one member of a stopped tree.
type Process struct {
	proc.ID
	Parent      int               `json:"parent"`
	Command     string            `json:"command"` // masked
	Folder      string            `json:"folder"`
	Markers     map[string]string `json:"markers"`
	Connections []string          `json:"connections"`
	Started     time.Time         `json:"started"`
	Memory      uint64            `json:"memory_bytes"`
	CPUSeconds  float64           `json:"cpu_seconds"`
	// EndedBy is "TERM" or "KILL", or empty if it ended by itself or survived.
	EndedBy  string `json:"ended_by"`
	Survived bool   `json:"survived"`
}

// FillCommand works out the command of a record that was stored without one.
func (r *Record) FillCommand() {
	if r.Fidelity != "" {
		return
	}
	members := make([]*proc.Process, len(r.Processes))
	for i, p := range r.Processes {
		members[i] = &proc.Process{ID: p.ID, Parent: p.Parent, Args: []string{p.Command}, Cwd: p.Folder}
	}
	command := typed.OfJoined(members)
	r.Command, r.Folder, r.Fidelity = command.Line, command.Folder, command.Fidelity
	r.ServesStdio = r.Kind == string(catalog.MCPServer) || len(r.Processes) > 0 && r.Processes[0].isOnChannels()
}

func (p *Process) isOnChannels() bool {
	isChannel := func(stream string) bool {
		return slices.ContainsFunc(p.Connections, func(line string) bool {
			return strings.HasPrefix(line, stream+": pipe") || strings.HasPrefix(line, stream+": Unix socket")
		})
	}
	return isChannel("stdin") && isChannel("stdout")
}

// Survivors counts the processes that could not be stopped.
func (r *Record) Survivors() (count int) {
	for i := range r.Processes {
		if r.Processes[i].Survived {
			count++
		}
	}
	return count
}

// Tally is an amount of reaping.
type Tally struct {
	Trees     int    `json:"trees"`
	Processes int    `json:"processes"`
	Memory    uint64 `json:"memory_bytes"`
}

// Add counts other in.
func (t *Tally) Add(other Tally) {
	t.Trees += other.Trees
	t.Processes += other.Processes
	t.Memory += other.Memory
}

// Freed is what a finished stop achieved. The tree counts once its root has gone, so that one which takes several
// attempts counts once.
func (r *Record) Freed() Tally {
	if !r.Finished {
		return Tally{}
	}
	freed := Tally{Memory: r.Memory}
	for i, p := range r.Processes {
		if p.Survived {
			freed.Memory -= min(freed.Memory, p.Memory)
			continue
		}
		freed.Processes++
		if i == 0 {
			freed.Trees = 1
		}
	}
	if freed.Processes == 0 {
		return Tally{}
	}
	return freed
}

// Freed adds up what records show to have ended.
func Freed(records []Record) (total Tally) {
	for i := range records {
		total.Add(records[i].Freed())
	}
	return total
}

// Survivors counts the processes and containers in records that could not be stopped.
func Survivors(records []Record) (count int) {
	for i := range records {
		_, runningOn := ContainersIn(records[i])
		count += max(records[i].Survivors(), len(runningOn)) // a container's stand-in is among the processes
	}
	return count
}
