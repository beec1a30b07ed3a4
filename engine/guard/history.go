package guard

import (
	"os"
	"slices"
	"syscall"

	"agentreaper/engine/history"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

// maxTrees keeps a storm of forks from crowding out the rest of history. Further processes join the first record.
const maxTrees = verdict.SweepLimit

// stopped is what a teardown has stopped. Unlike a sweep's it is written afterwards, so that no disk delays a signal.
type stopped struct {
	reader *reader
	trees  history.Trees
}

// note keeps findings, and what would go with them.
func (h *stopped) note(r *reader, snapshot *proc.Snapshot, findings []verdict.Finding) {
	h.reader = r
	h.trees = append(h.trees, history.Note(findings[:min(len(findings), maxTrees-len(h.trees))], snapshot.Moment)...)
}

// finish cleans up and keeps the records, as far as it can: a guard works with no home, and says nothing of it.
func (h *stopped) finish(cause trigger, outcome stop.Outcome, containers map[proc.ID][]report.Container) {
	if len(outcome.Ended)+len(outcome.Survivors) == 0 || len(h.trees) == 0 {
		return
	}
	shares := make([]stop.Outcome, len(h.trees))
	for i := range slices.Backward(h.trees) {
		h.trees[i].Reason, shares[i] = "Torn down because "+cause.what+".", outcome
		if i > 0 {
			shares[i] = takeShare(&outcome, proc.IDs(h.trees[i].Members))
		}
	}
	records := h.trees.Records("guard")
	for i := range records {
		records[i].Containers = containers[h.trees[i].Root().ID]
	}
	h.reader.mutex.Lock()
	defer h.reader.mutex.Unlock()
	h.trees.Complete(records, shares, h.reader.scanner)
	// Root's HOME may be a user's, and root can run no command that reads a history.
	if h.reader.paths.Data == "" || os.Geteuid() == 0 {
		return
	}
	s := store.At(h.reader.paths.Data)
	records = notYetRecorded(s, records)
	_, _, _ = s.Begin(records), s.Finish(records), s.Close() // Begin also prunes
}

// notYetRecorded leaves out what a sweep, an emergency stop or an inner guard was stopping at the same time.
func notYetRecorded(s *store.Store, records []report.Record) []report.Record {
	recent, _ := s.Recent(2 * maxTrees) // if it cannot be read, a second record is better than none
	recorded := map[proc.ID]bool{}
	for _, other := range recent {
		for _, p := range other.Processes {
			recorded[p.ID] = recorded[p.ID] || other.Boot == records[0].Boot && !p.Survived
		}
	}
	for i := range records {
		records[i].Processes = slices.DeleteFunc(records[i].Processes, func(p report.Process) bool {
			if recorded[p.ID] {
				records[i].Memory -= min(p.Memory, records[i].Memory)
			}
			return recorded[p.ID]
		})
	}
	return slices.DeleteFunc(records, func(r report.Record) bool { return len(r.Processes) == 0 })
}

// takeShare moves what concerns ids out of an outcome.
func takeShare(from *stop.Outcome, ids []proc.ID) stop.Outcome {
	share := stop.Outcome{Ended: map[proc.ID]syscall.Signal{}}
	for _, id := range ids {
		if signal, ended := from.Ended[id]; ended {
			share.Ended[id] = signal
			delete(from.Ended, id)
		} else if i := slices.Index(from.Survivors, id); i >= 0 {
			share.Survivors, from.Survivors = append(share.Survivors, id), slices.Delete(from.Survivors, i, i+1)
		}
	}
	return share
}
