package monitor

import (
	"testing"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func TestAnAgentHasDiedOnlyWithASignOfIt(t *testing.T) {
	for _, test := range []struct {
		name, command                       string
		leftFile, wasWorking, stopped, died bool
	}{
		{name: "it left its state file", command: "claude", leftFile: true, died: true},
		{name: "it was quit in a turn", command: "claude", wasWorking: true},
		{name: "the user stopped it", command: "claude", leftFile: true, stopped: true},
		{name: "it ended in a turn", command: "opencode", wasWorking: true, died: true},
		{name: "it ended unwatched", command: "opencode"},
		{name: "its one turn ended", command: "opencode run", wasWorking: true},
	} {
		m := newMachine(t)
		p := m.inPane(test.command)
		if test.command == "claude" {
			p.Record = &agents.Record{Status: agents.Busy, Runs: []string{"run-1"}}
		}
		m.look()
		m.roster.Entries[0].Stopped = test.stopped
		m.end(p)
		c := m.snapshot()
		c.Exists = func(string) bool { return test.leftFile }
		if test.wasWorking {
			c.WereWorking = []proc.ID{p.ID}
		}
		m.roster.Merge(c, nil)
		if e := m.roster.Entries[0]; e.State != Done || e.Died != test.died {
			t.Errorf("%s: it is %s, and died is %v", test.name, e.State, e.Died)
		}
	}
}
