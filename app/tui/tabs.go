package tui

import (
	"cmp"
	"fmt"
	"slices"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// The lists. The first four are the tabs, and the last is shown in place of the agents.
const (
	agentsTab = iota
	findingsTab
	portsTab
	reapedTab
	jobsList

	tabs, lists = jobsList, jobsList + 1
)

var tabNames = [tabs]string{"Agents", "Findings", "Ports", "Reaped"}

// row is one line of a list, with what is shown below the list while it is selected.
type row struct {
	key     string // names it from one look to the next
	line    string
	style   term.Style
	subject view.Subject

	title   string
	about   []string
	jobs    []view.JobRow
	members []*proc.Process
}

// list is what a tab shows.
type list struct {
	summary, empty, heading string
	rows                    []row
}

// listOf lays out one of the lists, for a look that has a report.
func (m *model) listOf(which int) list {
	if m.found.report == nil {
		return list{}
	}
	return [lists]func(*term.Page) list{m.agentsList, m.findingsList, m.portsList, m.reapedList, m.jobsList}[which](m.page())
}

func (m *model) agentsList(out *term.Page) list {
	r, agents := m.found.report, m.found.agents
	if m.hideDone {
		agents = slices.DeleteFunc(slices.Clone(agents), func(a view.AgentRow) bool { return a.State == monitor.Done })
	}
	heading, lines := out.Agents(agents)
	l := list{summary: view.Bar(monitor.Tally(m.found.list.Agents), "", r.Counts().KillReady, r.Pause, ""), empty: view.NoAgents, heading: heading}
	for i, a := range agents {
		next := row{
			key: fmt.Sprint(a.ID), line: lines[i], style: term.OfAgent(a), subject: view.Subject{Agent: a.Agent},
			title: view.Join(a.Title, a.Called, a.Folder), about: []string{a.Explained, a.Note, a.HowToResume()}, jobs: view.JobRowsOf(r, a.Agent),
		}
		if a.Seen != nil {
			next.members = a.Seen.Members
		}
		l.rows = append(l.rows, next)
	}
	return l
}

func (m *model) jobsList(out *term.Page) list {
	l := list{empty: "This agent has no jobs."}
	if i := slices.IndexFunc(m.found.agents, func(a view.AgentRow) bool { return a.ID == m.opened }); i >= 0 {
		jobs := view.JobRowsOf(m.found.report, m.found.agents[i].Agent)
		heading, lines := out.Jobs(jobs)
		l.summary, l.heading, l.rows = "jobs of "+m.found.agents[i].Heading(), heading, jobRows(jobs, lines)
	}
	return l
}

func (m *model) portsList(out *term.Page) list {
	ports := view.PortRows(m.found.report)
	heading, lines := out.Ports(ports)
	return list{empty: view.NoPorts, heading: heading, rows: jobRows(ports, lines)}
}

func jobRows(jobs []view.JobRow, lines []string) (rows []row) {
	for i, j := range jobs {
		about := append([]string{"$ " + j.Command}, j.Details()...)
		rows = append(rows, row{
			key: j.Key, line: lines[i], subject: j.Subject, title: view.Join(j.Name, j.Place, j.Ports), members: j.Job.Members,
			about: append(about, view.Join(j.CPU+" CPU", j.Memory, j.Next)),
		})
	}
	return rows
}

func (m *model) findingsList(out *term.Page) list {
	var cells [][]string
	for _, f := range m.found.findings {
		cells = append(cells, []string{string(f.Verdict), view.Join(f.Name, f.Ports), f.Project, f.Age, f.Memory, f.Next})
	}
	heading, lines := out.Layout([]term.Column{
		{Title: "VERDICT"}, {Title: "NAME", Elastic: true}, {Title: "PROJECT", Elastic: true}, {Title: "AGE", Right: true, Drop: 1},
		{Title: "MEMORY", Right: true, Drop: 2}, {Title: "NEXT"},
	}, cells)
	l := list{summary: view.Headline(m.found.report), empty: view.NoFindings + ".", heading: heading}
	for i, f := range m.found.findings {
		style := term.OfVerdict(f.Verdict)
		if f.Verdict == verdict.Protected {
			style = term.Plain
		}
		l.rows = append(l.rows, row{
			key: fmt.Sprint(f.ID), line: lines[i], style: style, subject: view.Subject{Report: m.found.report, Findings: f.Findings},
			title: f.Title(), about: []string{f.Reason, f.Leftovers()}, members: f.Members(),
		})
	}
	return l
}

func (m *model) reapedList(out *term.Page) list {
	var cells [][]string
	for _, r := range m.found.reaped {
		cells = append(cells, []string{r.Ago, view.Join(r.Name, r.Ports), r.Project, r.Memory, r.Command})
	}
	heading, lines := out.Layout([]term.Column{
		{Title: "REAPED", Right: true}, {Title: "JOB", Elastic: true}, {Title: "PROJECT", Elastic: true}, {Title: "MEMORY", Right: true, Drop: 1},
		{Title: "COMMAND", Elastic: true, Drop: 2},
	}, cells)
	l := list{empty: view.NothingReaped, heading: heading}
	for i, r := range m.found.reaped {
		l.rows = append(l.rows, row{
			key: r.Key, line: lines[i], subject: r.Subject, title: r.Title,
			about: []string{"$ " + cmp.Or(r.Command, "(not known)"), r.Folder, r.Reason, view.Join(r.When, r.Size, "by "+r.By)},
		})
	}
	return l
}
