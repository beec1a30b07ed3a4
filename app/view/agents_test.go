package view

import (
	"strings"
	"testing"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

func TestTheIconIsMarkedOnlyWhileAnAgentNeedsYou(t *testing.T) {
	for _, state := range monitor.States() {
		s := menuState()
		s.AgentList = &report.AgentList{Snapshot: s.Report.Snapshot, Catalog: new(catalog.Catalog)}
		unmarked := MenuOf(s)
		s.AgentList.Agents = []monitor.Agent{{Entry: monitor.Entry{ID: 1, Type: "claude", State: state}}}
		if got := MenuOf(s).Icon.NeedsYou; unmarked.Icon.NeedsYou || got != (state == monitor.NeedsYou) {
			t.Errorf("the mark is %v with no agent, and %v with one that is %s", unmarked.Icon.NeedsYou, got, state)
		}
	}
}

func TestABackgroundSessionNamesNoTerminal(t *testing.T) {
	list := &report.AgentList{Snapshot: proc.NewSnapshot(proc.Moment{}, 1, 1, nil), Catalog: new(catalog.Catalog)}
	for supervised, want := range map[bool]string{false: "pts/1", true: "background"} {
		seen := &monitor.Running{Own: []*proc.Process{{}}, Terminal: "/dev/pts/1", Supervised: supervised}
		if got := AgentRowOf(list, &monitor.Agent{Seen: seen}).Where; got != want {
			t.Errorf("it is in %q, want %q", got, want)
		}
	}
}

func TestAKillNamesTheRemedyForWhatOutlivesIt(t *testing.T) {
	inJob := func(job string) []*proc.Process { return []*proc.Process{{Record: &agents.Record{Job: job}}} }
	for _, test := range []struct {
		kind   string
		state  monitor.State
		seen   *monitor.Running
		remedy string
	}{
		{"claude", monitor.Working, &monitor.Running{Own: inJob("f5a33d90"), Supervised: true}, "claude stop f5a33d90"},
		{"claude", monitor.Idle, &monitor.Running{Own: inJob("x; reboot"), Supervised: true}, "claude stop ID"},
		{"claude", monitor.Working, &monitor.Running{Own: inJob("")}, ""},
		{"opencode", monitor.Idle, &monitor.Running{Supervised: true}, "reap stop-all --agent opencode"},
		{"codex", monitor.Working, &monitor.Running{Served: true}, "reap stop-all --agent codex"},
		{"codex", monitor.Idle, &monitor.Running{Served: true}, ""},
		{"codex", monitor.Working, nil, ""},
	} {
		row := AgentRow{Agent: &monitor.Agent{Entry: monitor.Entry{Type: test.kind, Observed: test.state}, Seen: test.seen}}
		_, rest, _ := strings.Cut(row.Outlives(), "`")
		if remedy, _, _ := strings.Cut(rest, "`"); remedy != test.remedy {
			t.Errorf("%s, %s: %q does not name %q", test.kind, test.state, row.Outlives(), test.remedy)
		}
	}
}
