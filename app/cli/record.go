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

	"agentreaper/app/view"
	"agentreaper/engine/agents"
	"agentreaper/engine/store"
	"agentreaper/engine/words"
)

// record prints the history of one stopped tree. Verbose adds the evidence and each process.
func (p *page) record(r store.Record, verbose bool) {
	p.styled(bold, recordTitle(r))
	p.recordField("When", plain, r.Time.Local().Format("Monday 2 January 2006, 15:04:05"))
	p.recordField("Why", plain, r.Reason)
	if r.Basis == "" {
		p.recordField("Decided by", plain, r.DecidedBy)
	} else {
		p.recordField("Decided by", plain, fmt.Sprintf("%s (basis: %s)", r.DecidedBy, r.Basis))
	}
	p.recordField("Agent", plain, agents.Title(r.Agent))
	p.recordField("Project", plain, withTilde(r.Project))
	p.recordField("Size", plain, view.Join(words.Count(len(r.Processes), "process"), words.Bytes(r.Memory), view.Percent(r.CPUPercent)+" CPU"))
	if trouble := recordTrouble(r); trouble != "" {
		p.recordField("Outcome", yellow, trouble)
	} else {
		p.recordField("Outcome", plain, recordEndings(r))
	}
	p.recordField("Cleaned up", plain, r.Removed...)
	dumps := make([]string, len(r.Dumps))
	for i, path := range r.Dumps {
		dumps[i] = withTilde(path)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			dumps[i] += " (since removed)"
		}
	}
	p.recordField("Dumps", plain, slices.Concat(dumps, r.DumpNotes)...)
	if verbose {
		p.recordField("Evidence", plain, r.Evidence...)
		p.recordTree(r)
	}
}

// recordField prints a label beside the first of its lines, and nothing if all are empty.
func (p *page) recordField(label string, s style, lines ...string) {
	for _, line := range lines {
		if line != "" {
			body := strings.TrimLeft(line, " │")
			p.hang("  "+p.paint(dim, fmt.Sprintf("%-10s", label))+"  "+p.paint(s, line[:len(line)-len(body)]), s, body)
			label = ""
		}
	}
}

// recordTree prints each process below its parent.
func (p *page) recordTree(r store.Record) {
	const deepest = 8
	position, children := map[int]int{}, map[int][]int{}
	for i, member := range r.Processes {
		parent, known := position[member.Parent]
		if !known {
			parent = -1
		}
		position[member.PID], children[parent] = i, append(children[parent], i)
	}
	label := "Processes"
	var draw func(parent, depth int)
	draw = func(parent, depth int) {
		for _, i := range children[parent] {
			member, indent := r.Processes[i], strings.Repeat("  ", min(depth, deepest))
			p.recordField(label, plain, fmt.Sprintf("%s%d %s", indent, member.PID, cmp.Or(member.Command, "(forked during the stop)")))
			label = ""
			inherited := store.Process{Folder: r.Project}
			if parent >= 0 {
				inherited = r.Processes[parent]
			}
			for _, detail := range memberDetails(r, member, inherited) {
				p.recordField("", dim, indent+"│ "+detail)
			}
			draw(i, depth+1)
		}
	}
	draw(-1, 0)
}

// memberDetails leaves out the folder and variables that a process has in common with its parent.
func memberDetails(r store.Record, member, parent store.Process) []string {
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

func memberEnding(member store.Process) string {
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
func recordEndings(r store.Record) string {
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
func recordTrouble(r store.Record) string {
	if !r.Finished {
		return "Unfinished: the stop was interrupted, or is still under way."
	}
	if survivors := r.Survivors(); survivors > 0 {
		return words.Count(survivors, "process") + " could not be stopped."
	}
	return ""
}

// recordTitle is "vite · shop · :5174".
func recordTitle(r store.Record) string {
	home, _ := os.UserHomeDir() // without one, no folder is shortened
	return view.Join(view.Name(r.Name), view.Project(r.Project, home), view.Ports(r.Ports))
}

func withTilde(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		return view.WithTilde(path, home)
	}
	return path
}
