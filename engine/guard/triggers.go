package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/scan"
	"agentreaper/engine/watch"
	"agentreaper/engine/words"
)

// memoryInterval is how often the tree's memory is added up: no event tells of its growth.
const memoryInterval = 250 * time.Millisecond

// trigger is why a teardown began.
type trigger struct {
	what  string // a clause: "its parent exited"
	limit bool   // the command passed a limit, rather than lost its owner
}

var commandExited = trigger{what: "the command exited"}

// fire keeps the first trigger.
func (g *guard) fire(cause trigger) {
	select {
	case g.triggers <- cause:
	default:
	}
}

// watchOwners fails if an owner has gone already, so that the command is not started only to be stopped.
func (g *guard) watchOwners(ctx context.Context) error {
	// PID 1 never exits, and a parent that the guard cannot see, outside its container or hidden, cannot be watched.
	if !g.Init && g.parent > 1 {
		err := g.watchProcess(ctx, g.parent, "the guard's parent exited")
		if os.Getppid() != g.parent {
			return errors.New("the parent process has exited")
		}
		if err != nil {
			g.notices.add("cannot watch the parent process: " + err.Error())
		}
	}
	for _, pid := range g.WatchPIDs {
		if err := g.watchProcess(ctx, pid, fmt.Sprintf("process %d exited", pid)); errors.Is(err, scan.ErrGone) {
			return fmt.Errorf("--watch-pid: there is no process %d", pid)
		} else if err != nil {
			return err
		}
	}
	if len(g.WatchPaths) == 0 {
		return nil
	}
	removed, err := watch.Removal(ctx, g.WatchPaths...)
	if err != nil {
		return err
	}
	go func() { g.fire(trigger{what: <-removed + " was deleted or moved"}) }()
	return nil
}

func (g *guard) watchProcess(ctx context.Context, pid int, what string) error {
	p, err := scan.Lookup(pid)
	if err != nil {
		return err
	}
	if p.Zombie {
		return scan.ErrGone
	}
	ended, err := watch.Exit(ctx, p.ID)
	if err != nil {
		return err
	}
	go func() {
		<-ended
		g.fire(trigger{what: what})
	}()
	return nil
}

func (g *guard) watchLimits() {
	exceeded := func(what string) { g.fire(trigger{what: what, limit: true}) }
	if g.Timeout > 0 {
		time.AfterFunc(g.Timeout, func() { exceeded("--timeout of " + config.FormatDuration(g.Timeout) + " passed") })
	}
	if g.Heartbeat != "" {
		// An init leaves its working folder. filepath.Join would resolve ".." without regard to links.
		file := g.Heartbeat
		if folder, err := os.Getwd(); err == nil && !filepath.IsAbs(file) {
			file = folder + "/" + file
		}
		go func() {
			awaitSilence(file, g.HeartbeatTimeout)
			exceeded("--heartbeat " + g.Heartbeat + " was not touched for " + config.FormatDuration(g.HeartbeatTimeout))
		}()
	}
	if g.MaxMemory > 0 {
		go func() {
			used := g.awaitMemoryAbove(g.MaxMemory)
			exceeded("--max-memory of " + words.Bytes(g.MaxMemory) + " was exceeded, at " + words.Bytes(used))
		}()
	}
}

// awaitSilence returns once file has not been modified for the length of timeout. It looks only when that time is up.
func awaitSilence(file string, timeout time.Duration) {
	var beat time.Time
	if info, err := os.Stat(file); err == nil {
		beat = info.ModTime()
	}
	for left := timeout; left > 0; {
		before := time.Now()
		time.Sleep(left)
		info, err := os.Stat(file)
		if err != nil || info.ModTime().Equal(beat) {
			return
		}
		beat = info.ModTime()
		left = timeout - beatAge(beat.Sub(before), time.Since(before))
	}
}

// beatAge is the awake time since a beat stamped this long after the start of a wait. A stamp outside the wait comes
// from another machine's clock or from after a sleep, and the beat then counts as new.
func beatAge(stamped, waited time.Duration) time.Duration {
	if stamped <= 0 || stamped > waited {
		return 0
	}
	return waited - stamped
}

func (g *guard) awaitMemoryAbove(limit uint64) (used uint64) {
	for used <= limit {
		time.Sleep(memoryInterval)
		used = 0
		for _, p := range g.family.measured() {
			used += p.Memory
		}
	}
	return used
}
