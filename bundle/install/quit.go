package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"agentreaper/app/control"
	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/watch"
)

// quitApp ends the running app, and waits until its process has gone.
func (s *session) quitApp() error {
	if err := s.askToQuit(); err != nil {
		return err
	}
	// An app whose data folder was deleted may have no socket.
	apps, err := s.runningApps()
	for _, app := range apps {
		err = errors.Join(err, s.end(app, "the running app", func() { _ = stop.Signal(app, syscall.SIGTERM) }))
	}
	return err
}

func (s *session) askToQuit() error {
	status, err := control.Send(s.Paths.Socket(), control.Ask)
	if errors.Is(err, control.ErrNotRunning) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: quit it from its menu, and try again", err)
	}
	app, err := scan.Lookup(status.PID)
	if err != nil {
		return fmt.Errorf("find the running app, PID %d: %w", status.PID, err)
	}
	return s.end(app.ID, "the running app, "+status.Version, func() { _, _ = control.Send(s.Paths.Socket(), control.Quit) })
}

// end makes a request and waits for the app to go. The request may fail just because it has gone.
func (s *session) end(app proc.ID, name string, request func()) error {
	ctx, cancel := context.WithTimeout(context.Background(), appTimeout)
	defer cancel()
	ended, err := watch.Exit(ctx, app)
	if err != nil {
		return err
	}
	request()
	select {
	case <-ended:
		s.user.Did("Quit " + name)
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the running app, PID %d, did not quit: quit it from its menu, and try again", app.PID)
	}
}

// runningApps returns the user's processes that run the installed executable as the app. Its helpers, which have
// arguments, end by themselves.
func (m Machine) runningApps() (apps []proc.ID, err error) {
	program, err := config.ResolveProject(m.Program()) // the kernel reports a path without links
	if err != nil {
		return nil, err
	}
	scanner, err := scan.New(m.Paths.Home, catalog.BuiltIn())
	if err != nil {
		return nil, err
	}
	snapshot, err := scanner.Snapshot(true)
	if err != nil {
		return nil, fmt.Errorf("look for a running app: %w", err)
	}
	named := slices.DeleteFunc(snapshot.Own(), func(p *proc.Process) bool { return p.Name != programName })
	scanner.ReadAll(snapshot, proc.Command, named)
	for _, p := range named {
		if len(p.Args) == 1 && (p.Exe == program || p.Exe == "" && p.Args[0] == m.Program()) {
			apps = append(apps, p.ID)
		}
	}
	return apps, nil
}
