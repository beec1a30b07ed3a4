package live

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentreaper/engine/settings"
	"agentreaper/engine/watch"
)

// fileSettle lets a program finish writing.
const fileSettle = 50 * time.Millisecond

// watchFiles picks up what the user, or `reap`, changes. Should that fail, every sweep still reads the settings and the
// store.
func (a *App) watchFiles() {
	_ = os.MkdirAll(a.Paths.Settings, 0o700) // so that a first config.toml is seen too
	for a.life.Err() == nil {
		ctx, cancel := context.WithCancel(a.life)
		watched := a.folders()
		changes, err := watch.Changes(ctx, watched.paths...)
		if err != nil {
			a.sleep(settings.Defaults().Interval)
		}
		for same := err == nil; same; same = ctx.Err() == nil && a.folders().same(watched) {
			a.wake(lookIfChanged)
			select {
			case <-changes:
				a.sleep(fileSettle)
			case <-ctx.Done():
			}
		}
		cancel()
	}
}

type folders struct {
	paths []string
	infos []os.FileInfo
}

func (f folders) same(other folders) bool { return slices.EqualFunc(f.infos, other.infos, os.SameFile) }

// folders are those to watch that exist. config.toml is often a link into a repository of dotfiles.
func (a *App) folders() (found folders) {
	paths := []string{a.Paths.Data, a.Paths.Settings}
	if target, err := filepath.EvalSymlinks(a.Paths.ConfigFile()); err == nil {
		paths = append(paths, filepath.Dir(target))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !slices.ContainsFunc(found.infos, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
			found.paths, found.infos = append(found.paths, path), append(found.infos, info)
		}
	}
	return found
}

func (a *App) sleep(span time.Duration) {
	select {
	case <-time.After(span):
	case <-a.life.Done():
	}
}
