package agents

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Marker is a variable that an agent sets for what it starts. Its value must never be a secret, since it is read.
type Marker struct {
	Name string
	// Value is a pattern, as for path.Match. If it is empty, any value will do but "", "0" and "false".
	Value string
	Shows Showing
}

// Showing is a set of things that a marker shows. With none, it shows only that a process descends from the agent.
type Showing uint8

// What a marker can show.
const (
	PID     Showing = 1 << iota // the value, or the name of the file that it holds the path of, is the agent's PID
	Run                         // the value is the session or thread
	Job                         // the value ends in the name of the background job that the session belongs to
	Command                     // the process is not one of the agent's servers, which do not get this variable
	Helper                      // the process is not one of the model's commands, which do not get this variable
	// OnlyBeside marks a variable that people and other programs set too, so that it counts only beside another.
	OnlyBeside
)

// Mark is what a process's variables say about one agent that it descends from.
type Mark struct {
	Agent   string // the agent's type
	PID     int    // 0 if the variables name no process
	Run     string // the session or thread
	Job     string // the background job that the session belongs to
	Command bool   // it descends from one of the agent's commands or hooks, not from one of its servers
	Hook    bool   // it descends from a hook
}

// sharedVariable is set by many agents, to a value that begins with their name.
const sharedVariable = "AI_AGENT"

// variables holds every name that is read, each with the agents that have it as a marker.
var variables = sync.OnceValue(func() map[string][]*Agent {
	names := map[string][]*Agent{sharedVariable: nil}
	for _, agent := range builtIn {
		for _, marker := range agent.Markers {
			names[marker.Name] = append(names[marker.Name], agent)
		}
		if _, listed := names[agent.FolderVariable]; !listed && agent.FolderVariable != "" {
			names[agent.FolderVariable] = nil
		}
	}
	return names
})

// IsVariable reports whether any agent's file names this variable.
func IsVariable(name []byte) bool {
	_, listed := variables()[string(name)]
	return listed
}

// Marks returns what a process's variables say of the agents above it, one mark for each type. added are the types that
// the user has catalogued. An agent that is not catalogued could never be seen alive, so it leaves no mark.
func Marks(env map[string]string, added []string) (marks []Mark) {
	if len(env) == 0 {
		return nil
	}
	var imitated []string
	shared := strings.ToLower(env[sharedVariable])
	setters := make([]*Agent, 0, 8)
	for name := range env {
		setters = append(setters, variables()[name]...)
	}
	for _, agent := range builtIn {
		mark, found := Mark{}, false
		if slices.Contains(setters, agent) {
			mark, found = agent.mark(env)
		}
		if found {
			marks, imitated = append(marks, mark), append(imitated, agent.Imitates)
		} else if isNamedIn(shared, agent.Type) {
			marks = append(marks, Mark{Agent: agent.Type, Command: true})
		}
	}
	for _, agentType := range added {
		if isNamedIn(shared, agentType) {
			marks = append(marks, Mark{Agent: agentType, Command: true})
		}
	}
	return slices.DeleteFunc(marks, func(m Mark) bool { return m.PID == 0 && slices.Contains(imitated, m.Agent) })
}

func isNamedIn(value, agentType string) bool {
	if value == "" {
		return false
	}
	rest, ok := strings.CutPrefix(value, strings.ToLower(agentType))
	return ok && (rest == "" || strings.IndexByte("-_@/", rest[0]) >= 0)
}

// mark describes the innermost copy of the agent. When one copy runs another as a command, the inner one's servers
// inherit the outer one's variables for commands. So after a marker that names a second PID, those are not believed.
func (a *Agent) mark(env map[string]string) (mark Mark, found bool) {
	var shown Showing
	nested := false
	for _, marker := range a.Markers {
		value := env[marker.Name]
		if !marker.accepts(value) {
			continue
		}
		switch {
		case marker.Shows&PID != 0:
			mark.PID = cmp.Or(mark.PID, pidIn(value))
			nested = nested || mark.PID != pidIn(value)
		case marker.Shows&Run != 0:
			mark.Run = cmp.Or(mark.Run, value)
		case marker.Shows&Job != 0:
			mark.Job = path.Base(value)
		}
		if !nested {
			shown |= marker.Shows
		}
		found = found || marker.Shows&OnlyBeside == 0
	}
	mark.Agent, mark.Command, mark.Hook = a.Type, shown&Command != 0, shown&(Command|Helper) == Command|Helper
	return mark, found
}

func (m Marker) accepts(value string) bool {
	if value == "" || value == "0" || value == "false" || m.Shows&PID != 0 && pidIn(value) == 0 {
		return false
	}
	if m.Value == "" {
		return true
	}
	matches, _ := path.Match(m.Value, value) // a test tries every pattern
	return matches
}

func pidIn(value string) int {
	digits, _, _ := strings.Cut(path.Base(value), ".")
	pid, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0
	}
	return int(pid)
}

// MarkOfOutput returns the mark of a process that writes to a file in which an agent collects a command's output.
func MarkOfOutput(file string) (Mark, bool) {
	for _, agent := range builtIn {
		if agent.RunOfOutput != nil && agent.RunOfOutput(file) != "" {
			return Mark{Agent: agent.Type, Run: agent.RunOfOutput(file), Command: true}, true
		}
	}
	return Mark{}, false
}
