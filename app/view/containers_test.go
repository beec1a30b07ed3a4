package view

import (
	"testing"

	"agentreaper/engine/catalog"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func TestAContainerThatRunsOnIsToldOfOnce(t *testing.T) {
	stuck := report.Record{
		Kind: string(catalog.Container), Finished: true, Processes: []report.Process{{Survived: true}},
		Containers: []report.Container{{ID: "c0ffee", Name: "tools", RunsOn: true}},
	}
	ended := report.Record{Finished: true, Memory: 1 << 20, Processes: []report.Process{{}}}
	const runsOn = "Container tools is still running: `docker stop c0ffee` stops it."
	r := &report.Report{}
	r.Stopped, r.Left = []report.Record{stuck}, []verdict.Finding{{Clientless: true, Containers: []verdict.Container{{ID: "c0ffee"}}}}
	if got := reaped(r); got != runsOn {
		t.Error(got)
	}
	if got := Reaped([]report.Record{ended, stuck}); got != "Reaped 1 process and freed 1 MB. "+runsOn {
		t.Error(got)
	}
}
