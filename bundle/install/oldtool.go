package install

import (
	"path/filepath"

	"agentreaper/bundle/login"
)

// OldLabel names the LaunchAgent of the shell script that had this program's name. It kills by pattern alone.
const OldLabel = "co.tiagor.agent-reaper"

func (m Machine) oldAgentFile() string {
	return m.inHome("Library/LaunchAgents/" + OldLabel + ".plist")
}

func (m Machine) oldAgentLoaded() bool {
	_, err := m.Run("launchctl", "print", login.Domain()+"/"+OldLabel)
	return err == nil
}

// retireOldTool offers to unload the old LaunchAgent, and to keep it from loading at the next login.
func (s *session) retireOldTool() error {
	if exists(filepath.Join(s.Paths.Settings, "config.sh")) && !exists(s.Paths.ConfigFile()) {
		s.user.Warn("The old shell tool's settings are not read. `reap config import` converts them.")
	}
	if !s.Mac {
		return nil
	}
	loaded, file := s.oldAgentLoaded(), s.oldAgentFile()
	if !loaded && !exists(file) {
		return nil
	}
	// With nobody to ask, the answer is no.
	if agreed, _ := s.user.Confirm("The old shell tool's LaunchAgent would go on killing beside Agent Reaper. Unload it?"); !agreed {
		s.user.Warn("The old shell tool's LaunchAgent, " + OldLabel + ", is still there. `reap install --yes` unloads it.")
		return nil
	}
	if loaded {
		if _, err := s.Run("launchctl", "bootout", login.Domain()+"/"+OldLabel); err != nil {
			return err
		}
		s.user.Did("Unloaded " + OldLabel)
	}
	if !exists(file) {
		return nil
	}
	aside, err := setAside(file)
	if err == nil {
		s.user.Did("Set " + s.Short(file) + " aside as " + filepath.Base(aside))
	}
	return err
}
