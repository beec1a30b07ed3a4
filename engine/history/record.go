// Package history writes down what a tree was before it is stopped, and how it ended.
package history

import (
	"maps"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/typed"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// These keep one hostile tree from crowding out the rest of history.
const (
	maxDetailed = 100 // members of a tree; the others are recorded by name and size alone
	maxPhrase   = 500 // characters of any text but a command line, which mask clips
)

// Record describes a finding, with its secrets masked.
func Record(f *verdict.Finding, at proc.Moment, decidedBy string) report.Record {
	r := report.Record{
		Time:       at.Now,
		Boot:       at.Boot,
		DecidedBy:  decidedBy,
		Name:       phrase(f.Name),
		Kind:       string(f.Kind),
		Agent:      f.Agent,
		Project:    phrase(f.Project),
		Basis:      string(f.Basis),
		Reason:     phrase(f.Reason),
		Evidence:   make([]string, len(f.Evidence)),
		Ports:      append([]int{}, f.Ports...),
		Memory:     f.Memory,
		CPUPercent: f.CPUPercent,
		Processes:  make([]report.Process, len(f.Members)),
		Containers: report.ContainersOf(f),
		Removed:    []string{},
		Dumps:      []string{},
		DumpNotes:  []string{},
	}
	command := typed.Of(f.Members)
	r.Command, r.Folder, r.Fidelity, r.ServesStdio = command.Line, phrase(command.Folder), command.Fidelity, servesStdio(f)
	if f.Clientless {
		r.Command, r.Folder, r.Fidelity = "", "", typed.Incomplete // only a masked line of its client was kept
	}
	for i, sentence := range f.Evidence {
		r.Evidence[i] = phrase(sentence)
	}
	for i, p := range f.Members {
		r.Processes[i] = member(p, i < maxDetailed)
	}
	return r
}

func servesStdio(f *verdict.Finding) bool {
	if len(f.Members) == 0 {
		return false
	}
	onChannels := f.Root().File(0).IsChannel() && f.Root().File(1).IsChannel()
	return onChannels && f.Root().Program.ToolShellOf == "" || f.Main != nil && f.Main.Program.Channel
}

func member(p *proc.Process, detailed bool) report.Process {
	m := blank(p.ID)
	m.Parent, m.Command, m.Started = p.Parent, phrase(p.Name), p.Started
	m.Memory, m.CPUSeconds = p.Memory, p.CPU.Seconds()
	if !detailed {
		return m
	}
	if len(p.Args) > 0 {
		m.Command = mask.Line(p.Args)
	}
	m.Folder, m.Connections = phrase(p.Cwd), connections(p.Files)
	for name, value := range p.Env {
		// The name goes along, because it may be what shows the value to be a secret.
		m.Markers[name] = strings.TrimPrefix(phrase(name+"="+value), name+"=")
	}
	return m
}

// blank has empty lists, which JSON shows as such and not as null.
func blank(id proc.ID) report.Process {
	return report.Process{ID: id, Markers: map[string]string{}, Connections: []string{}}
}

// phrase masks before it clips: half a secret may no longer look like one.
func phrase(text string) string { return words.Clip(mask.Text(text), maxPhrase) }

// Complete adds how each process ended, including those that joined the tree while it was being stopped.
func Complete(r *report.Record, o stop.Outcome) {
	survived := make(map[proc.ID]bool, len(o.Ended)+len(o.Survivors))
	for id := range o.Ended {
		survived[id] = false
	}
	for _, id := range o.Survivors {
		survived[id] = true
	}
	latecomers := maps.Clone(survived)
	for _, p := range r.Processes {
		delete(latecomers, p.ID)
	}
	for _, id := range slices.SortedFunc(maps.Keys(latecomers), proc.ID.Compare) {
		r.Processes = append(r.Processes, blank(id))
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		p.EndedBy, p.Survived = signalName(o.Ended[p.ID]), survived[p.ID]
	}
	r.Finished = true
}

func signalName(signal syscall.Signal) string {
	return strings.TrimPrefix(unix.SignalName(signal), "SIG")
}
