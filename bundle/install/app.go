package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/app/control"
	"agentreaper/bundle/login"
	"agentreaper/engine/scan"
	"agentreaper/engine/watch"
)

// appTimeout is how long the app may take to start or to quit. It finishes a sweep first, and macOS checks a new app.
const appTimeout = 30 * time.Second

// quitApp asks the running app to quit, and waits until its process has ended.
func (s *session) quitApp() error {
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
	ctx, cancel := context.WithTimeout(context.Background(), appTimeout)
	defer cancel()
	ended, err := watch.Exit(ctx, app.ID)
	if err != nil {
		return err
	}
	_, _ = control.Send(s.Paths.Socket(), control.Quit) // it may be gone before it has answered
	select {
	case <-ended:
		s.user.Did("Quit the running app, " + status.Version)
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the running app, PID %d, did not quit: quit it from its menu, and try again", status.PID)
	}
}

// awaitApp waits until the app answers, or something arrives on failed.
func (s *session) awaitApp(failed <-chan error) error {
	deadline := time.After(appTimeout)
	for {
		status, err := control.Send(s.Paths.Socket(), control.Ask)
		if err == nil {
			s.user.Did(fmt.Sprintf("Started Agent Reaper %s, PID %d", status.Version, status.PID))
			if status.Problem != "" {
				s.user.Warn(status.Problem)
			}
			return nil
		}
		select {
		case err := <-failed:
			return err
		case <-deadline:
			return err
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (s *session) startUnit() error {
	_, err := s.Run("systemctl", "--user", "daemon-reload")
	if err == nil {
		_, err = s.Run("systemctl", "--user", "restart", login.Unit)
	}
	if err == nil {
		err = s.awaitApp(nil)
	}
	if err != nil {
		return fmt.Errorf("the app is installed, but did not start (see `journalctl --user -u %s`): %w", login.Unit, err)
	}
	return nil
}

// logFile takes what the app prints when no service manager does.
func (m Machine) logFile() string { return filepath.Join(m.Paths.Data, "app.log") }

// startDetached starts the app with no tie to the terminal, the working folder or any pipe of the caller's.
func (s *session) startDetached() error {
	log, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	inherited, _ := os.ReadDir("/dev/fd") // without the list, the app merely holds them
	for _, descriptor := range inherited {
		if number, err := strconv.Atoi(descriptor.Name()); err == nil && number > 2 {
			syscall.CloseOnExec(number)
		}
	}
	app := exec.Command(s.Program())
	app.Dir, app.Stdout, app.Stderr = s.Paths.Home, log, log
	app.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err = app.Start(); err == nil {
		failed := make(chan error, 1)
		go func() {
			_ = app.Wait() // any end is a failure to start
			failed <- errors.New(app.ProcessState.String())
		}()
		err = s.awaitApp(failed)
	}
	return s.withLog(err)
}

// startBundle goes through Launch Services, so that the app has its bundle's identity and not the terminal's.
func (s *session) startBundle() error {
	if err := os.WriteFile(s.logFile(), nil, 0o600); err != nil {
		return err
	}
	// Without -n, it may address the app that has only just quit, and start nothing.
	_, err := s.Run("open", "-n", "-g", "--stderr", s.logFile(), s.bundle())
	if err == nil {
		err = s.awaitApp(nil)
	}
	return s.withLog(err)
}

// withLog adds what the app printed to its failure to start, if it did fail.
func (s *session) withLog(failure error) error {
	if failure == nil {
		return nil
	}
	printed, _ := os.ReadFile(s.logFile())
	return fmt.Errorf("the app is installed, but did not start: %w\n%s", failure, strings.TrimSpace(string(printed)))
}
