package guard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
	"agentreaper/engine/words"
)

// chaseLimit is how long after the grace a tree that keeps forking away is pursued.
const chaseLimit = 5 * time.Second

// teardown is the progress of ending the command's descendants.
type teardown struct {
	*guard
	graceEnds time.Time
	// doomed holds the decision on each descendant that has been judged. The rest of them are spared.
	doomed map[proc.ID]bool
	// quiet says that no child ended during the last look, so no process can have forked and left unseen.
	quiet   bool
	history stopped
}

func (g *guard) tearDown(cause trigger) {
	t := &teardown{guard: g, doomed: map[proc.ID]bool{}}
	targets := t.look()
	t.graceEnds = time.Now().Add(g.Grace)
	total := stop.Outcome{Ended: map[proc.ID]syscall.Signal{}}
	for len(targets) > 0 || !t.quiet {
		outcome := stop.Trees([][]proc.ID{targets}, time.Until(t.graceEnds), func() [][]proc.ID { return [][]proc.ID{t.look()} })[0]
		maps.Copy(total.Ended, outcome.Ended)
		if total.Survivors = outcome.Survivors; len(total.Survivors) > 0 {
			g.notices.add("could not stop " + namePIDs(total.Survivors))
			break
		}
		if time.Since(t.graceEnds) > chaseLimit {
			g.notices.add("gave up on descendants that keep forking")
			break
		}
		targets = t.look()
	}
	g.command.collect()
	t.history.finish(cause, total)
}

// look returns the descendants that are to be signalled now, parents first.
func (t *teardown) look() []proc.ID {
	if t.quiet = t.command.collect().childless && adoptsOrphans; t.quiet {
		return nil
	}
	snapshot, members := t.family.members()
	t.quiet = t.command.collect().exits == 0
	// What a process starts as it shuts down is part of its clean-up, and is left to it for the length of the grace.
	lenient := time.Now().Before(t.graceEnds)
	var due, unjudged []*proc.Process
	left := map[int]bool{}
	for _, p := range members {
		doomed, judged := t.doomed[p.ID]
		parent := snapshot.ParentOf(p)
		switch {
		case judged && !doomed, !judged && (left[p.Parent] || lenient && parent != nil && t.doomed[parent.ID]):
			left[p.PID] = true
		case !judged:
			unjudged = append(unjudged, p)
			fallthrough
		default:
			due = append(due, p)
		}
	}
	t.judge(snapshot, unjudged)
	targets := slices.DeleteFunc(proc.IDs(due), func(id proc.ID) bool { return !t.doomed[id] })
	// The command goes even if the table could not be read.
	if snapshot == nil && !t.command.ended {
		return []proc.ID{t.command.ID}
	}
	return targets
}

func namePIDs(ids []proc.ID) string {
	pids := make([]string, len(ids))
	for i, id := range ids {
		pids[i] = strconv.Itoa(id.PID)
	}
	return fmt.Sprintf("%s: %s", words.Count(len(ids), "process"), words.Clip(strings.Join(pids, " "), 200))
}
