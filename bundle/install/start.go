package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/app/control"
	"agentreaper/bundle/login"
)

// Login is the user's wish about starting at login.
type Login string

// The wishes.
const (
	LoginAuto      Login = "auto" // as it is now, or on a first install what suits the machine
	LoginOff       Login = "off"
	LoginAutostart       = Login(login.Autostart)
	LoginSystemd         = Login(login.Systemd)
)

// start is how the app is started at login. On macOS the method is only the fallback.
type start struct {
	method  login.Method
	atLogin bool
	// asItIs leaves Open at Login alone, because what the user chose cannot be told or is the system's to keep.
	asItIs bool
}

func (s *session) chooseStart(wish Login) (start, error) {
	switch {
	case wish != LoginAuto && wish != LoginOff && (s.Mac || wish != LoginAutostart && wish != LoginSystemd):
		return start{}, fmt.Errorf("%q is no way to start at login on this system", wish)
	case wish == LoginSystemd && !s.hasUserManager():
		return start{}, errors.New("no systemd user manager is running for this home folder: use --login autostart")
	case wish == LoginSystemd || wish == LoginAutostart:
		return start{method: login.Method(wish), atLogin: true}, nil
	}

	upgrade := s.manifest.Version != "" || s.findsOwnApp()
	chosen := start{method: login.Autostart, atLogin: wish == LoginAuto}
	if upgrade && wish == LoginAuto {
		state, _, err := s.loginState()
		chosen.atLogin, chosen.asItIs = state == control.LoginOn, err != nil || state == control.LoginNeedsApproval
	}
	switch {
	case s.Mac:
		chosen.method = login.LaunchAgent
	// A desktop's autostart gives the app the display, which it needs to open a terminal.
	case s.entry(login.Systemd).Installed(), !upgrade && !s.Display && s.hasUserManager():
		chosen.method = login.Systemd
	}
	return chosen, nil
}

// findsOwnApp recognises an installation whose list was deleted with the data folder. The old shell tool's app has the
// same name, and neither sign.
func (m Machine) findsOwnApp() bool {
	if m.Mac {
		return m.bundleID() != ""
	}
	launcher, _ := os.ReadFile(m.launcher()) // no launcher, no sign
	return login.IsOurs(launcher)
}

// loginState returns whether the app starts at login, and by what. Only the running app can ask about its Login Item.
func (m Machine) loginState() (control.LoginItem, string, error) {
	for _, entry := range m.entries() {
		on, err := entry.Enabled()
		if err != nil {
			return "", "", err
		}
		if on {
			return control.LoginOn, m.Short(entry.File()), nil
		}
	}
	if !m.Mac {
		return control.LoginOff, "", nil
	}
	status, err := control.Send(m.Paths.Socket(), control.Diagnose)
	return status.LoginItem, "a Login Item", err
}

// hasUserManager reports whether systemd runs for this user and reads units from this home folder.
func (m Machine) hasUserManager() bool {
	folders, err := m.Run("systemctl", "--user", "show", "--property=UnitPath", "--value")
	// It quotes and escapes a folder whose name has special characters.
	return err == nil && strings.Contains(strings.ReplaceAll(folders, `\`, ""), filepath.Dir(m.entry(login.Systemd).File()))
}

// startApp starts the app now, and arranges for it to start at login.
func (s *session) startApp(how start) error {
	if s.Mac {
		return s.startOnMac(how)
	}
	entry := s.entry(how.method)
	for _, other := range s.entries() {
		if other.Method != how.method {
			if err := s.removeEntry(other); err != nil {
				return err
			}
		}
	}
	if how.asItIs {
		s.user.Warn("Open at Login is unchanged, as it could not be read.")
	} else if err := s.setEntry(entry, how.atLogin); err != nil {
		s.user.Warn("Open at Login is unchanged: " + err.Error())
	}
	if how.method == login.Systemd && entry.Installed() && s.hasUserManager() {
		return s.startUnit()
	}
	return s.startDetached()
}

func (s *session) setEntry(entry login.Entry, on bool) error {
	// The folders are recorded even when off, since the app's menu may use them later.
	folder := filepath.Dir(entry.File())
	if entry.Method == login.Systemd {
		folder = filepath.Dir(entry.WantsLink())
	}
	if err := errors.Join(s.makeFolder(folder, 0o755), entry.Set(on)); err != nil {
		return err
	}
	if on {
		s.user.Did("Opens at login, through " + s.Short(entry.File()))
		return nil
	}
	s.user.Did("Open at Login is off")
	if entry.Method == login.Systemd {
		return entry.Write()
	}
	return nil
}

func (s *session) removeEntry(entry login.Entry) error {
	if !entry.Installed() {
		return nil
	}
	if err := entry.Remove(); err != nil {
		return err
	}
	s.user.Did("Removed " + s.Short(entry.File()))
	// These fail when the manager does not hold the job, which is the state wanted.
	switch {
	case entry.Method == login.LaunchAgent:
		_, _ = s.Run("launchctl", "bootout", login.Domain()+"/"+login.Label)
	case entry.Method == login.Systemd && s.hasUserManager():
		_, _ = s.Run("systemctl", "--user", "stop", login.Unit)
		_, _ = s.Run("systemctl", "--user", "daemon-reload")
	}
	return nil
}

func (s *session) startOnMac(how start) error {
	if how.asItIs {
		return s.startOnMacAsItIs()
	}
	// The Login Item gets another try with each version, and the two must not both start the app.
	agent := s.entry(login.LaunchAgent)
	if err := s.removeEntry(agent); err != nil {
		return err
	}
	if err := s.startBundle(); err != nil {
		if how.atLogin {
			return errors.Join(err, s.setEntry(agent, true))
		}
		return err
	}
	if !how.atLogin {
		s.unregisterLoginItem()
		s.user.Did("Open at Login is off")
		return nil
	}
	status, err := control.Send(s.Paths.Socket(), control.LoginItemOn)
	switch {
	case err == nil && status.LoginItem == control.LoginOn:
		s.user.Did("Opens at login")
	case err == nil && status.LoginItem == control.LoginNeedsApproval:
		s.user.Warn("To open it at login, allow Agent Reaper in System Settings, General, Login Items.")
	default:
		return s.setEntry(agent, true)
	}
	return nil
}

// startOnMacAsItIs registers nothing, and says what the new app finds. macOS may have dropped the earlier one's Login Item.
func (s *session) startOnMacAsItIs() error {
	if err := s.startBundle(); err != nil {
		return err
	}
	if state, _, _ := s.loginState(); state == control.LoginOn {
		s.user.Did("Opens at login")
	} else {
		s.user.Did("Open at Login is off. To switch it on, use Settings in the app's menu")
	}
	return nil
}

// withdrawLoginItem reports whether a running app opened at login, and has stopped doing so.
func (s *session) withdrawLoginItem() bool {
	status, err := control.Send(s.Paths.Socket(), control.Diagnose)
	if err != nil || status.LoginItem != control.LoginOn {
		return false
	}
	_, err = control.Send(s.Paths.Socket(), control.LoginItemOff)
	return err == nil
}

// unregisterLoginItem asks the app, which alone can. It is not started for this, since it would begin to reap.
func (s *session) unregisterLoginItem() {
	status, err := control.Send(s.Paths.Socket(), control.Diagnose)
	if err == nil && status.LoginItem != control.LoginOff {
		_, err = control.Send(s.Paths.Socket(), control.LoginItemOff)
	}
	if err != nil {
		s.user.Warn(fmt.Sprintf("If System Settings, General, Login Items lists Agent Reaper, remove it there (%v).", err))
	}
}
