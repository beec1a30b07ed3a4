package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/alarm"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

const (
	// listingLasts is the number of sweeps for which a listing of task output, or of who writes to no file, is trusted.
	listingLasts = 8
	// outputSettles is the age by which a process has redirected its output, if it is going to.
	outputSettles = 5 * time.Second
)

// gauges are the readings that only alarms need.
type gauges interface {
	RAM() proc.RAM
	Footprint(processes []*proc.Process, shared bool) uint64
	Outputs(*proc.Process) []proc.Descriptor
	Quotas(snapshot *proc.Snapshot, agents []*proc.Process) (processes, terminals proc.Quota)
	LargeTaskOutput(uid int) []alarm.TaskOutput
}

func (*systemScanner) LargeTaskOutput(uid int) []alarm.TaskOutput { return tidy.LargeTaskOutput(uid) }

// alarmNotes are stored, so that `reap` and the app agree on what has grown. They change only while something that is
// past a limit grows.
type alarmNotes struct {
	Boot     string       `json:"boot"`
	Marks    []alarm.Mark `json:"marks"`
	Silenced []alarm.Key  `json:"silenced"`
}

func (n *alarmNotes) forgetUnless(boot string) {
	if n.Boot != boot {
		*n = alarmNotes{Boot: boot}
	}
}

// alarmMemory is what the engine keeps from one check to the next.
type alarmMemory struct {
	marks []alarm.Mark
	// unsaved says that the store lacks the marks, as when the runaway has filled the disk.
	unsaved bool

	listedAt   time.Duration
	agents     []proc.ID // those that ran at the listing
	taskOutput []alarm.TaskOutput
	noOutput   map[proc.ID]bool
}

// FindAlarms fills in a report's Alarms, and notes the sizes that it has seen. A sweep does so itself.
func (e *Engine) FindAlarms(r *report.Report) {
	notes, err := e.store.alarms.Get()
	notes.forgetUnless(r.Snapshot.Boot)
	m := &e.alarms
	if err == nil && !m.unsaved {
		m.marks = notes.Marks
	}
	c := e.alarmCase(r)
	c.Marks, c.Silenced = m.marks, notes.Silenced
	r.Alarms, m.marks = alarm.Check(c)
	m.unsaved = err != nil || !slices.Equal(m.marks, notes.Marks) &&
		e.store.alarms.Update(func(n *alarmNotes) error { n.forgetUnless(r.Snapshot.Boot); n.Marks = m.marks; return nil }) != nil
}

// SampleAlarms is FindAlarms for a program that looks only once. If something large is new to it, it watches that for a second.
func (e *Engine) SampleAlarms(r *report.Report) {
	e.FindAlarms(r)
	if !r.Alarms.Unsure {
		return
	}
	e.clock.Sleep(alarm.Sample)
	if later, err := e.Preview(); err == nil {
		e.FindAlarms(later)
		r.Alarms = later.Alarms
	}
}

func (e *Engine) alarmCase(r *report.Report) alarm.Case {
	var running []*proc.Process
	for i := range r.Findings {
		for _, p := range r.Findings[i].Members {
			if p.IsAgent() {
				running = append(running, p)
			}
		}
	}
	e.listOutput(r, proc.IDs(running))
	c := alarm.Case{
		System: runtime.GOOS, Snapshot: r.Snapshot, Findings: r.Findings, Jobs: func() *job.Inventory { return e.Inventory(r) },
		AsStopped: func(j *job.Job) (covered, spared []verdict.Finding) {
			picked := e.judge(r.Snapshot, question{intent: verdict.Intent{Purpose: verdict.StopRunaway, Targets: proc.IDs(j.Members)}}, e.load())
			return picked.ToStop, slices.Concat(picked.Left, picked.Spared)
		},
		Footprint: e.scanner.Footprint, Read: e.scanner.ReadAll,
		Outputs: func(p *proc.Process) []proc.Descriptor { return e.outputsOf(p, r.Snapshot.Now) },
		RAM:     e.scanner.RAM(), Limit: r.Settings.RunawayMemory, TaskOutput: e.alarms.taskOutput,
	}
	c.Processes, c.Terminals = e.scanner.Quotas(r.Snapshot, running)
	return c
}

// listOutput looks through the temporary folders now and then, when an agent has ended, and when what it found has changed.
func (e *Engine) listOutput(r *report.Report, running []proc.ID) {
	m := &e.alarms
	old := m.listedAt == 0 || r.Snapshot.Awake-m.listedAt > listingLasts*r.Settings.Interval
	anyEnded := slices.ContainsFunc(m.agents, func(id proc.ID) bool { return r.Snapshot.Find(id) == nil })
	m.agents = running
	if old {
		m.listedAt, m.noOutput = r.Snapshot.Awake, map[proc.ID]bool{}
	}
	if old || anyEnded || slices.ContainsFunc(m.taskOutput, tidy.HasChanged) {
		m.taskOutput = slices.DeleteFunc(e.scanner.LargeTaskOutput(r.Snapshot.UID), e.isOutsideProjects)
	}
}

func (e *Engine) isOutsideProjects(output alarm.TaskOutput) bool {
	return slices.ContainsFunc(e.projects, func(project string) bool {
		return !strings.HasPrefix(output.Project+"-", agents.Of(output.Agent).ProjectName(project+"/"))
	})
}

