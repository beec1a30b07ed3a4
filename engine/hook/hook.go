// Package hook is what runs when a connected agent tells of an event. A hook has to be quick, so it leaves all that can
// wait to detached copies of this program.
package hook

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/shield"
	"agentreaper/engine/verdict"
)

// Engine is what hooks need of the engine. It must read nothing until it is asked something.
type Engine interface {
	Shield(shield.Command, shield.Caller) (*shield.Refusal, error)
	NoteRefusal(report.Refusal) error
	Briefing(shield.Caller) (string, error)
	RecordLineage() error
	Stop(intent verdict.Intent, by string) (*report.Report, error)
}

// Hook is one run of a hook, or of a detached copy.
type Hook struct {
	Agent  *agents.Agent
	Engine Engine
	Paths  config.Paths
}

// Handle reads an event, and returns what to print for the agent. After a second it gives up, and its work goes on
// until the program ends.
func (h Hook) Handle(input io.Reader) (answer string, err error) {
	type outcome struct {
		answer string
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		answer, err := h.handle(input)
		done <- outcome{answer, err}
	}()
	select {
	case o := <-done:
		return o.answer, o.err
	case <-time.After(agents.HookLimit):
		return "", errors.New("the hook took too long, and gave up")
	}
}

func (h Hook) handle(input io.Reader) (answer string, err error) {
	e, err := h.Agent.Hooks.ReadEvent(input)
	if err != nil || e.Means == 0 {
		return "", err
	}
	process, err := h.caller()
	if err != nil {
		return "", err
	}
	caller := shield.Caller{Agent: process.ID, Type: h.Agent.Type, Session: e.Session, Folder: e.Folder}
	// Neither the shield nor the briefing needs anything to be written, so both go on when the disk is full.
	noted := h.note(e, process)
	switch {
	case e.Command != "":
		answer, err = h.shield(e.Command, caller)
	case e.Means == agents.SessionStarts && !e.Compacted:
		answer, err = h.brief(caller)
	}
	return answer, errors.Join(noted, err)
}

// note keeps the session's state, and starts what the event calls for.
func (h Hook) note(e agents.Event, process *proc.Process) error {
	if e.Means == agents.SessionEnds {
		return errors.Join(Sessions(h.Paths.Data).end(process.ID, e.Session), h.endSession(e, process))
	}
	isNew, err := Sessions(h.Paths.Data).follow(process.ID, e)
	if isNew || e.Means == agents.SessionStarts || e.Means == agents.TurnStarts {
		err = errors.Join(err, h.ensureWatcher(process.ID, e.Session))
	}
	// An agent starts its servers by its first turn, and its jobs in commands.
	if isNew || e.Means == agents.TurnStarts || e.Means == agents.TurnEnds || e.Means == agents.AfterTool && e.Shell {
		err = errors.Join(err, h.askForLineage(process.ID))
	}
	return err
}

// endSession drains a session whose process lives on. The watcher sees to the rest, since no hook fires on SIGKILL.
func (h Hook) endSession(e agents.Event, process *proc.Process) error {
	switch {
	case e.Session == "":
		return nil
	case e.Cleared:
		return h.detach(nil, clearRole, process.ID, e.Session)
	case process.Program.Kind == catalog.Supervisor:
		return h.detach(nil, endRole, process.ID, e.Session)
	default:
		return nil
	}
}

func (h Hook) shield(text string, caller shield.Caller) (answer string, err error) {
	command := shield.Command{Text: text, Mac: runtime.GOOS == "darwin", Variables: shellVariables(caller.Folder)}
	if !command.MaySignal() {
		return "", nil
	}
	refusal, err := h.Engine.Shield(command, caller)
	if err != nil || refusal == nil {
		return "", err
	}
	return h.Agent.Hooks.Refuse(refusal.Message()), h.askForRecord(caller.Agent, refusal.Record(caller, time.Now()))
}

// shellVariables are the hook's own, which came from the agent as those of its commands will.
func shellVariables(folder string) map[string]string {
	variables := map[string]string{"UID": strconv.Itoa(os.Getuid())}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	variables["PWD"] = folder
	if folder == "" {
		delete(variables, "PWD")
	}
	return variables
}

func (h Hook) brief(caller shield.Caller) (answer string, err error) {
	briefing, err := h.Engine.Briefing(caller)
	if err != nil || briefing == "" {
		return "", err
	}
	return h.Agent.Hooks.Brief(briefing), nil
}

// caller returns the agent that ran the hook: the nearest process above that is no shell, or one further up that the
// agent's own variable names.
func (h Hook) caller() (*proc.Process, error) {
	const deepest = 16
	named, _ := strconv.Atoi(os.Getenv(h.Agent.Hooks.PIDVariable))
	programs, onlyShells := catalog.BuiltIn(), true
	for pid, depth := os.Getppid(), 0; pid > 0 && depth < deepest && (onlyShells || named != 0); depth++ {
		p, err := scan.Command(pid)
		if err != nil {
			return nil, err
		}
		p.Program = programs.Identify(p.Exe, p.Args)
		if pid == named || onlyShells && p.IsAgent() && p.Program.Agent == h.Agent.Type {
			return p, nil
		}
		pid, onlyShells = p.Parent, onlyShells && p.Program.Shell
	}
	return nil, fmt.Errorf("this command is for the hooks of %s, and was not run by one", h.Agent.Title)
}
