package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const itselfGoes = unix.NOTE_DELETE | unix.NOTE_RENAME | unix.NOTE_REVOKE

// filesPerFolder is the most files of one folder that are watched for writes, as each costs a descriptor.
const filesPerFolder = 256

func onExit(ctx context.Context, pid int, ended func()) error {
	return listen(ctx, source{unix.EVFILT_PROC, uint64(pid)}, unix.NOTE_EXIT, ended, func() {})
}

// Forks sends a tick whenever the process forks, and when it exits. The kernel does not say what the child is.
func Forks(ctx context.Context, pid int, ticks chan<- struct{}) error {
	return listen(ctx, source{unix.EVFILT_PROC, uint64(pid)}, unix.NOTE_FORK|unix.NOTE_EXIT, func() { trySend(ticks, struct{}{}) }, func() {})
}

// onFile opens path for events only, which keeps no volume from being ejected and never waits for a FIFO's writer.
func onFile(ctx context.Context, path string, flags int, notes uint32, notify func()) error {
	fd, err := unix.Open(path, flags|unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return watchError(path, err)
	}
	if err := listen(ctx, source{unix.EVFILT_VNODE, uint64(fd)}, notes, notify, func() { _ = unix.Close(fd) }); err != nil {
		return errors.Join(watchError(path, err), unix.Close(fd))
	}
	return nil
}

// allOrNone ends the watches that start has made if it fails.
func allOrNone(ctx context.Context, start func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	return start(ctx)
}

func onChange(ctx context.Context, folders []string, changed func()) error {
	return allOrNone(ctx, func(ctx context.Context) error {
		relist := make(chan struct{}, 1)
		for _, folder := range folders {
			if err := onFile(ctx, folder, 0, unix.NOTE_WRITE|itselfGoes, func() { trySend(relist, struct{}{}) }); err != nil {
				return err
			}
		}
		forget := onWrites(ctx, folders, changed)
		go func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-relist:
					// The tick comes last, so that it covers a write to a new file that was not watched yet.
					forget()
					forget = onWrites(ctx, folders, changed)
					changed()
				}
			}
		}()
		return nil
	})
}

// onWrites watches the regular files now in folders: a folder reports only changes to its list of names.
func onWrites(ctx context.Context, folders []string, written func()) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // a folder or file that has gone meanwhile brings a tick of its own
		for _, entry := range entries[:min(len(entries), filesPerFolder)] {
			if mayOpen(entry) {
				_ = onFile(ctx, filepath.Join(folder, entry.Name()), 0, unix.NOTE_WRITE|unix.NOTE_EXTEND, written)
			}
		}
	}
	return cancel
}

func onRemoval(ctx context.Context, routes []route, removed func(path string)) error {
	return allOrNone(ctx, func(ctx context.Context) error {
		for _, r := range routes {
			notify := func() { removed(r.path) }
			if err := onFile(ctx, r.target, 0, itselfGoes, notify); err != nil {
				return err
			}
			for _, step := range r.way {
				_ = onFile(ctx, step, unix.O_SYMLINK, itselfGoes, notify)
			}
		}
		return nil
	})
}
