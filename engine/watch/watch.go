// Package watch tells when a process ends or a file changes. It waits on the kernel's events, and never polls.
//
// A watch lasts until its context is done. Its channel then falls silent and stays open, so that the end of a watch is
// never taken for the event.
package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
)

// Exit returns a channel that is closed when this very process has ended, at once if it already has.
func Exit(ctx context.Context, id proc.ID) (<-chan struct{}, error) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	end := sync.OnceFunc(func() { close(ended); cancel() })
	// The watch holds whichever process has the PID now. Only after that is it safe to ask which one that is.
	err := onExit(ctx, id.PID, end)
	if errors.Is(err, syscall.ESRCH) || !stop.Alive(id) {
		end()
	} else if err != nil {
		cancel()
		return nil, fmt.Errorf("watch process %d: %w", id.PID, err)
	}
	return ended, nil
}

// Changes returns a channel that ticks when a file in one of the folders is created, written, renamed or removed.
// Changes made before a tick is taken share it. The folders must exist; one that is removed ticks, and is not watched again.
// On macOS, a write to a SQLite database is seen only in its log.
func Changes(ctx context.Context, folders ...string) (<-chan struct{}, error) {
	ticks := make(chan struct{}, 1)
	if err := onChange(ctx, folders, func() { trySend(ticks, struct{}{}) }); err != nil {
		return nil, err
	}
	return ticks, nil
}

// mayOpen reports whether a file can be watched through a descriptor. A SQLite database and its index cannot: closing
// any descriptor of a file drops all the locks that this process holds on it.
func mayOpen(entry os.DirEntry) bool {
	ending := filepath.Ext(entry.Name())
	return entry.Type().IsRegular() && ending != ".db" && ending != ".db-shm"
}

// Removal returns a channel that names the first of paths to be deleted, replaced or moved, whether by itself or with a
// folder or symbolic link on the way to it. The paths must exist.
func Removal(ctx context.Context, paths ...string) (<-chan string, error) {
	routes := make([]route, len(paths))
	for i, path := range paths {
		var err error
		if routes[i], err = routeTo(path); err != nil {
			return nil, watchError(path, err)
		}
	}
	removed := make(chan string, 1)
	if err := onRemoval(ctx, routes, func(path string) { trySend(removed, path) }); err != nil {
		return nil, err
	}
	return removed, nil
}

// route is all that must stay in place for a path to lead where it does.
type route struct {
	path, target string
	// way holds the folders and symbolic links before the target. Those that the user may not read cannot be watched.
	way []string
}

func routeTo(path string) (route, error) {
	named, err := filepath.Abs(path)
	if err != nil {
		return route{}, err
	}
	target, err := filepath.EvalSymlinks(named)
	if err != nil {
		return route{}, err
	}
	r := route{path: path, target: target}
	for _, step := range []string{named, target} {
		for ; step != "/"; step = filepath.Dir(step) {
			if step != target && !slices.Contains(r.way, step) {
				r.way = append(r.way, step)
			}
		}
	}
	return r, nil
}

func watchError(path string, err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return &os.PathError{Op: "watch", Path: path, Err: err}
}

// trySend sends value unless an earlier one is still waiting to be taken.
func trySend[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
