package live

import (
	"agentreaper/app/view"
	"agentreaper/bundle/connect"
	"agentreaper/bundle/install"
)

func connections() (c view.Connections) {
	machine, err := install.ThisMachine()
	if err != nil {
		return c // the engine needs the same folders, and reports it
	}
	for _, target := range machine.Targets() {
		// `reap doctor` says why a file cannot be read.
		switch state, _ := target.State(); {
		case state != connect.NotConnected:
			c.Connected = append(c.Connected, target.Title)
		case target.IsFound(machine.Search):
			c.NotConnected = append(c.NotConnected, target.Title)
		}
	}
	return c
}
