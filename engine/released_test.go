package engine

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

const releasedBoot = "530b5e8a-c6c8-4373-9634-3a3895ca96a4"

// The files in testdata/released were written by the first release, and logs.json is what its `reap logs --json` printed.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	m := newMachine(t)
	m.check(os.CopyFS(m.paths.Home, os.DirFS("testdata/released")))
	m.realStore, m.boot = true, releasedBoot
	kept, leak := m.leak(server), m.leak(server)
	kept.ID = proc.ID{PID: 105, Start: 154055}

	e := m.engine()
	r := m.must(e.Preview())
	if r.Problems.First() != nil || len(e.Store.SetAside()) > 0 || len(r.Sweeps) != 1 || r.Sweeps[0].Reaped != 12 {
		t.Errorf("problems %+v, set aside %q, sweeps %+v", r.Problems, e.Store.SetAside(), r.Sweeps)
	}
	if len(r.Whitelist) != 2 || r.Whitelist[0].Pattern != "ngrok http" || r.Whitelist[1].Project != "/home/dev/shop" {
		t.Errorf("the whitelist is %+v", r.Whitelist)
	}
	if s := r.Settings; s.Quarantine != time.Second || len(s.Rules) != 1 || s.Rules[0].OldAfter != 3*time.Hour {
		t.Errorf("the settings are %+v", s)
	}

	var printed struct{ Records []report.Record }
	text, err := os.ReadFile("testdata/released/logs.json")
	m.check(err)
	m.check(json.Unmarshal(text, &printed))
	records, err := e.Store.Recent(10)
	m.check(err)
	slices.Reverse(records)
	for i := range printed.Records {
		printed.Records[i].FillCommand()
	}
	if len(records) == 3 && (records[1].Command != "claude" || records[1].ServesStdio || !records[2].ServesStdio) {
		t.Errorf("the commands are not worked out: %+v", records)
	}
	if len(records) != 3 || !reflect.DeepEqual(records, printed.Records) {
		t.Errorf("the history is\n%+v\nand was\n%+v", records, printed.Records)
	}
	if total, err := e.Store.Sum(time.Time{}); err != nil || total.Tally != report.Freed(printed.Records) {
		t.Errorf("the totals are %+v, %v", total, err)
	}

	m.check(e.ChangeAgent(1, func(*monitor.Entry) error { return nil })) // which stores each agent apart
	list, err := m.engine().Agents()
	m.check(err)
	agent, err := list.Find(8)
	m.check(err)
	todos := []monitor.Todo{{Text: "write the test", Done: true}, {Text: "ship it"}}
	if len(list.Agents) != 8 || agent.Name != "Login form" || agent.Summary != "fixing the redirect" || !slices.Equal(agent.Todos, todos) {
		t.Errorf("%d agents, and the one with notes is %+v", len(list.Agents), agent)
	}

	m.sweepFor(time.Minute)
	m.wantNext(leak, verdict.Paused)
	m.check(e.SetPause(report.Pause{}))
	m.sweepFor(time.Minute)
	m.wantAlive(leak, false)
	m.wantNext(kept, verdict.LeftAlone)
	m.must(m.act(report.Release, kept))
	m.wantNext(kept, verdict.ReapedLater)
}
