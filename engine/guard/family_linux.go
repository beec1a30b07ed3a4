//go:build !maclike

package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// adoptsOrphans means that a guard with no child has no descendant.
const adoptsOrphans = true

// family finds all that the command has started. The kernel hands every orphan among them to the guard.
type family struct {
	baseline func() scan.Baseline
	command  proc.ID
	// blind is set for a PID 1 with no /proc of its own. Its exit ends everything in its namespace anyway.
	blind bool
}

func newFamily(readFunc) (*family, error) {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		if os.Getpid() == 1 {
			return &family{blind: true}, nil
		}
		return nil, errors.New("/proc is not mounted for this PID namespace, so descendants cannot be found")
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("become a subreaper: %w", err)
	}
	return &family{}, nil
}

func (f *family) follow(_ context.Context, command, _ proc.ID, _ string) {
	f.command, f.baseline = command, sync.OnceValue(func() scan.Baseline { return scan.BaselineBefore(command.PID) })
	time.AfterFunc(warmUpAfter, func() { f.baseline() })
}

// members returns the living descendants, each parent before its children. They leave out children
// that the guard was born with, such as the tee of `reap guard -- make > >(tee log)`.
func (f *family) members() (*proc.Snapshot, []*proc.Process, error) {
	if f.blind {
		return nil, nil, nil
	}
	snapshot, err := f.baseline().Since()
	if err != nil {
		return nil, nil, err
	}
	var members []*proc.Process
	for _, p := range snapshot.Processes {
		if p.Parent == snapshot.Self && p.Start >= f.command.Start {
			members = append(members, snapshot.Tree(p, nil)...)
		}
	}
	return snapshot, members, nil
}

// measured returns the living descendants with their usage.
func (f *family) measured() []*proc.Process {
	_, members, _ := f.members() // the teardown will say so, if it cannot read them either
	return members
}
