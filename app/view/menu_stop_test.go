package view

import (
	"reflect"
	"testing"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func TestStopAllAgentsActsOnTheAgentsThatItNames(t *testing.T) {
	process := func(pid int, kind catalog.Kind, agent string) *proc.Process {
		return &proc.Process{ID: proc.ID{PID: pid}, Program: catalog.Program{Kind: kind, Agent: agent}}
	}
	s := State{Report: &report.Report{Catalog: new(catalog.Catalog), Findings: []verdict.Finding{
		{Members: []*proc.Process{process(1, catalog.DevServer, "")}},
	}}}
	if s.stopAllItem().Enabled() {
		t.Error("it is offered with no agent running")
	}
	s.Report.Findings = append(s.Report.Findings,
		verdict.Finding{Project: "/code/shop", Members: []*proc.Process{process(2, catalog.Agent, "claude"), process(3, catalog.MCPServer, "")}},
		verdict.Finding{Members: []*proc.Process{process(4, catalog.Supervisor, "codex")}},
	)
	item := s.stopAllItem()
	confirm := item.Items[len(item.Items)-1]
	if item.Request != nil || item.Items[0].Label != "Claude Code · shop" || item.Items[1].Label != "Codex · supervisor" ||
		confirm.Label != "Stop 2 Agents" || !reflect.DeepEqual(confirm.Request, Act{Kind: report.StopAll, Targets: []proc.ID{{PID: 2}, {PID: 4}}}) {
		t.Errorf("%+v", item)
	}
}
