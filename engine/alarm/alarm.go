// Package alarm finds what could freeze the machine: a job that eats its memory, its processes, its terminals or its
// disk. It is pure: all that it learns of the machine comes through Case.
package alarm

import (
	"slices"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Kind is what is running out. The values are public: they appear in JSON output.
type Kind string

// The kinds of alarm.
const (
	Memory    Kind = "memory"
	Processes Kind = "processes"
	Terminals Kind = "terminals"
	Disk      Kind = "disk"
)

// Key names an alarm from one look to the next.
type Key struct {
	Kind Kind `json:"kind"`
	// Job is the root of the job that it names. An alarm about task output has the Folder instead.
	Job    proc.ID `json:"job,omitzero"`
	Folder string  `json:"folder,omitzero"`
}

// Alarm is one thing that the user should see now.
type Alarm struct {
	Key
	// Title is a few words with no figure in them, and Message whole sentences that stand alone.
	Title, Message string
	// Holder is the job that it names, and PID that of the member that holds the most. Task output has neither,
	// nor do terminals whose holder is not known.
	Holder *job.Job
	PID    int
	// Stoppable says that a button may stop the job.
	Stoppable bool
	// Runaway says that stop_runaways covers the job, and that it has just been seen to go on growing.
	Runaway bool
}

// Case is all that alarms rest on.
type Case struct {
	// System is a value of GOOS.
	System   string
	Snapshot *proc.Snapshot
	Findings []verdict.Finding
	// Jobs is called only if something is amiss, since an inventory costs far more than the rest.
	Jobs func() *job.Inventory
	// AsStopped returns the trees that a stop of a job's members would cover, and what a protection would leave out.
	AsStopped func(*job.Job) (covered, spared []verdict.Finding)
	// Footprint is the memory that processes hold for their data. With shared set it counts no page twice, and costs more.
	Footprint func(processes []*proc.Process, shared bool) uint64
	// Outputs returns the regular files that are a process's stdout or stderr.
	Outputs func(*proc.Process) []proc.Descriptor
	// Read fills in details of the snapshot.
	Read func(*proc.Snapshot, proc.Fact, []*proc.Process)

	RAM                  proc.RAM
	Processes, Terminals proc.Quota
	TaskOutput           []TaskOutput
	Limit                Limit
	// Marks are those of the last look, and Silenced the alarms that the user has answered with Keep.
	Marks    []Mark
	Silenced []Key
}

// Status is the outcome of one look.
type Status struct {
	Raised []Alarm
	// Unsure says that something large has been seen only once, so that it is not known whether it grows.
	Unsure bool
	// Again is how soon another look is wanted, to confirm or clear an alarm, or zero.
	Again time.Duration
	// Pace says when a change in the machine's memory calls for a look.
	Pace Pace
}

// check is one look under way.
type check struct {
	Case
	Status
	marks []Mark
}

// Check returns the alarms of a case, and the marks for the next.
func Check(c Case) (Status, []Mark) {
	k := &check{Case: c}
	k.memory()
	k.zombies()
	k.processes()
	k.terminals()
	k.outputs()
	k.leftOutput()
	return k.Status, k.marks
}

func keyOf(kind Kind, j *job.Job) Key { return Key{Kind: kind, Job: j.Root().ID} }

// isWanted reports whether the user wants to hear of a job.
func (k *check) isWanted(kind Kind, j *job.Job) bool {
	return !j.Kept && k.Jobs().Covers(j) && !slices.Contains(k.Silenced, keyOf(kind, j))
}

// raise adds an alarm about a job, unless it has one of that kind or the user has kept it.
func (k *check) raise(kind Kind, j *job.Job, member *proc.Process, title, message string) {
	key := keyOf(kind, j)
	if k.isWanted(kind, j) && !slices.ContainsFunc(k.Raised, func(a Alarm) bool { return a.Key == key }) {
		k.Raised = append(k.Raised, Alarm{
			Key: key, Title: title, Message: words.Clean(message), Holder: j, PID: member.PID, Stoppable: k.IsStoppable(j),
		})
	}
}

func (k *check) lookAgain(after time.Duration) {
	if k.Again == 0 || after < k.Again {
		k.Again = after
	}
}

// ofAgents returns the findings that are an agent with its work, or that came from one.
func (k *check) ofAgents() (findings []*verdict.Finding) {
	for i := range k.Findings {
		if f := &k.Findings[i]; f.Agent != "" && !f.Clientless {
			findings = append(findings, f)
		}
	}
	return findings
}

func isAgents(j *job.Job) bool {
	return j.Owner.Kind == job.ByAgent || j.Owner.Kind == job.ByEndedAgent
}

func nameOf(j *job.Job) string {
	if j.Kind == job.Agent {
		return agents.Title(j.Root().Program.Agent)
	}
	return words.Clean(words.Clip(j.Name, 40))
}

// subjectOf begins a sentence: "tsc, which Claude Code started in shop,".
func subjectOf(j *job.Job) string {
	place := ""
	if j.Place.Label != "" {
		place = " in " + words.Clip(j.Place.Label, 60)
	}
	switch {
	case j.Kind == job.Agent:
		return nameOf(j) + place
	case isAgents(j):
		return nameOf(j) + ", which " + agents.Title(j.Owner.Agent) + " started" + place + ","
	default:
		return nameOf(j)
	}
}
