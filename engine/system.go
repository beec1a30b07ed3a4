package engine

import (
	"fmt"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/hook"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

type systemClock struct{}

func (systemClock) Now() time.Time           { return time.Now() }
func (systemClock) Sleep(span time.Duration) { time.Sleep(span) }

type systemScanner struct {
	*scan.Scanner
	home     string
	catalog  *catalog.Catalog
	sessions hook.SessionFolder
}

// Use begins afresh if the catalogue is new, because a scanner remembers what it has identified.
func (s *systemScanner) Use(c *catalog.Catalog) error {
	if c == s.catalog {
		return nil
	}
	next, err := scan.New(s.home, c)
	if err == nil {
		s.Scanner, s.catalog = next, c
	}
	return err
}

func (s *systemScanner) SelfCheck() []selfcheck.Probe           { return selfcheck.Run(s.Scanner) }
func (*systemScanner) Alive(id proc.ID) bool                    { return stop.Alive(id) }
func (*systemScanner) TerminalPath(terminal proc.Device) string { return scan.TerminalPath(terminal) }

func (s *systemScanner) Sessions(snapshot *proc.Snapshot) map[proc.ID][]agents.Session {
	return s.sessions.In(snapshot)
}

func (*systemScanner) Title(pane monitor.Pane) string {
	title, _ := Tmux(pane, "display-message", "-p", "-t", pane.ID, "#{pane_title}") // no title is no sign
	return title
}

type systemStopper struct{}

func (systemStopper) Stop(snapshot *proc.Snapshot, findings []verdict.Finding, grace time.Duration) []stop.Outcome {
	trees := make([]stop.Tree, len(findings))
	for i := range findings {
		trees[i] = stop.Tree{Members: findings[i].Members, HoldsData: findings[i].HoldsData}
	}
	return stop.All(snapshot, trees, grace)
}

func (systemStopper) Freeze() (freezer, error) {
	started, err := stop.NewFreezer()
	if err != nil {
		err = fmt.Errorf("the agents could not be frozen first: %w", err)
	}
	return &systemFreezer{started, stop.Terminals{}, map[proc.ID]bool{}}, err
}

// systemFreezer also puts the agents' terminals back in order at the end.
type systemFreezer struct {
	freezer   *stop.Freezer // nil if it could not be started
	terminals stop.Terminals
	added     map[proc.ID]bool
}

// Add ignores failures: what cannot be frozen is stopped all the same.
func (f *systemFreezer) Add(snapshot *proc.Snapshot, p *proc.Process) {
	f.added[p.ID] = true
	if p.IsAgent() {
		f.terminals.Hold(p)
	}
	// A process that the user has suspended is left out, or the thaw would set it running.
	if f.freezer == nil || p.Stopped || f.terminals.NeedsForeground(p, snapshot.ParentOf(p)) {
		return
	}
	// A guard suspends itself, or its whole job, when its command is suspended, so the thaw has to reach those too.
	for guard := snapshot.ParentOf(p); guard != nil && verdict.IsGuard(guard) && !f.added[guard.ID]; guard = snapshot.ParentOf(guard) {
		for _, other := range snapshot.Own() {
			if (other == guard || p.Foreground && other.Group == guard.Group) && !other.Stopped {
				_ = f.freezer.Include(other.ID)
			}
		}
	}
	_ = f.freezer.Freeze(p.ID)
}

func (f *systemFreezer) End() {
	if f.freezer != nil {
		f.freezer.Thaw()
	}
	f.terminals.Restore()
}
