package install

import (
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
)

// appTimeout is how long the app may take to start or to quit. It finishes a sweep first, and macOS checks a new app.
const appTimeout = 30 * time.Second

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
		_, _ = s.Run("systemctl", "--user", "reset-failed", login.Unit) // earlier starts count towards its limit; there may be none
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

// maxLogBytes is the size past which an installation sets the log aside, in place of the one before.
const maxLogBytes = 1 << 20

// openLog opens the log to add to it, and returns how long it is.
func (s *session) openLog() (log *os.File, length int64, err error) {
	if info, err := os.Stat(s.logFile()); err == nil {
		length = info.Size()
	}
	if length > maxLogBytes && os.Rename(s.logFile(), s.logFile()+".old") == nil {
		length = 0
	}
	log, err = os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return log, length, err
}

// startDetached starts the app with no tie to the terminal, the working folder or any pipe of the caller's.
func (s *session) startDetached() error {
	log, earlier, err := s.openLog()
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
	err = app.Start()
	if err == nil {
		failed := make(chan error, 1)
		go func() {
			_ = app.Wait() // any end is a failure to start
			failed <- errors.New(app.ProcessState.String())
		}()
		err = s.awaitApp(failed)
	}
	return s.withLog(err, earlier)
}

// startBundle goes through Launch Services, so that the app has its bundle's identity and not the terminal's.
func (s *session) startBundle() error {
	log, earlier, err := s.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	// Without -n, it may address the app that has only just quit, and start nothing.
	_, err = s.Run("open", "-n", "-g", "--stderr", s.logFile(), s.bundle())
	if err == nil {
		err = s.awaitApp(nil)
	}
	return s.withLog(err, earlier)
}

// withLog adds what the app printed, after the log's earlier bytes, to its failure to start, if it did fail.
func (s *session) withLog(failure error, earlier int64) error {
	if failure == nil {
		return nil
	}
	printed, _ := os.ReadFile(s.logFile())
	printed = printed[min(int(earlier), len(printed)):]
	return fmt.Errorf("the app is installed, but did not start: %w\n%s", failure, strings.TrimSpace(string(printed)))
}