// outputsOf does not ask again and again about the many processes that write to a pipe or a terminal. It never asks
// about a Mac's apps, which could raise a consent prompt.
func (e *Engine) outputsOf(p *proc.Process, now time.Time) (files []proc.Descriptor) {
	if p.Knows(proc.Descriptors) {
		for fd := 1; fd <= 2; fd++ {
			if file := p.File(fd); file.Kind == proc.Regular {
				files = append(files, file)
			}
		}
		return files
	}
	if e.alarms.noOutput[p.ID] || !alarm.MayAsk(runtime.GOOS, p) {
		return nil
	}
	files = e.scanner.Outputs(p)
	if len(files) == 0 && now.Sub(p.Started) > outputSettles {
		e.alarms.noOutput[p.ID] = true
	}
	return files
}

// sweepAlarms gives a sweep its alarms, and stops the runaways among them if the user wants that. The caller has the lock.
func (e *Engine) sweepAlarms(swept judgement, stored state) error {
	e.FindAlarms(swept.Report)
	if !swept.StopsRunaway() {
		return nil
	}
	fresh, err := e.judgeAfresh(verdict.Intent{}, stored)
	if err != nil {
		return err
	}
	e.FindAlarms(fresh.Report)
	if !fresh.StopsRunaway() {
		return nil
	}
	runaways := slices.DeleteFunc(slices.Clone(fresh.Alarms.Raised), func(a alarm.Alarm) bool { return !a.Runaway })
	fresh.ToStop = nil
	for _, a := range runaways {
		fresh.ToStop = append(fresh.ToStop, e.pickAlarmed(fresh, stored, verdict.StopRunaway, a.Holder, a.Message)...)
	}
	err = e.stopCovered(fresh, report.ByStopRunaways, needsRecord)
	swept.Stopped = append(swept.Stopped, fresh.Stopped...)
	swept.Findings = slices.DeleteFunc(slices.Clone(swept.Findings), func(f verdict.Finding) bool { return !f.Clientless && !e.scanner.Alive(f.Root().ID) })
	swept.Alarms.Raised = slices.DeleteFunc(fresh.Alarms.Raised, func(a alarm.Alarm) bool { return a.Runaway && !e.scanner.Alive(a.Job) })
	return err
}

// pickAlarmed returns the trees that stop a job. reason goes into their records.
func (e *Engine) pickAlarmed(whole judgement, stored state, purpose verdict.Purpose, j *job.Job, reason string) []verdict.Finding {
	picked := e.judge(whole.Snapshot, question{intent: verdict.Intent{Purpose: purpose, Targets: j.Targets()}}, stored).ToStop
	for i := range picked {
		noteOverruled(&picked[i], j)
		picked[i].Reason = cmp.Or(reason, picked[i].Reason)
	}
	return picked
}

// alarmHandlers carry out the actions that are about an alarm.
var alarmHandlers = map[report.Kind]func(e *Engine, key alarm.Key, by string) (*report.Report, error){
	report.StopAlarmed:  (*Engine).stopAlarmed,
	report.Silence:      (*Engine).silence,
	report.RemoveOutput: (*Engine).removeOutput,
}

// stopAlarmed stops the job that an alarm named, with the members that it has now: a runaway may fork faster than a person
// clicks. Like an approval, it does without the lock and the store if it must.
func (e *Engine) stopAlarmed(key alarm.Key, by string) (*report.Report, error) {
	if unlock, err := e.store.Lock(); err == nil {
		defer unlock()
	}
	whole, stored, err := e.previewAfresh()
	if err != nil {
		return nil, err
	}
	root := whole.Snapshot.Find(key.Job)
	if root == nil {
		return whole.Report, report.ErrEnded
	}
	e.FindAlarms(whole.Report)
	inventory, reason := e.Inventory(whole.Report), ""
	j := inventory.Of(root)
	if j.Root() != root || !inventory.Covers(j) || !e.alarmCase(whole.Report).IsStoppable(j) {
		return whole.Report, fmt.Errorf("%s was not stopped, as it is no longer just one job of an agent; `reap why %d` says what it is", j.Name, root.PID)
	}
	if i := slices.IndexFunc(whole.Alarms.Raised, func(a alarm.Alarm) bool { return a.Key == key }); i >= 0 {
		reason = whole.Alarms.Raised[i].Message
	}
	whole.ToStop, whole.Left = e.pickAlarmed(whole, stored, verdict.Overrule, j, reason), nil
	return whole.Report, e.stopCovered(whole, by, evenUnrecorded)
}

// silence is Keep for an agent, an app or a file. To keep an agent as a job is kept would spare it from an emergency stop.
func (e *Engine) silence(key alarm.Key, _ string) (*report.Report, error) {
	r, err := e.Preview()
	if err != nil {
		return nil, err
	}
	return r, e.store.alarms.Update(func(n *alarmNotes) error {
		n.forgetUnless(r.Snapshot.Boot)
		hasEnded := func(k alarm.Key) bool { return k.Job != proc.ID{} && r.Find(k.Job) == nil }
		n.Silenced = append(slices.DeleteFunc(n.Silenced, hasEnded), key)
		return nil
	})
}

func (e *Engine) removeOutput(key alarm.Key, _ string) (*report.Report, error) {
	fresh, _, err := e.previewAfresh()
	if err != nil {
		return nil, err
	}
	tidy.ReadUsers(fresh.Snapshot, e.scanner.ReadAll)
	e.alarms.listedAt = 0
	c := e.alarmCase(fresh.Report)
	switch i := slices.IndexFunc(c.TaskOutput, func(output alarm.TaskOutput) bool { return output.Folder == key.Folder }); {
	case i < 0:
		err = fmt.Errorf("nothing was removed, as no alarm is about task output in %s", key.Folder)
	case !c.HasEnded(c.TaskOutput[i]):
		err = errors.New("nothing was removed, as that output is in use again")
	default:
		fresh.Removed, err = tidy.RemoveTaskOutput(key.Folder, fresh.Snapshot)
	}
	return fresh.Report, err
}
