// Package engine joins the pure core to the system: it scans, judges, records and stops.
package engine

import (
	"errors"
	"os"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/history"
	"agentreaper/engine/hook"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

// ProjectVariable narrows everything that either program finds or stops to trees that work under one folder.
const ProjectVariable = "AGENT_REAPER_PROJECT"

// Engine is one program's access to the user's processes, settings and store. It is for one goroutine at a time; any
// number of engines may run at once.
type Engine struct {
	Paths config.Paths
	// Store is for callers that read the history.
	Store    *store.Store
	projects []string

	// These are all that touches the system. Open passes in the real ones.
	loadSettings func() (userSettings, error)
	scanner      scanner
	store        storage
	clock        clock
	stopper      stopper

	settings userSettings
	// progress is what the last sweep passed on. It holds samples that were not worth a write to the store.
	progress  progress
	monitor   monitor.Monitor
	roster    monitor.Roster
	following following
	jobs      jobMemory
	places    places
	alarms    alarmMemory
	// described is what DescribeAgents last found, by each agent's id.
	described map[int]whereabouts
}

// scanner reads processes.
type scanner interface {
	history.Scanner
	monitor.System
	gauges
	// Use sets the catalogue by which programs are identified. It is called before anything else.
	Use(*catalog.Catalog) error
	Holder(*proc.Snapshot, proc.Descriptor) *proc.Process
	Listeners(*proc.Snapshot) ([]proc.Listener, error)
	MemoryShares(...*proc.Process) []uint64
	// Sessions returns what hooks have told, by the process that ran them.
	Sessions(*proc.Snapshot) map[proc.ID][]agents.Session
	SelfCheck() []selfcheck.Probe
}

// stopper signals processes.
type stopper interface {
	Stop(snapshot *proc.Snapshot, findings []verdict.Finding, grace time.Duration) []stop.Outcome
	// Freeze begins a suspension of processes. After an error the freezer suspends nothing, and is still to be used.
	Freeze() (freezer, error)
}

// freezer suspends processes until End.
type freezer interface {
	Add(snapshot *proc.Snapshot, p *proc.Process)
	End()
}

type clock interface {
	Now() time.Time
	Sleep(time.Duration)
}

// RefuseRoot fails for the superuser, who could signal anything.
func RefuseRoot() error {
	if os.Geteuid() == 0 {
		return errors.New("refusing to run as root, who could stop any process: run it as the user whose agents it should watch")
	}
	return nil
}

// Open prepares an engine for this machine. If project is not empty, only trees that work under that folder are found
// or stopped.
func Open(project string) (*Engine, error) {
	if err := RefuseRoot(); err != nil {
		return nil, err
	}
	paths, err := config.UserPaths()
	if err != nil {
		return nil, err
	}
	db := store.At(paths.Data)
	e := &Engine{
		Paths: paths, Store: db, loadSettings: settingsFiles(paths), scanner: &systemScanner{home: paths.Home, sessions: hook.Sessions(paths.Data)}, store: storageIn(db, paths.Data),
		clock: systemClock{}, stopper: systemStopper{},
	}
	for _, folder := range []string{project, os.Getenv(ProjectVariable)} {
		if folder == "" {
			continue
		}
		if folder, err = config.ResolveProject(folder); err != nil {
			return nil, err
		}
		e.projects = append(e.projects, folder)
	}
	return e, nil
}

// Close releases the store.
func (e *Engine) Close() error { return e.Store.Close() }
