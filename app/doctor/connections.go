package doctor

import (
	"agentreaper/bundle/connect"
	"agentreaper/bundle/install"
	"agentreaper/engine"
)

// connections has a check for each agent that has hooks and is found on this machine.
func connections(e *engine.Engine) (checks []Check) {
	machine, err := install.ThisMachine()
	if err != nil {
		return nil // the check of the installation reports it
	}
	loaded, settingsErr := e.Settings()
	for _, target := range machine.Targets() {
		command := "`reap connect " + target.Type + "`"
		switch state, err := target.State(); {
		case err != nil:
			checks = append(checks, Check{target.Title, Note, "not connected: " + err.Error(), "Mend that, and run " + command + "."})
		case state == connect.NotConnected && !target.IsFound(machine.Search):
		case state == connect.NotConnected:
			checks = append(checks, Check{target.Title, Note, "not connected", command + " keeps it from killing others' work."})
		case state == connect.Outdated:
			checks = append(checks, Check{target.Title, Note, "connected, but its hooks are not this version's", command + " writes them again."})
		case connect.Reap(machine.Paths.Home, machine.Search) == "":
			checks = append(checks, Check{target.Title, Wrong, "connected, but its hooks cannot find reap", "`reap install` puts it where they look."})
		case !connect.TakesHooks(connect.Reap(machine.Paths.Home, machine.Search)):
			checks = append(checks, Check{target.Title, Wrong, "connected, but its hooks find an older or broken reap", "`reap install` replaces it."})
		case settingsErr == nil && !loaded.Shield:
			checks = append(checks, Check{target.Title, Note, "connected, with the shield off", "`shield = true` in the settings turns it on."})
		default:
			checks = append(checks, Check{target.Title, Good, "connected", ""})
		}
	}
	return checks
}
