package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine/patterns"
)

type addition struct {
	Addition
	pattern *patterns.Pattern
}

func compile(given Addition) (addition, error) {
	added := addition{Addition: given}
	added.Program = strings.TrimSpace(given.Program)
	if added.Name = strings.TrimSpace(given.Name); added.Name == "" && added.Program != "" {
		added.Name = base(added.Program)
	}
	if !slices.Contains([]Kind{Agent, MCPServer, LanguageServer, Worker, DevServer, Watcher, Database, App, SharedDaemon}, added.Kind) {
		return added, fmt.Errorf("the kind %q is not one of agent, mcp-server, language-server, worker, dev-server, watcher, database, app and shared-daemon", added.Kind)
	}
	switch {
	case added.Program == "" && added.Pattern == "":
		return added, errors.New("it needs a program or a pattern")
	case added.Pattern == "" && isRuntime(normal(base(added.Program))):
		return added, fmt.Errorf("%s runs other programs: name the script or package, or add a pattern", added.Program)
	case added.Pattern == "":
		return added, nil
	case added.Kind == Agent && added.Name == "":
		return added, errors.New("an agent needs a name")
	}
	var err error
	if added.pattern, err = patterns.Compile(added.Pattern); err != nil {
		return added, fmt.Errorf("its pattern is not a regular expression: %w", err)
	}
	if added.pattern.MatchString("") {
		return added, fmt.Errorf("its pattern %q matches every command line", added.Pattern)
	}
	return added, nil
}

// protects reports whether being of this kind keeps a process from being stopped.
func (k Kind) protects() bool {
	return k == App || k == SharedDaemon || k == Supervisor || k == Database || k == Init || k == Reaper
}

// mayBecome reports whether an addition may change a built-in kind. It never takes a protection away, and that
// includes what a live agent and a browser's profile give.
func (k Kind) mayBecome(added Kind) bool {
	switch k {
	case Database, Browser, BrowserHelper:
		return added == App || added == SharedDaemon
	case Agent:
		return added == App || added == SharedDaemon || added == Agent
	}
	return !k.protects()
}

// amend applies the first of the user's additions that matches.
func (c *Catalog) amend(p Program, run target, args []string) Program {
	if len(c.additions) == 0 || p.ToolShellOf != "" {
		return p
	}
	for _, added := range c.additions {
		if !p.Kind.mayBecome(added.Kind) || !added.matches(run, args) {
			continue
		}
		p.Kind, p.Agent, p.IncidentalPorts = added.Kind, "", added.Kind == Agent
		p.Channel = isChannel(match{kind: added.Kind}, run.args)
		if added.Name != "" {
			p.Name = shortName(added.Name)
		}
		if added.Kind == Agent {
			p.Agent = added.Name
		}
		break
	}
	return p
}

func (a addition) matches(run target, args []string) bool {
	if a.Program != "" && !run.isCalled(a.Program) {
		return false
	}
	return a.pattern == nil || a.pattern.MatchString(lineOf(args))
}
