package verdict

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// couldBeCandidate reports whether any basis could apply, whatever the descriptors turn out to be.
func (j *judge) couldBeCandidate(t *tree) bool {
	main := t.main().Program
	couldBeSevered := t.origin.server || main.Kind == catalog.Agent || main.Kind == catalog.Browser || main.Channel || t.leadsToServer()
	if couldBeSevered || t.surplus {
		return true
	}
	if t.origin.owner != nil && !j.waives(AgentLives) {
		return t.watch.Spinning
	}
	return t.origin.known() || t.find(j.rules.any) != nil
}

// findBasis gives an unprotected tree the strongest basis that it has, if any.
func (j *judge) findBasis(t *tree, liveCopies func() map[string]bool) {
	t.store = holdsData(t)
	j.keepQuietClock(t)
	if t.surplus {
		if t.watch.Quiet != 0 && (t.was.Quiet == 0 || t.was.Quiet == t.watch.Quiet) {
			t.basis = Suspected
			t.reason = fmt.Sprintf("An idle copy beyond the newest %d under %s.", j.Policy.SurplusKeep, j.title(t.origin.owner))
		}
		return
	}
	cutOff := j.cutOff(t)
	caution := t.caution(cutOff != "", liveCopies)
	switch {
	case cutOff != "" && caution == "":
		t.basis, t.reason = Severed, cutOff
	case t.origin.owner != nil && !j.waives(AgentLives):
		if t.watch.Spinning && t.activity.wrote == "" {
			t.basis, t.reason = Suspected, "It spins with no output, detached from "+j.title(t.origin.owner)+"."
		}
	case t.origin.doubt != "" && t.origin.owner == nil:
		t.protect(Unknown, "Could not read "+t.origin.doubt+".")
	case caution == "" && j.isAbandoned(t):
		t.basis, t.reason = Abandoned, "An unused task of "+j.starter(&t.origin)+"."
		if t.origin.witness != "" {
			t.reason = "Left by reap guard, which was killed before it could stop it."
		}
	case j.applyRules(t):
		t.held = caution
	case t.origin.known():
		t.basis, t.reason = Suspected, "Left running by "+j.starter(&t.origin)+withCaution(caution)
	case cutOff != "":
		t.basis, t.reason = Suspected, strings.TrimSuffix(cutOff, ".")+withCaution(caution)
		// With no origin to go by, as when a browser has overwritten its variables, any older agent may be its owner.
		t.origin.mayLive = j.nameless != nil ||
			slices.ContainsFunc(j.agents, func(agent *proc.Process) bool { return couldHaveStarted(agent, t) })
	}
	if t.basis == "" {
		t.watch.Quiet, t.watch.QuietCPU = 0, 0
	}
}

func withCaution(caution string) string {
	if caution == "" {
		return "."
	}
	return "; " + caution + "."
}

// cutOff says how a tree that exists only to serve a channel has lost the other end, or returns "".
func (j *judge) cutOff(t *tree) string {
	root, main := t.root(), t.main()
	if main.Program.Kind == catalog.Browser {
		if browser := t.find(isRealBrowser); browser != nil && hasLostDriver(browser) {
			return "A headless browser whose driver is gone."
		}
		return ""
	}
	input, output := root.File(0), root.File(1)
	if len(t.tops) > 1 || !input.IsDead() || !output.IsDead() {
		return ""
	}
	switch serves := t.server() != nil; {
	case main.Program.Kind == catalog.Agent && (serves || !t.origin.command) && input.Kind == proc.Terminal:
		return "Its terminal has closed, so nobody can reach it."
	case main.Program.Kind == catalog.Agent && (serves || !t.origin.command):
		return "The program that talked to it is gone."
	case serves && main.Program.Kind == catalog.Worker:
		return "A pool worker whose runner is gone."
	case serves, t.origin.server && input.IsChannel() && input.Kind == output.Kind:
		return "A server whose only client is gone."
	default:
		return ""
	}
}

// server returns the catalogued program that serves the root's stdin, or nil.
func (t *tree) server() *proc.Process {
	input, main := t.root().File(0), t.main()
	for _, p := range t.chain() {
		if own := p.File(0); p.Program.Channel && (p == main || own.IsChannel() && own.Handle == input.Handle) {
			return p
		}
	}
	return nil
}

func isRealBrowser(p *proc.Process) bool {
	return p.Program.Kind == catalog.Browser && !p.Program.Wrapper
}

// hasLostDriver looks at a browser's output, and at the debugging pipe that a driver gives it on descriptors 3 and 4.
func hasLostDriver(browser *proc.Process) bool {
	channels := []proc.Descriptor{browser.File(1), browser.File(2)}
	if line := browser.UnmaskedLine(); strings.Contains(line, "-debugging-pipe") || strings.Contains(line, "-juggler-pipe") ||
		strings.Contains(line, "-inspector-pipe") {
		channels = append(channels, browser.File(3), browser.File(4))
	}
	dead := false
	for _, file := range channels {
		if file.IsChannel() && !file.IsDead() && file.Link != proc.Listening {
			return false
		}
		dead = dead || file.IsChannel() && file.IsDead()
	}
	return dead
}

