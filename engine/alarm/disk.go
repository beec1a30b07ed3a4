package alarm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

const (
	largeOutput = 1 << 30
	// MuchTaskOutput is the most that an ended run may leave without an alarm.
	MuchTaskOutput = 100 << 20
)

// TaskOutput is the files in which an agent kept the output of one run's commands.
type TaskOutput struct {
	Agent, Run string
	// Project is the agent's own name for the folder that it worked in.
	Project string
	Folder  string
	Inodes  []uint64
	Size    uint64
	// Modified is when the newest file was last written, and Changed when one last came or went.
	Modified, Changed time.Time
}

func (k *check) outputs() {
	followed := map[uint64]bool{} // an agent's servers may all have its stderr
	for _, f := range k.ofAgents() {
		var jobs []*job.Job
		for _, p := range f.Members {
			for _, file := range k.Outputs(p) {
				if file.Size <= largeOutput || followed[file.Inode] {
					continue
				}
				if j := k.Jobs().Of(p); isAgents(j) && k.isWanted(Disk, j) && !slices.Contains(jobs, j) {
					followed[file.Inode], jobs = true, append(jobs, j)
					k.followOutput(j, file)
				}
			}
		}
	}
}

func (k *check) followOutput(j *job.Job, file proc.Descriptor) {
	if mark, growing := k.follow(keyOf(Disk, j), uint64(file.Size), 1); growing {
		k.raise(Disk, j, j.Finding.Main, nameOf(j)+" is filling the disk", fmt.Sprintf(
			"%s has written %s of output, and adds %s. The file is %s.", subjectOf(j), words.Bytes(uint64(file.Size)), rateOf(mark), mask.Text(file.Path)))
	}
}

func (k *check) leftOutput() {
	for _, output := range k.TaskOutput {
		key := Key{Kind: Disk, Folder: output.Folder}
		if output.Size <= MuchTaskOutput || slices.Contains(k.Silenced, key) || !k.HasEnded(output) {
			continue
		}
		title := agents.Title(output.Agent)
		k.Raised = append(k.Raised, Alarm{Key: key, Title: title + " has left large output behind", Message: words.Clean(fmt.Sprintf(
			"A run of %s that has ended left %s of its commands' output in %s.", title, words.Bytes(output.Size), output.Folder))})
	}
}

// HasEnded reports whether no living agent can own the output, and none of an agent's jobs still writes to it.
func (c Case) HasEnded(output TaskOutput) bool {
	for i := range c.Findings {
		for _, p := range c.Findings[i].Members {
			writesTo := func(file proc.Descriptor) bool { return slices.Contains(output.Inodes, file.Inode) }
			if p.IsAgent() && p.Program.Agent == output.Agent && c.mayOwn(p, output) || slices.ContainsFunc(c.Outputs(p), writesTo) {
				return false
			}
		}
	}
	return true
}

// mayOwn goes by more than the agent's record. After its conversation is cleared it has a new run, and keeps the old folder.
func (c Case) mayOwn(agent *proc.Process, output TaskOutput) bool {
	c.Read(c.Snapshot, proc.OwnRecord|proc.Folder, []*proc.Process{agent})
	if agent.Record != nil && slices.Contains(agent.Record.Runs, output.Run) {
		return true
	}
	sameProject := !agent.Knows(proc.Folder) || strings.HasPrefix(agents.Of(output.Agent).ProjectName(agent.Cwd), output.Project)
	return sameProject && agent.Started.Before(output.Modified)
}
