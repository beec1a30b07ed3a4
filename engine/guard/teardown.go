package guard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/container"
	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// chaseLimit is how long after the grace a tree that keeps forking away is pursued.
const chaseLimit = 5 * time.Second

// decision is what a teardown has decided about a descendant.
type decision uint8

const (
	undecided decision = iota
	spared
	toStop
	toStopWithData // its tree holds data, and gets longer
)

// teardown is the progress of ending the command's descendants.
type teardown struct {
	*guard
	began     time.Time
	decisions map[proc.ID]decision
	// filters are left to finish while the rest is stopped. It is nil unless the command has exited by itself.
	filters map[proc.ID]bool
	// quiet says that no child ended during the last look, so no process can have forked and left unseen.
	quiet   bool
	warned  bool // that the descendants cannot be listed
	history stopped
	total   stop.Outcome
	// withContainers are the trees that hold a container's client.
	withContainers []verdict.Finding
	engines        *container.Engines
}

func (g *guard) tearDown(cause trigger) {
	t := &teardown{guard: g, decisions: map[proc.ID]decision{}, total: stop.Outcome{Ended: map[proc.ID]syscall.Signal{}}}
	if cause == commandExited {
		t.filters = map[proc.ID]bool{}
	}
	// The rest goes first, because a filter's input ends only with its last writer.
	t.stopDescendants()
	if len(t.filters) > 0 {
		t.awaitFilters()
		t.filters = nil
		t.stopDescendants()
	}
	g.command.collect()
	t.history.finish(cause, t.total, t.stopContainers())
}

func (t *teardown) stopDescendants() {
	t.began, t.total.Survivors = time.Time{}, nil
	targets := t.look()
	t.began = time.Now()
	for len(slices.Concat(targets...)) > 0 || !t.quiet {
		trees := []stop.Tree{{Members: targets[0]}, {Members: targets[1], HoldsData: true}}
		for _, outcome := range stop.TearDown(trees, t.Grace-time.Since(t.began), t.look) {
			maps.Copy(t.total.Ended, outcome.Ended)
			t.total.Survivors = append(t.total.Survivors, outcome.Survivors...)
		}
		if len(t.total.Survivors) > 0 {
			t.notices.add("could not stop " + namePIDs(t.total.Survivors))
			break
		}
		targets = t.look()
		if time.Since(t.began) > t.Grace+chaseLimit && len(slices.Concat(targets...)) > 0 {
			t.notices.add("gave up on descendants that keep forking")
			break
		}
	}
}

// look returns the descendants that are to be signalled now, parents first: those without data, and those with.
func (t *teardown) look() [][]*proc.Process {
	targets := make([][]*proc.Process, 2)
	t.quiet = t.command.collect().childless && adoptsOrphans
	if t.quiet {
		return targets
	}
	snapshot, members, err := t.family.members()
	if err != nil && !t.warned {
		t.warned = true
		t.notices.add("what the command started may be left running, as it cannot be listed: " + err.Error())
	}
	t.quiet = t.command.collect().exits == 0
	// The command goes even if the table could not be read.
	if snapshot == nil && !t.command.ended {
		targets[0] = []*proc.Process{{ID: t.command.ID}}
	}
	var fresh []*proc.Process
	left := map[int]bool{}
	for _, p := range members {
		decision := t.decisions[p.ID]
		switch {
		case decision == spared, decision == undecided && (left[p.Parent] || t.isCleaningUp(snapshot.ParentOf(p))):
			left[p.PID] = true
		case decision == undecided:
			fresh = append(fresh, p)
		}
	}
	t.judge(snapshot, fresh)
	for _, p := range members {
		if decision := t.decisions[p.ID]; decision >= toStop && !t.noteFilter(snapshot, p) {
			targets[decision-toStop] = append(targets[decision-toStop], p)
		}
	}
	return targets
}

// isCleaningUp reports whether p is shutting down within its grace. What it starts meanwhile is left to it.
func (t *teardown) isCleaningUp(p *proc.Process) bool {
	if p == nil {
		return false
	}
	decision, waited := t.decisions[p.ID], time.Since(t.began)
	return decision >= toStop && waited < t.Grace || decision == toStopWithData && waited < stop.DataGrace
}

func namePIDs(ids []proc.ID) string {
	pids := make([]string, len(ids))
	for i, id := range ids {
		pids[i] = strconv.Itoa(id.PID)
	}
	return fmt.Sprintf("%s: %s", words.Count(len(ids), "process"), words.Clip(strings.Join(pids, " "), 200))
}
