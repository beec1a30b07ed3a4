package alarm

import (
	"slices"
	"testing"

	"agentreaper/engine/proc"
)

const user = 501

func process(pid, parent int, exe string) *proc.Process {
	return &proc.Process{ID: proc.ID{PID: pid, Start: uint64(pid)}, Parent: parent, UID: user, Exe: exe}
}

func TestAMacOutOfTerminalsAsksNoAppAndBlamesNoBystander(t *testing.T) {
	app, tmux := process(10, 1, "/Applications/Editor.app/Contents/MacOS/Editor"), process(11, 1, "/opt/homebrew/bin/tmux")
	tmux.Files = []proc.Descriptor{{FD: 3, Master: true}}
	var asked []int
	c := Case{
		System: "darwin", Snapshot: proc.NewSnapshot(proc.Moment{}, user, 2, []*proc.Process{app, tmux}),
		Terminals: proc.Quota{Used: 500, Limit: 511},
		Read: func(_ *proc.Snapshot, facts proc.Fact, processes []*proc.Process) {
			for _, p := range processes {
				if facts&proc.Descriptors != 0 {
					asked = append(asked, p.PID)
				}
			}
		},
	}
	status, _ := Check(c)
	if !slices.Equal(asked, []int{tmux.PID}) {
		t.Errorf("asked: %v", asked)
	}
	if raised := status.Raised; len(raised) != 1 || raised[0].Kind != Terminals || raised[0].Holder != nil || raised[0].Stoppable {
		t.Fatalf("%+v", raised)
	}
	c.Silenced = []Key{status.Raised[0].Key}
	if status, _ := Check(c); len(status.Raised) > 0 {
		t.Errorf("after Keep: %+v", status.Raised)
	}
}

func TestAMacAppHoldsTheTerminalsOfItsChildren(t *testing.T) {
	all := []*proc.Process{process(10, 1, "/Applications/Editor.app/Contents/MacOS/Editor")}
	for i, terminal := range []proc.Device{0, 7, 7, 8} {
		child := process(11+i, 10, "/bin/zsh")
		child.TTY, all = terminal, append(all, child)
	}
	k := check{Case: Case{System: "darwin", Snapshot: proc.NewSnapshot(proc.Moment{}, user, 2, all)}}
	if held := k.terminalsOf(all[0]); held != 2 {
		t.Errorf("it holds %d", held)
	}
}

func TestOnlyAMacHasProgramsThatAreNotAsked(t *testing.T) {
	server := process(10, 1, "/usr/sbin/nginx")
	if !MayAsk("linux", server) || MayAsk("darwin", server) {
		t.Error("a program in a system folder is asked on Linux, and not on a Mac")
	}
}
