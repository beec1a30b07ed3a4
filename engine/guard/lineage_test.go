package guard

import (
	"slices"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

func born(pid int, start uint64, parent, group, session int) *proc.Process {
	return &proc.Process{ID: proc.ID{PID: pid, Start: start}, Parent: parent, Group: group, Session: session}
}

func marked(p *proc.Process, witness string) *proc.Process {
	p.Env = map[string]string{proc.GuardVariable: witness}
	return p
}

func TestLineageRecognisesDescendantsWithoutAdoptingThem(t *testing.T) {
	type table = []*proc.Process
	command := born(20, 100, 10, 20, 5)
	for name, c := range map[string]struct {
		scans []table // the guard is 10, in group 10 of session 5
		want  []int
	}{
		"by parent":                       {[]table{{command, born(21, 101, 20, 21, 21), born(22, 102, 21, 21, 21)}}, []int{20, 21, 22}},
		"by the command's group":          {[]table{{born(22, 102, 1, 20, 5)}}, []int{22}},
		"by the marker":                   {[]table{{marked(born(22, 102, 1, 22, 22), "ours"), born(23, 103, 22, 23, 23)}}, []int{22, 23}},
		"by memory":                       {[]table{{command, born(21, 101, 20, 21, 21)}, {born(21, 101, 1, 21, 21)}}, []int{21}},
		"by a dead member's session":      {[]table{{command, born(21, 101, 20, 21, 21)}, {born(23, 103, 1, 22, 21)}}, []int{23}},
		"not another guard's marker":      {[]table{{marked(born(22, 102, 1, 22, 22), "theirs")}}, nil},
		"not the guard's own group":       {[]table{{command, born(21, 101, 20, 10, 5)}, {born(30, 110, 1, 10, 5)}}, nil},
		"not an elder that joined":        {[]table{{born(11, 50, 10, 20, 5)}}, nil},
		"not a reused PID":                {[]table{{command}, {born(20, 900, 1, 20, 20), born(21, 901, 20, 20, 20)}}, nil},
		"by a group that one scan missed": {[]table{{command}, {}, {born(21, 101, 1, 20, 5)}}, []int{21}},
		"not a group that had emptied":    {[]table{{command}, {}, {}, {born(21, 901, 1, 20, 20)}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLineage(command.ID, command.ID, "ours")
			var got []int
			for _, rows := range c.scans {
				got = nil
				for _, p := range l.update(proc.NewSnapshot(proc.Moment{}, 0, 10, rows)) {
					got = append(got, p.PID)
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestAnOrphanIsKnownByAGroupThatTheCommandDidNotFound(t *testing.T) {
	l := newLineage(proc.ID{PID: 20, Start: 100}, proc.ID{PID: 19, Start: 99}, "ours")
	if got := l.update(proc.NewSnapshot(proc.Moment{}, 0, 10, []*proc.Process{born(21, 101, 1, 19, 5)})); len(got) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestAGroupThatWasMissedLongAgoIsAStrangers(t *testing.T) {
	command := proc.ID{PID: 20, Start: 100}
	l := newLineage(command, command, "ours")
	l.update(proc.NewSnapshot(proc.Moment{}, 0, 10, nil))
	if got := l.update(proc.NewSnapshot(proc.Moment{Awake: time.Minute}, 0, 10, []*proc.Process{born(21, 901, 1, 20, 20)})); got != nil {
		t.Errorf("got %v", got)
	}
}

func TestOnlyUnknownNewbornsAreAskedForTheMarker(t *testing.T) {
	command, stranger, foreign := born(20, 100, 10, 20, 5), born(30, 110, 1, 30, 30), born(31, 111, 1, 31, 31)
	foreign.UID = 7
	snapshot := proc.NewSnapshot(proc.Moment{}, 0, 10, []*proc.Process{born(10, 90, 5, 10, 5), command, stranger, foreign})
	if got := newLineage(command.ID, command.ID, "ours").strangers(snapshot); len(got) != 1 || got[0] != stranger {
		t.Errorf("got %v", got)
	}
}

func TestABeatFromAnotherClockCountsAsNew(t *testing.T) {
	for stamped, want := range map[time.Duration]time.Duration{4 * time.Second: 6 * time.Second, -time.Hour: 0, 8 * time.Hour: 0} {
		if got := beatAge(stamped, 10*time.Second); got != want {
			t.Errorf("stamped at %v: got %v, want %v", stamped, got, want)
		}
	}
}
