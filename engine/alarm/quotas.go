package alarm

import (
	"fmt"
	"slices"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

const (
	// nearlyAll is the share of a limit past which the user is told.
	nearlyAll   = 0.8
	manyZombies = 200
)

func (k *check) zombies() {
	total := 0
	for _, count := range k.Snapshot.Zombies {
		total += count
	}
	if total < manyZombies {
		return
	}
	zombiesOf := func(p *proc.Process) int { return k.Snapshot.Zombies[p.PID] }
	parents := slices.DeleteFunc(slices.Clone(k.Snapshot.Processes), func(p *proc.Process) bool { return zombiesOf(p) == 0 })
	for _, j := range k.Jobs().OfEach(parents) {
		if count := sum(j.Members, zombiesOf); count >= manyZombies && (isAgents(j) || k.hostsAgent(j)) {
			worst := slices.MaxFunc(j.Members, func(a, b *proc.Process) int { return zombiesOf(a) - zombiesOf(b) })
			k.raise(Processes, j, worst, nameOf(j)+" is piling up ended processes", fmt.Sprintf(
				"%s holds %d zombies: processes that have ended, and count against your limit until it collects them or exits.", subjectOf(j), count))
		}
	}
}

func (k *check) hostsAgent(j *job.Job) bool {
	return slices.ContainsFunc(k.Snapshot.Tree(j.Root(), nil), (*proc.Process).IsAgent)
}

func (k *check) processes() {
	if k.Processes.Share() > nearlyAll {
		k.blame(Processes, k.Processes, func(p *proc.Process) int { return p.Tasks() + k.Snapshot.Zombies[p.PID] })
	}
}

func (k *check) terminals() {
	if k.Terminals.Share() <= nearlyAll {
		return
	}
	own := k.Snapshot.Own()
	k.Read(k.Snapshot, proc.Command, own)
	asked := slices.DeleteFunc(slices.Clone(own), func(p *proc.Process) bool { return !MayAsk(k.System, p) })
	k.Read(k.Snapshot, proc.Descriptors, asked)
	if len(asked) == len(own) || sum(own, k.terminalsOf) >= k.Terminals.Used/2 {
		k.blame(Terminals, k.Terminals, k.terminalsOf)
		return
	}
	// To name the largest of the few that are known would offer to stop a job that is not to blame.
	key := Key{Kind: Terminals}
	if !slices.Contains(k.Silenced, key) {
		k.Raised = append(k.Raised, Alarm{
			Key: key, Title: runningOut(Terminals),
			Message: inUse(Terminals, k.Terminals) + " An app probably holds most of them: `lsof /dev/ptmx` shows which.",
		})
	}
}

// MayAsk reports whether a process, whose Command has been read, may be asked what it has open. On a Mac, to ask an app
// can raise a consent prompt. system is a value of GOOS.
func MayAsk(system string, p *proc.Process) bool {
	return system != "darwin" || p.IsAgent() || !p.IsMacApp()
}

// terminalsOf leaves out those that p has only inherited: a child often holds every one that its parent has leaked.
func (k *check) terminalsOf(p *proc.Process) int {
	parent := k.Snapshot.ParentOf(p)
	switch {
	case !MayAsk(k.System, p):
		return k.terminalsBelow(p)
	case parent == nil || !k.Snapshot.Owns(parent):
		return mastersOf(p)
	case !MayAsk(k.System, parent):
		return 0 // they may all be the parent's
	default:
		return max(mastersOf(p)-mastersOf(parent), 0)
	}
}

// terminalsBelow counts the terminals that p has opened for its children, which shows without asking p.
func (k *check) terminalsBelow(p *proc.Process) int {
	opened := map[proc.Device]bool{}
	for _, child := range k.Snapshot.Children(p) {
		if child.TTY != 0 && child.TTY != p.TTY {
			opened[child.TTY] = true
		}
	}
	return len(opened)
}

func mastersOf(p *proc.Process) (count int) {
	for _, file := range p.Files {
		if file.Master {
			count++
		}
	}
	return count
}

// blame raises an alarm that names the holder of what is running out. From the user's heaviest tree it goes down for as
// long as one branch holds more than half. So it names the command that forks and not its agent, but the agent that has
// hundreds of servers and not one of those.
func (k *check) blame(kind Kind, quota proc.Quota, weigh func(*proc.Process) int) {
	own, below := k.Snapshot.Own(), map[*proc.Process]int{}
	var tops []*proc.Process
	for _, p := range slices.Backward(own) { // children are newer than their parents
		below[p] += weigh(p)
		if parent := k.Snapshot.ParentOf(p); parent != nil && k.Snapshot.Owns(parent) {
			below[parent] += below[p]
		} else {
			tops = append(tops, p)
		}
	}
	heaviest := func(among []*proc.Process) (found *proc.Process) {
		for _, p := range among {
			if below[p] > below[found] {
				found = p
			}
		}
		return found
	}
	holder := heaviest(tops)
	if holder == nil {
		return // it is all in other users' hands
	}
	for child := holder; below[child] > below[holder]/2; child = heaviest(k.Snapshot.Children(child)) {
		holder = child
	}
	j := k.Jobs().Of(holder)
	k.raise(kind, j, holder, runningOut(kind), fmt.Sprintf("%s %s holds %d of them.", inUse(kind, quota), subjectOf(j), below[j.Root()]))
}

func runningOut(kind Kind) string { return "You are running out of " + string(kind) }

func inUse(kind Kind, quota proc.Quota) string {
	return fmt.Sprintf("%d of the %d %s that you may have are in use.", quota.Used, quota.Limit, kind)
}

func sum(processes []*proc.Process, of func(*proc.Process) int) (total int) {
	for _, p := range processes {
		total += of(p)
	}
	return total
}
