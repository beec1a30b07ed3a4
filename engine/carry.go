package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"agentreaper/engine/history"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

// urgency says whether a stop goes ahead when its record cannot be written.
type urgency bool

const needsRecord, emergency urgency = false, true

// carryOut records, stops and cleans up after the trees that a fresh report covers. Except in an emergency, nothing is
// signalled unless its record is on disk.
func (e *Engine) carryOut(report *Report, by string, urgency urgency) error {
	findings := report.Covered()
	var members []*proc.Process
	for i := range findings {
		members = append(members, findings[i].Members...)
	}
	e.Read(report, proc.Environment|proc.Folder|proc.Descriptors, members...)

	records, trees := make([]store.Record, len(findings)), make([][]proc.ID, len(findings))
	planner, leftovers := tidy.NewPlanner(), make([][]tidy.Item, len(findings))
	for i := range findings {
		leftovers[i] = planner.Plan(findings[i].Members)
		records[i], trees[i] = history.Record(&findings[i], report.Snapshot.Moment, by), proc.IDs(findings[i].Members)
	}
	record := sync.OnceValue(func() error {
		history, err := e.Store()
		if err == nil {
			err = history.Begin(records)
		}
		if err == nil {
			e.noteStop(report.Snapshot.Boot, members)
		}
		return err
	})
	// Until record has returned, the store and the records are its own.
	if urgency == needsRecord && record() != nil {
		return fmt.Errorf("nothing was stopped, because the history could not be written: %w", record())
	}
	if returnsWithin(e.settings.TermGrace, record) {
		history.Dump(e.settings.Forensics, e.Paths.Data, records)
	}

	outcomes := stop.Trees(trees, e.settings.TermGrace, stop.Offspring(report.Snapshot, trees))
	unrecorded := record()
	e.Rescan()
	ended := map[proc.ID]bool{}
	for i, outcome := range outcomes {
		root := findings[i].Root().ID
		ended[root] = !slices.Contains(outcome.Survivors, root)
		report.Memory.NoteStop(&findings[i], report.Snapshot.Now, !ended[root])
		history.Complete(&records[i], outcome)
	}
	CleanUp(e.scanner, records, leftovers)
	report.Stopped = records
	report.Findings = slices.DeleteFunc(slices.Clone(report.Findings), func(f verdict.Finding) bool { return ended[f.Root().ID] })
	if unrecorded != nil {
		return unrecorded
	}
	return e.store.Finish(records)
}

// returnsWithin starts work, and waits for it no longer than limit.
func returnsWithin(limit time.Duration, work func() error) bool {
	returned := make(chan error, 1)
	go func() { returned <- work() }()
	select {
	case <-returned:
		return true
	case <-time.After(limit):
		return false
	}
}

// CleanUp removes the leftovers of each tree that has gone entirely, and adds what went to its completed record.
func CleanUp(scanner *scan.Scanner, records []store.Record, leftovers [][]tidy.Item) {
	var live *proc.Snapshot
	for i, items := range leftovers {
		if len(items) == 0 || records[i].Survivors() > 0 {
			continue
		}
		if live == nil {
			var err error
			if live, err = scanner.Snapshot(true); err != nil {
				return
			}
			scanner.ReadAll(live, proc.Command|proc.Folder|proc.Descriptors, live.Own())
		}
		records[i].Removed = tidy.Remove(items, live)
	}
}
