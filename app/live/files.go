package live

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/settings"
	"agentreaper/engine/watch"
)

// fileSettle lets a program finish writing.
const fileSettle = 50 * time.Millisecond

// watchFiles picks up what the user, or `reap`, changes. Should that fail, every sweep still reads the settings and the
// store.
func (a *App) watchFiles() {
	// The folder is made so that a first config.toml is seen too, but never in place of one that has gone out of reach.
	if _, err := config.Load(a.Paths); err == nil {
		_ = os.MkdirAll(a.Paths.Settings, 0o700)
	}
	for a.life.Err() == nil {
		paths, infos := a.folders()
		unmoved := func() bool { _, now := a.folders(); return slices.EqualFunc(infos, now, os.SameFile) }
		if a.wakeOnChanges(paths, unmoved) != nil {
			sleep(a.life, settings.Defaults().Interval)
		}
	}
}

// wakeOnChanges asks for a look whenever something changes in the folders, for as long as goOn holds. It asks once at
// the start too, for what changed before the watch began.
func (a *App) wakeOnChanges(folders []string, goOn func() bool) error {
	ctx, cancel := context.WithCancel(a.life)
	defer cancel()
	changes, err := watch.Changes(ctx, folders...)
	for err == nil && ctx.Err() == nil && goOn() {
		a.wake(lookIfChanged)
		select {
		case <-changes:
			sleep(ctx, fileSettle)
		case <-ctx.Done():
		}
	}
	return err
}

// folders are those to watch that exist. config.toml is often a link into a repository of dotfiles.
func (a *App) folders() (found []string, infos []os.FileInfo) {
	paths := []string{a.Paths.Data, a.Paths.Settings}
	if target, err := filepath.EvalSymlinks(a.Paths.ConfigFile()); err == nil {
		paths = append(paths, filepath.Dir(target))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !slices.ContainsFunc(infos, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
			found, infos = append(found, path), append(infos, info)
		}
	}
	return found, infos
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}
