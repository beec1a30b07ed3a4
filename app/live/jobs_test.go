package live

import (
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

func TestOnlyAProcessThatLastsCallsForANewListOfJobs(t *testing.T) {
	now := time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)
	listingWith := func(ages ...time.Duration) listing {
		var table []*proc.Process
		for i, age := range ages {
			table = append(table, &proc.Process{ID: proc.ID{PID: 10 + i}, UID: 501, TTY: 1, Started: now.Add(-age), Program: catalog.Program{Kind: catalog.DevServer}})
		}
		return listingOf(&report.Report{Snapshot: proc.NewSnapshot(proc.Moment{Now: now}, 501, 1, table)}, &report.AgentList{})
	}
	idle := listingWith(time.Hour)
	if listingWith(2*time.Hour) != idle || listingWith(time.Hour, time.Second) != idle {
		t.Error("time passing, or a brief command, lists the jobs again")
	}
	if started := listingWith(time.Hour, 10*time.Second); started == idle || listingWith(time.Hour, 2*time.Minute) == started {
		t.Error("a new server, or one that has had time to listen, is missed")
	}
}
