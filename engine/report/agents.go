package report

import (
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
)

// AgentList is the outcome of a look at the agents.
type AgentList struct {
	Agents   []monitor.Agent
	Snapshot *proc.Snapshot
	Catalog  *catalog.Catalog
	Home     string
	// SessionFolder is where the hooks of connected agents keep their states.
	SessionFolder string
	// Folders are those whose changes tell that an agent has started, or changed its state. Only a list that is to be
	// followed has them.
	Folders []string

	// Sure is false if some state is only a guess, which a look after monitor.SampleTime would settle.
	Sure bool
	// NextCheck is how soon to check for a change of state, or zero if every agent keeps a record.
	NextCheck time.Duration
	// LeftRecord reports whether an agent that has ended left its record behind, as only a crash or a kill does.
	LeftRecord func(*proc.Process) bool
	// Problem is why the list could not be read or stored. Ids then last only as long as the engine.
	Problem error
	// SettingsProblem is why the list was made without the user's settings.
	SettingsProblem error
}

// Find returns the agent with an id.
func (l *AgentList) Find(id int) (*monitor.Agent, error) {
	if i := slices.IndexFunc(l.Agents, func(a monitor.Agent) bool { return a.ID == id }); i >= 0 {
		return &l.Agents[i], nil
	}
	return nil, monitor.NoSuch(id)
}
