package verdict

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// passage says whether a marker reached a tree through a terminal that a person types in. An agent or a guard that
// starts a multiplexer or an editor passes its markers on to all that the person starts there, for as long as it runs.
type passage uint8

const (
	direct passage = iota
	perhapsTyped
	typed
)

// passageOf traces one marker of a tree whose variables are env. sender is the PID of the agent or guard, or 0 if the
// marker names none. carries reports whether other variables hold the same marker.
func (j *judge) passageOf(t *tree, env map[string]string, sender int, carries func(map[string]string) bool) passage {
	found := direct
	if pid := hostNamedIn(env); pid != 0 {
		found = j.passageThrough(pid, t, env, sender, carries)
	}
	for _, host := range j.terminalHosts() {
		if hostEnv := host.root().Env; host != t && host.root().Compare(t.root().ID) < 0 && carries(hostEnv) {
			if !sameTerminal(env, hostEnv) {
				return typed
			}
			// A host that leaves no variable of its own cannot be ruled out.
			if !slices.ContainsFunc(host.members, func(p *proc.Process) bool { return p.Knows(proc.Environment) && !sameTerminal(p.Env, hostEnv) }) {
				found = max(found, perhapsTyped)
			}
		}
	}
	return found
}

// passageThrough traces a marker past the host that the tree's variables name, which may have ended.
func (j *judge) passageThrough(pid int, t *tree, env map[string]string, sender int, carries func(map[string]string) bool) passage {
	host := j.Snapshot.ByPID(pid)
	if host != nil && host.Compare(t.root().ID) > 0 {
		host = nil // a newer process has its PID
	}
	if host != nil && host.Knows(proc.Environment) && !host.EnvHidden {
		if carries(host.Env) && !sameTerminal(env, host.Env) {
			return typed
		}
		return direct
	}
	// screen hides its variables, so the order in which the three began has to tell.
	agent, job := j.Snapshot.ByPID(sender), t.root().PID
	switch {
	case sender == 0:
		return perhapsTyped
	case host != nil && agent != nil && agent.Compare(t.root().ID) < 0:
		if agent.Compare(host.ID) < 0 {
			return typed
		}
		return direct
	// PIDs are given out in a circle.
	case sender < pid && pid < job, pid < job && job < sender, job < sender && sender < pid:
		return typed
	default:
		return direct
	}
}

// hostNamedIn returns the PID of the multiplexer or terminal that variables name, or 0.
func hostNamedIn(env map[string]string) (pid int) {
	if env["TMUX"] == "" && env["STY"] == "" {
		return 0
	}
	if fields := strings.Split(env["TMUX"], ","); len(fields) >= 3 {
		pid, _ = strconv.Atoi(fields[len(fields)-2])
	}
	screen, _, _ := strings.Cut(env["STY"], ".")
	// Where one runs inside the other, the inner one is the newer.
	if other, _ := strconv.Atoi(screen); other > pid {
		pid = other
	}
	return pid
}

// wasAdoptedFromHost reports whether p, one of all, is an orphan that a guard has taken in, and comes from a multiplexer
// or editor other than the guard's own.
func (j *judge) wasAdoptedFromHost(p *proc.Process, all *tree) bool {
	guard := j.Snapshot.ByPID(j.Snapshot.Self)
	if guard == nil || all.has(j.Snapshot.ParentOf(p)) {
		return false
	}
	j.need(proc.Command|proc.Environment, p, guard)
	j.fetch()
	return IsGuard(guard) && slices.ContainsFunc(catalog.HostVariables, func(name string) bool { return p.Env[name] != "" && p.Env[name] != guard.Env[name] })
}

func sameTerminal(a, b map[string]string) bool {
	return !slices.ContainsFunc(catalog.TerminalVariables, func(name string) bool { return a[name] != b[name] })
}

// terminalHosts are the detached multiplexers and apps that carry a marker, and in which a person may be typing.
func (j *judge) terminalHosts() []*tree {
	if j.hosts != nil {
		return j.hosts
	}
	j.hosts = []*tree{}
	for _, t := range j.forest {
		root := t.root()
		if !t.detached || !IsHost(root) || root.Env[proc.GuardVariable] == "" && j.Catalog.Marks(root.Env) == nil {
			continue
		}
		shell := t.find(func(p *proc.Process) bool { return p != root && p.LeadsSession() && p.TTY != 0 })
		if shell != nil {
			j.need(proc.Environment, shell)
		}
		isEditor := root.Program.Kind == catalog.App && !root.Program.BareShell && !strings.Contains(root.Name, "crashpad")
		if shell != nil || isEditor && root.Env[proc.GuardVariable] != "" {
			j.hosts = append(j.hosts, t)
		}
	}
	j.fetch()
	return j.hosts
}
