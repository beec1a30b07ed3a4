package view

import (
	"strings"
	"testing"

	"agentreaper/engine"
	"agentreaper/engine/agent"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func TestTheIconIsMarkedOnlyWhileAnAgentNeedsYou(t *testing.T) {
	for _, state := range agent.States() {
		s := menuState()
		s.Roll = &engine.Roll{Snapshot: s.Report.Snapshot, Catalog: new(catalog.Catalog)}
		unmarked := MenuOf(s)
		s.Roll.Agents = []agent.Agent{{Entry: agent.Entry{ID: 1, Type: "claude", State: state}}}
		if got := MenuOf(s).Icon.NeedsYou; unmarked.Icon.NeedsYou || got != (state == agent.NeedsYou) {
			t.Errorf("the mark is %v with no agent, and %v with one that is %s", unmarked.Icon.NeedsYou, got, state)
		}
	}
}

func TestABackgroundSessionNamesNoTerminal(t *testing.T) {
	roll := &engine.Roll{Snapshot: proc.NewSnapshot(proc.Moment{}, 1, 1, nil), Catalog: new(catalog.Catalog)}
	for supervised, want := range map[bool]string{false: "pts/1", true: "background"} {
		seen := &agent.Sighting{Own: []*proc.Process{{}}, Terminal: "/dev/pts/1", Supervised: supervised}
		if got := AgentRowOf(roll, &agent.Agent{Seen: seen}).Where; got != want {
			t.Errorf("it is in %q, want %q", got, want)
		}
	}
}

func TestAKillNamesTheRemedyForWhatOutlivesIt(t *testing.T) {
	inJob := func(job string) []*proc.Process { return []*proc.Process{{Record: &proc.Record{Job: job}}} }
	for _, test := range []struct {
		kind   string
		state  agent.State
		seen   *agent.Sighting
		remedy string
	}{
		{"claude", agent.Working, &agent.Sighting{Own: inJob("f5a33d90"), Supervised: true}, "claude stop f5a33d90"},
		{"claude", agent.Idle, &agent.Sighting{Own: inJob("x; reboot"), Supervised: true}, "claude stop ID"},
		{"claude", agent.Working, &agent.Sighting{Own: inJob("")}, ""},
		{"opencode", agent.Idle, &agent.Sighting{Supervised: true}, "reap stop-all --agent opencode"},
		{"codex", agent.Working, &agent.Sighting{Served: true}, "reap stop-all --agent codex"},
		{"codex", agent.Idle, &agent.Sighting{Served: true}, ""},
		{"codex", agent.Working, nil, ""},
	} {
		row := AgentRow{Agent: &agent.Agent{Entry: agent.Entry{Type: test.kind, Observed: test.state}, Seen: test.seen}}
		_, rest, _ := strings.Cut(row.Outlives(), "`")
		if remedy, _, _ := strings.Cut(rest, "`"); remedy != test.remedy {
			t.Errorf("%s, %s: %q does not name %q", test.kind, test.state, row.Outlives(), test.remedy)
		}
	}
}
