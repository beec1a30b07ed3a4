// Package view settles every word and order that a person sees, once for all surfaces. It is pure: reports go in, and
// plain values come out, their text already cleaned of controls.
package view

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Separator stands between the parts of a label.
const Separator = " · "

const nameLimit, projectLimit, portsShown = 40, 24, 3

// Section is the rows of one verdict.
type Section struct {
	Verdict   verdict.Verdict
	Title     string
	Processes int
	Rows      []Row
}

// Size reconciles the section's count with its rows: "10 processes in 3 jobs".
func (s *Section) Size() string {
	jobs := 0
	for i := range s.Rows {
		jobs += len(s.Rows[i].Findings)
	}
	return InJobs(s.Processes, jobs)
}

// InJobs is a count of processes, and of the jobs that they make up where that differs.
func InJobs(processes, jobs int) string {
	if processes == jobs {
		return words.Count(processes, "process")
	}
	return words.Count(processes, "process") + " in " + words.Count(jobs, "job")
}

// Row is one finding, or several that are alike.
type Row struct {
	// ID is the oldest root. It names the row from one report to the next.
	ID       proc.ID
	Verdict  verdict.Verdict
	Findings []*verdict.Finding

	Name, Project, Agent, Ports, Age, Memory, CPU string
	Reason                                        string
	// Next says what will happen to it, and when: "reaped in 12 min". It is empty for a protected row.
	Next string

	percent   float64
	leftovers map[proc.ID][]string
}

// Sections returns the three sections, each with a row per finding.
func Sections(found *report.Report) [3]Section {
	return arrange(found, func(f *verdict.Finding) likeness { return likeness{root: f.Root().ID} })
}

// GroupedSections returns the three sections, with findings that are alike in one row: the same program, project and
// agent, to which the same happens next. Agents are never grouped, nor is what is protected for different reasons.
func GroupedSections(found *report.Report) [3]Section {
	return arrange(found, func(f *verdict.Finding) likeness {
		like := likeness{name: f.Name, project: f.Project, agent: f.Agent, next: f.Next, single: !f.InReapAll}
		if f.Verdict == verdict.Protected {
			like.reason = f.Reason
		}
		if f.Main.IsAgent() {
			like.root = f.Root().ID
		}
		return like
	})
}

// likeness is equal for findings that share a row.
type likeness struct {
	root                         proc.ID
	name, project, agent, reason string
	next                         verdict.Next
	single                       bool
}

func arrange(found *report.Report, likenessOf func(*verdict.Finding) likeness) [3]Section {
	sections := [3]Section{
		{Verdict: verdict.KillReady, Title: "Kill-ready"},
		{Verdict: verdict.Quarantined, Title: "Quarantined"},
		{Verdict: verdict.Protected, Title: "Protected"},
	}
	for i := range sections {
		section := &sections[i]
		for _, alike := range Group(where(found, func(f *verdict.Finding) bool { return f.Verdict == section.Verdict }), likenessOf) {
			row := RowOf(found, alike...)
			section.Rows, section.Processes = append(section.Rows, row), section.Processes+len(row.Targets())
		}
		// The order rests on nothing that changes, such as memory or CPU, so rows stay where they are.
		slices.SortStableFunc(section.Rows, func(a, b Row) int { return cmp.Compare(a.Project, b.Project) })
	}
	return sections
}

// where returns the report's findings that pass a test.
func where(found *report.Report, test func(*verdict.Finding) bool) (findings []*verdict.Finding) {
	for i := range found.Findings {
		if f := &found.Findings[i]; test(f) {
			findings = append(findings, f)
		}
	}
	return findings
}

// Group gathers the elements that have the same key. Each group stands where its first element did.
func Group[T any, K comparable](list []T, keyOf func(T) K) (groups [][]T) {
	position := map[K]int{}
	for _, element := range list {
		key := keyOf(element)
		if _, seen := position[key]; !seen {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], element)
	}
	return groups
}

// Times names a group: "3× vite", or only "vite" if there is one.
func Times(count int, name string) string {
	if count == 1 {
		return name
	}
	return strconv.Itoa(count) + "× " + name
}

// RowOf is the row of one finding, or of several that are alike.
func RowOf(found *report.Report, findings ...*verdict.Finding) Row {
	r := Row{ID: findings[0].Root().ID, Verdict: findings[0].Verdict, Findings: findings}
	first, ports, readyIn := r.Findings[0], []int(nil), time.Duration(0)
	for _, f := range r.Findings {
		ports, readyIn, r.percent = append(ports, f.Ports...), max(readyIn, f.ReadyIn), r.percent+f.CPUPercent
	}
	r.Name = Times(len(findings), Name(first.Name))
	r.Project = cmp.Or(shortPlace(found.Places[first.Project]), Project(first.Project, found.Home))
	r.Agent, r.Ports = words.Clean(first.AgentTitle), Ports(ports)
	r.Age, r.Memory, r.CPU = words.Span(first.Age), words.Bytes(r.Bytes()), Percent(r.percent)
	r.Reason, r.leftovers = reasons(findings), found.Leftovers
	r.Next = strings.Replace(nextWords[first.Next].brief, "WAIT", countdown(readyIn), 1)
	return r
}

