package guard

import (
	"maps"

	"agentreaper/engine/proc"
)

// lineage recognises a command's descendants where the system does not hand orphans to the guard, as on macOS. It
// remembers those that it has seen, and the process groups and sessions that they founded.
type lineage struct {
	command proc.ID
	witness string
	known   map[proc.ID]bool
	// circles maps the number of a group or session to its founder.
	circles map[int]proc.ID
}

func newLineage(command proc.ID, witness string) *lineage {
	return &lineage{command, witness, map[proc.ID]bool{command: true}, map[int]proc.ID{command.PID: command}}
}

// strangers are those that only the marker in their environment could show to be descendants.
func (l *lineage) strangers(snapshot *proc.Snapshot) []proc.Need {
	var needs []proc.Need
	for _, p := range snapshot.Processes {
		if p.Start >= l.command.Start && p.UID == snapshot.UID && !l.known[p.ID] {
			needs = append(needs, proc.Need{Process: p, Facts: proc.Environment})
		}
	}
	return needs
}

// update returns the descendants in snapshot, oldest first.
func (l *lineage) update(snapshot *proc.Snapshot) []*proc.Process {
	// Once a circle has emptied, its number can be given to a stranger.
	maps.DeleteFunc(l.circles, func(number int, founder proc.ID) bool {
		p := snapshot.ByPID(number)
		return p != nil && p.ID != founder
	})
	var members []*proc.Process
	known, circles := map[proc.ID]bool{}, map[int]proc.ID{}
	for _, p := range snapshot.Processes {
		if !l.descends(p, snapshot.ParentOf(p)) {
			continue
		}
		members = append(members, p)
		l.known[p.ID], known[p.ID] = true, true
		for _, number := range []int{p.Group, p.Session} {
			if number == p.PID {
				l.circles[number] = p.ID
			}
			if founder, ours := l.circles[number]; ours {
				circles[number] = founder
			}
		}
	}
	l.known, l.circles = known, circles
	return members
}

func (l *lineage) descends(p, parent *proc.Process) bool {
	_, inGroup := l.circles[p.Group]
	_, inSession := l.circles[p.Session]
	return p.Start >= l.command.Start &&
		(l.known[p.ID] || parent != nil && l.known[parent.ID] || inGroup || inSession || p.Env[proc.GuardVariable] == l.witness)
}
