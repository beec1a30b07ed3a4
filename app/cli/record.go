package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// record prints the history of one stopped tree. Verbose adds the evidence and each process.
func (p *page) record(r report.Record, verbose bool) {
	p.Line(term.Bold, recordTitle(r))
	p.recordField("When", term.Plain, r.Time.Local().Format("Monday 2 January 2006, 15:04:05"))
	p.recordField("Command", term.Plain, strings.Split(r.Command, "\n")...)
	p.recordField("Why", term.Plain, r.Reason)
	p.recordField("Decided by", term.Plain, r.DecidedBy)
	p.recordField("Agent", term.Plain, agents.Title(r.Agent))
	p.recordField("Project", term.Plain, withTilde(r.Project))
	p.recordField("Size", term.Plain, view.Join(words.Count(len(r.Processes), "process"), words.Bytes(r.Memory), view.Percent(r.CPUPercent)+" CPU"))
	if trouble := recordTrouble(r); trouble != "" {
		p.recordField("Outcome", term.Yellow, trouble)
	} else {
		p.recordField("Outcome", term.Plain, recordEndings(r))
	}
	if r.Finished {
		p.recordField("Containers", term.Plain, view.Containers(r))
	}
	p.recordField("Cleaned up", term.Plain, r.Removed...)
	dumps := make([]string, len(r.Dumps))
	for i, path := range r.Dumps {
		dumps[i] = withTilde(path)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			dumps[i] += " (since removed)"
		}
	}
	p.recordField("Dumps", term.Plain, slices.Concat(dumps, r.DumpNotes)...)
	if verbose {
		p.recordField("Evidence", term.Plain, r.Evidence...)
		p.recordTree(r)
	}
}

// recordField prints a label beside the first of its lines, and nothing if all are empty.
func (p *page) recordField(label string, s term.Style, lines ...string) {
	for _, line := range lines {
		if line != "" {
			body := strings.TrimLeft(line, " │")
			p.Hang("  "+p.Paint(term.Dim, fmt.Sprintf("%-10s", label))+"  "+p.Paint(s, line[:len(line)-len(body)]), s, body)
			label = ""
		}
	}
}

// recordTree prints each process below its parent.
func (p *page) recordTree(r report.Record) {
	const deepest = 8
	members, byPID := make([]*proc.Process, len(r.Processes)), map[int]report.Process{}
	for i, member := range r.Processes {
		members[i], byPID[member.PID] = &proc.Process{ID: member.ID, Parent: member.Parent}, member
	}
	label := "Processes"
	for _, b := range view.Tree(members) {
		member, parent, indent := byPID[b.Process.PID], report.Process{Folder: r.Project}, strings.Repeat("  ", min(b.Depth, deepest))
		if b.Depth > 0 {
			parent = byPID[member.Parent]
		}
		p.recordField(label, term.Plain, fmt.Sprintf("%s%d %s", indent, member.PID, cmp.Or(view.Unwrapped(member.Command), "(forked during the stop)")))
		label = ""
		for _, detail := range memberDetails(r, member, parent) {
			p.recordField("", term.Dim, indent+"│ "+detail)
		}
	}
}

// memberDetails leaves out the folder and variables that a process has in common with its parent.
func memberDetails(r report.Record, member, parent report.Process) []string {
	var facts []string
	if !member.Started.IsZero() {
		cpu := time.Duration(member.CPUSeconds * float64(time.Second))
		facts = append(facts, "ran "+words.Span(r.Time.Sub(member.Started)), words.Bytes(member.Memory), words.Span(cpu)+" of CPU")
	}
	if r.Finished {
		facts = append(facts, memberEnding(member))
	}
	var details []string
	if len(facts) > 0 {
		details = append(details, view.Join(facts...))
	}
	if member.Folder != "" && member.Folder != parent.Folder {
		details = append(details, "in "+withTilde(member.Folder))
	}
	for _, name := range slices.Sorted(maps.Keys(member.Markers)) {
		if value, shared := parent.Markers[name]; !shared || value != member.Markers[name] {
			details = append(details, name+"="+member.Markers[name])
		}
	}
	return append(details, member.Connections...)
}

func memberEnding(member report.Process) string {
	switch {
	case member.Survived:
		return "survived"
	case member.EndedBy == "":
		return "exited before any signal"
	default:
		return "ended by " + member.EndedBy
	}
}

// recordEndings is "ended by TERM", or "2 ended by TERM, 1 ended by KILL".
func recordEndings(r report.Record) string {
	counts := map[string]int{}
	for _, member := range r.Processes {
		counts[memberEnding(member)]++
	}
	endings := slices.Sorted(maps.Keys(counts))
	if len(r.Processes) > 1 {
		for i, ending := range endings {
			endings[i] = fmt.Sprintf("%d %s", counts[ending], ending)
		}
	}
	return strings.Join(endings, ", ")
}

// recordTrouble says what went wrong with a stop, if anything did.
func recordTrouble(r report.Record) string {
	if !r.Finished {
		return "Unfinished: the stop was interrupted, or is still under way."
	}
	if survivors := r.Survivors(); survivors > 0 {
		return words.Count(survivors, "process") + " could not be stopped."
	}
	return ""
}

// recordTitle is "vite · shop · :5174".
func recordTitle(r report.Record) string { return view.RecordTitle(&r, os.Getenv("HOME")) }

func withTilde(path string) string { return view.WithTilde(path, os.Getenv("HOME")) }