// withoutFigures drops each word that holds a digit, and the units of time.
func withoutFigures(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return strings.ContainsAny(word, "0123456789") || slices.Contains([]string{"s", "min", "h", "d"}, word)
	}), " ")
}

// reasons gives each kind of reason once, so that a row does not hide that one of its findings is busy or connected.
// Reasons that differ only in figures, such as a port or an age, are of one kind.
func reasons(findings []*verdict.Finding) string {
	const shown = 3
	if !slices.ContainsFunc(findings, func(f *verdict.Finding) bool { return f.Reason != findings[0].Reason }) {
		return words.Clean(findings[0].Reason)
	}
	kinds := Group(findings, func(f *verdict.Finding) string { return withoutFigures(f.Reason) })
	if len(kinds) == 1 {
		return words.Clean(findings[0].Reason)
	}
	var sentences []string
	for _, kind := range kinds[:min(len(kinds), shown)] {
		sentences = append(sentences, fmt.Sprintf("%d of them: %s", len(kind), kind[0].Reason))
	}
	if len(kinds) > shown {
		sentences = append(sentences, "The rest have other reasons, which `reap preview --json` lists.")
	}
	return words.Clean(strings.Join(sentences, " "))
}

// Bytes is the memory of all the row's processes.
func (r *Row) Bytes() (total uint64) {
	for _, f := range r.Findings {
		total += f.Memory
	}
	return total
}

// Members are all the processes that the row stands for.
func (r *Row) Members() []*proc.Process {
	members := make([]*proc.Process, 0, len(r.Findings))
	for _, f := range r.Findings {
		members = append(members, f.Members...)
	}
	return members
}

// Targets are the identities of its members.
func (r *Row) Targets() []proc.ID { return proc.IDs(r.Members()) }

// Size is how much the row holds: "3 processes · 310 MB".
func (r *Row) Size() string {
	return Join(words.Count(len(r.Members()), "process"), words.Bytes(r.Bytes()))
}

// Title is the row as it is named in a sentence or a heading: "vite · shop".
func (r *Row) Title() string { return Join(r.Name, r.Project) }

// Label is the row on one line of a menu: "vite · shop · :5174 · 3 h · 310 MB".
func (r *Row) Label() string {
	const notableCPU = 20
	switch {
	case r.Verdict == verdict.Protected:
		return Join(r.Title(), r.Ports)
	case r.Verdict == verdict.Quarantined:
		return Join(r.Title(), r.Ports, r.Next)
	case r.percent >= notableCPU:
		return Join(r.Title(), r.Ports, r.CPU+" CPU")
	default:
		return Join(r.Title(), r.Ports, r.Age, r.Memory)
	}
}

// Join makes a label of the parts that are not empty.
func Join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), Separator)
}

// Name is a program's name, fit for a row.
func Name(name string) string { return words.Clean(words.Clip(name, nameLimit)) }

// Project is a folder as the user knows it: its last name, or ~ for the home folder.
func Project(folder, home string) string {
	switch folder {
	case "", "/":
		return ""
	case home:
		return "~"
	default:
		return words.Clean(words.Clip(path.Base(folder), projectLimit))
	}
}

// WithTilde writes the home folder as ~ in a path, or in a sentence that holds paths.
func WithTilde(text, home string) string {
	if len(home) < 2 {
		return text
	}
	return strings.TrimSuffix(strings.ReplaceAll(" "+text+"/", " "+home+"/", " ~/")[1:], "/")
}

// Ports lists the first few ports: ":5173 :5174".
func Ports(ports []int) string {
	var shown []string
	for _, port := range ports[:min(len(ports), portsShown)] {
		shown = append(shown, ":"+strconv.Itoa(port))
	}
	if len(ports) > portsShown {
		shown = append(shown, "…")
	}
	return strings.Join(shown, " ")
}

// Percent is a share of one core.
func Percent(percent float64) string { return fmt.Sprintf("%.0f%%", percent) }

// Leftovers says what would be cleaned up with the row, or is empty.
func (r *Row) Leftovers() string {
	const shown = 3
	var phrases []string
	for _, f := range r.Findings {
		phrases = append(phrases, r.leftovers[f.Root().ID]...)
	}
	if len(phrases) == 0 {
		return ""
	}
	return "Would also remove: " + words.Clean(strings.Join(firstFew(phrases, shown), ", ")) + "."
}

// firstFew cuts a list to limit, and counts the rest in a last element.
func firstFew(list []string, limit int) []string {
	if len(list) <= limit {
		return list
	}
	return append(list[:limit:limit], fmt.Sprintf("and %d more", len(list)-limit))
}

// Pattern is a rule's or a whitelist entry's pattern. One that a click made is shown as the program that it names.
func Pattern(pattern string) string { return words.Clean(settings.SubjectOf(mask.Pattern(pattern))) }
