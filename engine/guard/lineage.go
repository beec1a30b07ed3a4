package guard

import (
	"maps"
	"slices"
	"time"

	"agentreaper/engine/proc"
)

// lineage recognises a command's descendants where the system does not hand orphans to the guard, as on macOS. It
// remembers those that it has seen, and the process groups and sessions that they founded.
type lineage struct {
	command proc.ID
	witness string
	known   map[proc.ID]bool
	// founders maps the number of a group or session to its founder.
	founders map[int]proc.ID
	// missed are those of them in which the last scan found nobody, at the awake time missedAt. A scan is not made at one
	// instant, so it can miss both a parent that exits and the child that it has just forked.
	missed   map[int]proc.ID
	missedAt time.Duration
}

// secondChance is how soon a scan must follow for a missed number to count. PIDs cannot come round in that time.
const secondChance = 2 * time.Second

// newLineage begins with the command, and the founder of the group that it was started in.
func newLineage(command, founder proc.ID, witness string) *lineage {
	founders := map[int]proc.ID{command.PID: command, founder.PID: founder}
	return &lineage{command: command, witness: witness, known: map[proc.ID]bool{command: true}, founders: founders}
}

// strangers are those that only the marker in their environment could show to be descendants.
func (l *lineage) strangers(snapshot *proc.Snapshot) []*proc.Process {
	return slices.DeleteFunc(snapshot.Own(), func(p *proc.Process) bool { return p.Start < l.command.Start || l.known[p.ID] })
}

// update returns the descendants in snapshot, oldest first.
func (l *lineage) update(snapshot *proc.Snapshot) []*proc.Process {
	certain := maps.Clone(l.founders)
	if snapshot.Awake-l.missedAt < secondChance {
		maps.Copy(l.founders, l.missed)
	}
	// Once a group or session has emptied, its number can be given to a stranger.
	maps.DeleteFunc(l.founders, func(number int, founder proc.ID) bool {
		p := snapshot.ByPID(number)
		return p != nil && p.ID != founder
	})
	var members []*proc.Process
	known, founders := map[proc.ID]bool{}, map[int]proc.ID{}
	for _, p := range snapshot.Processes {
		if !l.descends(p, snapshot.ParentOf(p)) {
			continue
		}
		members = append(members, p)
		l.known[p.ID], known[p.ID] = true, true
		for _, number := range []int{p.Group, p.Session} {
			if number == p.PID {
				l.founders[number] = p.ID
			}
			if founder, ours := l.founders[number]; ours {
				founders[number] = founder
			}
		}
	}
	maps.DeleteFunc(certain, func(number int, founder proc.ID) bool {
		return founders[number] == founder || l.founders[number] != founder
	})
	l.known, l.founders, l.missed, l.missedAt = known, founders, certain, snapshot.Awake
	return members
}

func (l *lineage) descends(p, parent *proc.Process) bool {
	_, inGroup := l.founders[p.Group]
	_, inSession := l.founders[p.Session]
	return p.Start >= l.command.Start &&
		(l.known[p.ID] || parent != nil && l.known[parent.ID] || inGroup || inSession || p.Env[proc.GuardVariable] == l.witness)
}
