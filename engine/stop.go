package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"agentreaper/engine/history"
	"agentreaper/engine/mask"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// recording says whether a stop goes ahead when its record cannot be written.
type recording bool

const needsRecord, evenUnrecorded recording = false, true

// stopCovered records, stops and cleans up after the trees that a fresh judgement covers.
func (e *Engine) stopCovered(j judgement, by string, mode recording) error {
	members := membersOf(j.ToStop)
	if len(members) == 0 {
		return nil
	}
	e.Read(j.Report, proc.Environment|proc.Folder|proc.Descriptors, members...)
	trees := history.Note(j.ToStop, j.Snapshot.Moment)
	records := trees.Records(by)
	e.countShares(records, j)
	// Until begin has returned, nothing else may use the store or the records.
	begin := sync.OnceValue(func() error {
		err := e.store.Begin(records)
		if err == nil && slices.ContainsFunc(members, (*proc.Process).IsAgent) {
			// This keeps the agents' end from being announced as a crash. A failure costs only that notification.
			_ = e.ChangeRoster(func(r *monitor.Roster) error { r.NoteStop(j.Snapshot.Boot, proc.IDs(members)); return nil })
		}
		return err
	})
	if mode == needsRecord && begin() != nil {
		return fmt.Errorf("nothing was stopped, because the history could not be written: %w", begin())
	}
	if returnsWithin(j.Settings.TermGrace, begin) {
		history.Dump(j.Settings.Forensics, e.Paths.Data, records)
	}

	outcomes, containers := e.stopTrees(j)
	err := begin()
	trees.Complete(records, outcomes, e.scanner)
	ended, places := map[proc.ID]bool{}, e.placeNames(j.ToStop)
	for i, outcome := range outcomes {
		records[i].Containers, records[i].Place = containers[i], mask.Text(places[j.ToStop[i].Project])
		root := j.ToStop[i].Root().ID
		ended[root] = !slices.Contains(outcome.Survivors, root)
		j.memory.NoteStop(&j.ToStop[i], j.Snapshot.Now, !ended[root])
	}
	j.Stopped, j.Findings = records, slices.DeleteFunc(j.Findings, func(f verdict.Finding) bool { return ended[f.Root().ID] })
	if err == nil {
		err = e.store.Finish(records)
	}
	if err != nil && mode == evenUnrecorded {
		j.Unrecorded, err = fmt.Errorf("this stop is missing from the history: %w", err), nil
	}
	return err
}

// countShares makes the records' memory count no shared page twice. Resident sizes would claim about twice as much as a
// stop really frees.
func (e *Engine) countShares(records []report.Record, j judgement) {
	for i, f := range j.ToStop {
		if f.Clientless {
			continue // its stand-in is no process, and its PID may be another's by now
		}
		r := &records[i]
		r.Memory = 0
		for k, share := range e.scanner.MemoryShares(f.Members...) {
			r.Processes[k].Memory = share
			r.Memory += share
		}
	}
}

func membersOf(findings []verdict.Finding) (members []*proc.Process) {
	for i := range findings {
		members = append(members, findings[i].Members...)
	}
	return members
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
