//go:build darwin || maclike

package guard

import (
	"context"
	"sync"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/watch"
)

const adoptsOrphans = false

// rescanShare is the rest after a scan, as a multiple of the scan's length, so that a busy build costs a tenth of a core.
const rescanShare = 9

// family finds all that the command has started. Orphans go to launchd, so it looks whenever a member forks or exits.
type family struct {
	read    readFunc
	mutex   sync.Mutex
	lineage *lineage
}

func newFamily(read readFunc) (*family, error) { return &family{read: read}, nil }

func (f *family) follow(ctx context.Context, command, founder proc.ID, witness string) {
	f.lineage = newLineage(command, founder, witness)
	go func() {
		ticks, watched := make(chan struct{}, 1), map[proc.ID]context.CancelFunc{}
		for {
			began := time.Now()
			snapshot, members := f.look()
			settled := true
			for _, p := range members {
				if watched[p.ID] == nil {
					// It may have forked between the scan and the watch, so another scan must follow.
					watched[p.ID], settled = watchForks(ctx, p.PID, ticks), false
				}
			}
			for id, cancel := range watched {
				if snapshot != nil && snapshot.Find(id) == nil {
					cancel()
					delete(watched, id)
				}
			}
			time.Sleep(rescanShare * time.Since(began))
			if settled {
				<-ticks
			}
		}
	}()
}

func watchForks(ctx context.Context, pid int, ticks chan<- struct{}) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	_ = watch.Forks(ctx, pid, ticks) // fails for one that has ended, which the next scan shows
	return cancel
}

func (f *family) look() (*proc.Snapshot, []*proc.Process) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	snapshot, members, _ := f.scan() // the teardown will say so, if it cannot read the table either
	return snapshot, members
}

// scan reads the table, and once more if a group seems to have emptied.
func (f *family) scan() (*proc.Snapshot, []*proc.Process, error) {
	for again := true; ; again = false {
		snapshot, err := scan.Table()
		if err != nil {
			return nil, nil, err
		}
		members := f.lineage.update(snapshot)
		if !again || len(f.lineage.missed) == 0 {
			return snapshot, members, nil
		}
	}
}

// members returns the living descendants, each parent before its children. It also looks for the marker, in
// all that was born since the command.
func (f *family) members() (*proc.Snapshot, []*proc.Process, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	snapshot, _, err := f.scan()
	if err != nil {
		return nil, nil, err
	}
	if strangers := f.lineage.strangers(snapshot); len(strangers) > 0 {
		f.read(snapshot, proc.Environment, strangers)
	}
	return snapshot, f.lineage.update(snapshot), nil
}

// measured returns the living descendants with their usage.
func (f *family) measured() []*proc.Process {
	snapshot, members := f.look()
	f.read(snapshot, proc.Usage, members)
	return members
}
