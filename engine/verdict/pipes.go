package verdict

import (
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// pipelineStart is the longest that a shell takes between starting two commands of one pipeline.
const pipelineStart = time.Second

// groupPipelines gives one group to the detached trees that may be one pipeline. They share a process group, unless one
// left it as it started, as `setsid` and `timeout` do. That one was born just before or after another.
func (j *judge) groupPipelines() {
	merged := map[int]int{}
	groupOf := func(p *proc.Process) int {
		group := p.Group
		for merged[group] != 0 {
			group = merged[group]
		}
		return group
	}
	detached := slices.DeleteFunc(slices.Clone(j.forest), func(t *tree) bool { return !t.detached })
	for i := 1; i < len(detached); i++ {
		older, newer := detached[i-1].root(), detached[i].root()
		oneLeft := (older.Group == older.PID) != (newer.Group == newer.PID)
		if oneLeft && newer.Started.Sub(older.Started) < pipelineStart && groupOf(older) != groupOf(newer) {
			merged[groupOf(newer)] = groupOf(older)
		}
	}
	for _, t := range detached {
		t.group = groupOf(t.root())
	}
}

// joinPipelines makes one tree of the detached members of a pipeline. They share a group, and pipes on stdio.
func (j *judge) joinPipelines(suspects []*tree) []*tree {
	groups := make(map[int][]*tree, len(suspects))
	for _, t := range suspects {
		groups[t.group] = nil
	}
	for _, t := range j.forest {
		if trees, wanted := groups[t.group]; wanted && t.detached {
			groups[t.group] = append(trees, t)
		}
	}
	for _, trees := range groups {
		for _, t := range trees {
			if len(trees) > 1 {
				j.need(proc.Descriptors, t.root())
			}
		}
	}
	j.fetch()
	for _, trees := range groups {
		joinByPipes(trees)
	}
	j.forest = slices.DeleteFunc(j.forest, func(t *tree) bool { return t.members == nil })
	return slices.DeleteFunc(slices.Clone(j.forest), func(t *tree) bool { return !t.suspect })
}

// joinByPipes moves each of trees, which are oldest first, into the oldest that it is piped to.
func joinByPipes(trees []*tree) {
	holders := map[uint64][]*tree{}
	for _, t := range trees {
		for _, file := range stdio(t.root()) {
			if file.Kind == proc.Pipe && file.Handle != 0 {
				holders[file.Handle] = append(holders[file.Handle], t)
			}
		}
	}
	for _, t := range trees {
		for i := 0; i < len(t.tops); i++ {
			for _, file := range stdio(t.tops[i]) {
				for _, other := range holders[file.Peer] {
					if file.Kind == proc.Pipe && other != t && other.members != nil {
						t.absorb(other)
					}
				}
			}
		}
	}
}

func (t *tree) absorb(other *tree) {
	t.members, t.tops = append(t.members, other.members...), append(t.tops, other.tops...)
	t.hostsOnly = false
	t.suspect = t.suspect || other.suspect
	if !t.origin.known() {
		t.origin = other.origin
	}
	other.members, other.tops = nil, nil
}

func stdio(p *proc.Process) [3]proc.Descriptor {
	return [3]proc.Descriptor{p.File(0), p.File(1), p.File(2)}
}

// pipedJob returns a detached job outside the tree whose stdio leads into it, or nil. That is what `job &` becomes in a
// command whose output the tree collects, and it would die of its next write if the tree were stopped.
func (j *judge) pipedJob(t *tree) *proc.Process {
	for _, p := range t.members {
		for _, file := range p.Files {
			far := end{kind: file.Kind, handle: file.Peer}
			knownToHaveNoJob := j.pipedJobs != nil && j.pipedJobs[far] == nil
			if !mayLeadToJob(file) || knownToHaveNoJob || t.keepsToItself(far) {
				continue
			}
			// An older process is no job of this one, which has only inherited the pipe from the parent that they share.
			if job := j.jobsByPipe()[far]; job != nil && !t.has(job) && p.Compare(job.ID) < 0 {
				return job
			}
		}
	}
	return nil
}

func mayLeadToJob(file proc.Descriptor) bool {
	unnamed := file.Path == "" && file.PeerPath == ""
	return file.FD > 2 && file.IsChannel() && unnamed && file.Peer != 0 && (file.Link == proc.Connected || file.Link == proc.LinkUnknown)
}

// keepsToItself spares the search for the pipes that a runtime wakes itself with, and those of the tree's browser. The stdio
// of any other child, such as a shell, may have been passed on to a job.
func (t *tree) keepsToItself(far end) bool {
	if t.channels == nil {
		t.channels = map[end]bool{}
		ofBrowser := t.browserParts()
		for _, p := range t.members {
			for _, held := range p.Files {
				if held.IsChannel() && (held.FD > 2 || ofBrowser[p.PID]) {
					t.channels[end{kind: held.Kind, handle: held.Handle}] = true
				}
			}
		}
	}
	return t.channels[far]
}

// jobsByPipe lists the detached jobs by the pipes and sockets on their stdio. A job is younger than the tree that started it.
func (j *judge) jobsByPipe() map[end]*proc.Process {
	if j.pipedJobs != nil {
		return j.pipedJobs
	}
	var jobs []*tree
	afterSuspect := false
	for _, t := range j.forest {
		// Helpers, such as a browser's crash handler, are of no use without the program that they write to.
		main := t.main().Program
		isHelper := main.Channel || main.Kind == catalog.Worker && !main.MayBeJob || ofKind(catalog.App, catalog.Init, catalog.BrowserHelper)(t.root())
		if afterSuspect && t.detached && !isHelper {
			jobs = append(jobs, t)
			j.needChannels(t.tops)
		}
		afterSuspect = afterSuspect || t.suspect
	}
	j.fetch()
	for _, t := range jobs {
		j.needChannels(t.mayHoldFirstStdio())
	}
	j.fetch()
	j.pipedJobs = map[end]*proc.Process{}
	for _, t := range jobs {
		for _, p := range t.mayHoldFirstStdio() {
			for _, file := range channelsOf(p) {
				j.pipedJobs[end{kind: file.Kind, handle: file.Handle}] = t.root()
			}
		}
	}
	return j.pipedJobs
}

func (j *judge) needChannels(processes []*proc.Process) {
	for _, p := range processes {
		if !p.Knows(proc.Descriptors) {
			j.need(proc.Stdio, p)
		}
	}
}

func channelsOf(p *proc.Process) []proc.Descriptor {
	if !p.Knows(proc.Descriptors) {
		return p.Channels
	}
	files := stdio(p)
	return slices.DeleteFunc(files[:], func(file proc.Descriptor) bool { return !file.IsChannel() })
}

// mayHoldFirstStdio returns the members that may still have the stdio that the job began with. After `exec > >(tee log)`
// only a child has it. The members of what shows no sign of that, such as a desktop app, are too many to read.
func (t *tree) mayHoldFirstStdio() []*proc.Process {
	writesToPipe := func(file proc.Descriptor) bool { return file.Kind == proc.Pipe && file.Writes }
	if t.suspect || slices.ContainsFunc(channelsOf(t.root()), writesToPipe) {
		return t.members
	}
	return t.tops
}

func isNamedPipe(_ *proc.Process, file proc.Descriptor) bool {
	return file.Kind == proc.Pipe && file.Path != ""
}