// caution says why a tree is at most suspected, or returns "".
func (t *tree) caution(cutOff bool, liveCopies func() map[string]bool) string {
	switch {
	case t.store:
		return "it holds data"
	case t.activity.runaway:
		return "its log is past 1 GB and still growing"
	case t.find(func(p *proc.Process) bool { return p.Program.Reattachable }) != nil:
		return "the browser could be reattached"
	case !cutOff && t.find(func(p *proc.Process) bool { return p.Program.Relay }) != nil:
		return "what it stands for may be in use out of sight"
	case cutOff && t.server() == nil && mayBeNamesake(t.main()):
		return "it was run from its folder, and may only share an agent's name"
	case !cutOff || !t.listens(reachedByListener):
		return ""
	case t.server() == nil, t.server().Program.Kind == catalog.Worker:
		return "it still listens for clients"
	case liveCopies()[t.server().Program.Key], liveCopies()[t.server().Name]:
		return "a living copy of it may be its client"
	default:
		return ""
	}
}

// mayBeNamesake reports whether an agent was run as people run their own programs, such as `./pi` or `python pi.py`.
// Installed ones are found through PATH, or lie among a project's packages.
func mayBeNamesake(p *proc.Process) bool {
	if !p.IsAgent() || p.Record != nil {
		return false
	}
	return slices.ContainsFunc(p.Args, func(arg string) bool {
		names := p.Program.Subject != "" && strings.HasSuffix(arg, p.Program.Subject)
		return names && !strings.HasPrefix(arg, "/") && strings.ContainsAny(arg, "./") && !strings.Contains(arg, "node_modules/")
	})
}

func holdsData(t *tree) bool {
	return t.find(func(p *proc.Process) bool {
		if kind := p.Program.Kind; kind == catalog.Browser || kind == catalog.BrowserHelper {
			return false
		}
		return p.Program.Kind == catalog.Database || slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool {
			return file.Kind == proc.Regular && file.Writes && catalog.IsFragileStore(file.Path)
		})
	}) != nil
}

// liveCopies returns a function that lists the programs that run anywhere but in a tree with a dead stdin.
func (j *judge) liveCopies(open []*tree) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, t := range open {
			for _, p := range t.chain() {
				names[p.Name] = true
			}
		}
		var others []*proc.Process
		for _, t := range j.forest {
			if !t.detached || !t.root().File(0).IsDead() {
				others = append(others, slices.DeleteFunc(slices.Clone(t.members), func(p *proc.Process) bool { return !names[p.Name] })...)
			}
		}
		j.need(proc.Command, others...)
		j.fetch()
		keys := map[string]bool{}
		for _, p := range others {
			keys[p.Program.Key] = true
			keys[p.Name] = keys[p.Name] || !p.Knows(proc.Command) && !p.Gone // it could be any program of that name
		}
		return keys
	})
}

// isAbandoned reports whether a tree whose owner has ended would have been stopped by that owner's clean exit.
func (j *judge) isAbandoned(t *tree) bool {
	if t.origin.witness != "" && !j.guardLeftAnApp(t) {
		return true
	}
	output, kind := t.root().File(1), t.main().Program.Kind
	deadOutput := output.IsChannel() && output.IsDead()
	isTask := t.origin.task || t.origin.lineage.Task && output.IsDead() ||
		deadOutput && (kind == catalog.DevServer || kind == catalog.Watcher)
	idleThroughout := t.watch.Quiet != 0 &&
		(t.watch.Quiet <= j.since(t.was.Candidate) || j.hasLasted(t.watch.Quiet, j.Policy.Quarantine))
	return t.origin.agent != "" && t.origin.owner == nil && isTask && idleThroughout && !j.savesWork(t) &&
		!slices.ContainsFunc(j.agents, func(agent *proc.Process) bool { return t.origin.mayBelongTo(agent, t) })
}

// guardLeftAnApp reports whether the user may have started the tree from an app that carries the same guard's marker.
func (j *judge) guardLeftAnApp(t *tree) bool {
	return slices.ContainsFunc(j.forest, func(other *tree) bool {
		return other.root().Env[proc.GuardVariable] == t.origin.witness && other.root().Compare(t.root().ID) < 0 &&
			other.find(func(p *proc.Process) bool { return p.Program.Kind == catalog.App }) != nil
	})
}

// keepClocks runs a candidate's clocks. A protected tree's are not kept, which resets its quarantine.
func (j *judge) keepClocks(t *tree) {
	t.watch.Candidate = j.since(t.was.Candidate)
	switch t.basis {
	case Severed:
		t.watch.Severed = j.since(t.was.Severed)
	case ByRule:
		t.watch.Ruled = j.since(t.was.Ruled)
	}
	// Only these rest on idleness. Elsewhere the clock would cost a write to disk at every burst of work.
	if !t.surplus && (t.basis == Severed || t.origin.owner != nil) {
		t.watch.Quiet, t.watch.QuietCPU = 0, 0
	}
}

// quarantine returns the clock that a candidate waits on, and for how long.
func (j *judge) quarantine(t *tree) (clock, wait time.Duration) {
	switch t.basis {
	case Severed:
		return t.watch.Severed, j.Policy.QuarantineSevered
	case ByRule:
		return t.watch.Ruled, j.Policy.Quarantine
	default:
		return t.watch.Candidate, j.Policy.Quarantine
	}
}
