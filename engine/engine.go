// Package engine joins the pure core to the system: it scans, judges, records and stops.
package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

// ProjectVariable narrows everything that either program finds or stops to trees that work under one folder.
const ProjectVariable = "AGENT_REAPER_PROJECT"

// RefuseRoot fails for the superuser, who could signal anything.
func RefuseRoot() error {
	if os.Geteuid() == 0 {
		return errors.New("refusing to run as root, who could stop any process: run it as the user whose agents it should watch")
	}
	return nil
}

// Engine is one program's access to the user's processes, settings and store. It is for one goroutine at a time; any
// number of engines may run at once.
type Engine struct {
	Paths    config.Paths
	projects []string

	settings  config.Settings
	whitelist []config.Entry
	stamp     config.Version
	catalog   *catalog.Catalog
	scanner   *scan.Scanner
	scanned   bool

	store *store.Store
	state state
	// saved is the memory as the store has it.
	saved  verdict.Memory
	agents monitoring

	checkFailure error
	checkedAt    time.Time
}

// Open prepares an engine. If project is not empty, only trees that work under that folder are found or stopped.
func Open(project string) (*Engine, error) {
	if err := RefuseRoot(); err != nil {
		return nil, err
	}
	paths, err := config.UserPaths()
	if err != nil {
		return nil, err
	}
	e := &Engine{Paths: paths}
	for _, folder := range []string{project, os.Getenv(ProjectVariable)} {
		if folder == "" {
			continue
		}
		if folder, err = ResolveProject(folder); err != nil {
			return nil, err
		}
		e.projects = append(e.projects, folder)
	}
	return e, nil
}

// ResolveProject returns a folder's path as the kernel reports it for a process that works there. The folder need not
// exist: a deleted worktree is a common home of leaks.
func ResolveProject(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", fmt.Errorf("find the project folder: %w", err)
	}
	if resolved, err := scan.WithTimeout(folder, filepath.EvalSymlinks); err == nil {
		return resolved, nil
	}
	return folder, nil
}

// Close releases the store.
func (e *Engine) Close() error {
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

// Store returns the user's store, opening it if need be.
func (e *Engine) Store() (*store.Store, error) {
	if e.store == nil {
		opened, err := store.Open(e.Paths.Data)
		if err != nil {
			return nil, err
		}
		e.store = opened
	}
	return e.store, nil
}

// Settings returns the current settings. The files are read again only if they have changed.
func (e *Engine) Settings() (config.Settings, error) {
	stamp := config.Stamp(e.Paths)
	if e.scanner != nil && stamp == e.stamp {
		return e.settings, nil
	}
	e.scanner = nil
	settings, err := config.Load(e.Paths)
	if err != nil {
		return config.Settings{}, fmt.Errorf("nothing is reaped until the settings are fixed: %w", err)
	}
	if e.catalog, err = catalog.New(settings.Programs); err != nil {
		return config.Settings{}, fmt.Errorf("nothing is reaped until the settings are fixed: %w", err)
	}
	if e.scanner, err = scan.New(e.Paths.Home, e.catalog); err != nil {
		return config.Settings{}, err
	}
	e.whitelist, _ = config.Entries(e.Paths) // the files have just loaded
	e.settings, e.stamp, e.scanned = settings, stamp, false
	return settings, nil
}

// Read fills in details of processes in the latest report's snapshot.
func (e *Engine) Read(report *Report, facts proc.Fact, processes ...*proc.Process) {
	if e.scanner != nil {
		e.scanner.ReadAll(report.Snapshot, facts, processes)
	}
}

// Rescan makes the next judgement read every process afresh, as after an event that a cheap scan could miss.
func (e *Engine) Rescan() { e.scanned = false }
