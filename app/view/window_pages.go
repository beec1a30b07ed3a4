package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Column is one column of the window's table.
type Column struct {
	Title string
	// Width is in points, and Numeric columns are aligned to the right.
	Width   float64
	Numeric bool
	// drifts says that its words hold a time.
	drifts bool
}

// page is one of the window's views.
type page struct {
	title   string
	columns []Column
	// lines and summary are asked only of a state with a report.
	lines   func(State) []Line
	summary func(State) string
	// buttons are from right to left.
	buttons []report.Kind
	// empty and advice stand in place of no lines, and hint in place of no selection.
	empty, advice, hint string
}

// The pages, from left to right.
const (
	leaksPage = iota
	agentsPage
	portsPage
	historyPage
	pageCount
)

var (
	ageColumn    = Column{Title: "Age", Width: 60, Numeric: true}
	memoryColumn = Column{Title: "Memory", Width: 80, Numeric: true}
	cpuColumn    = Column{Title: "CPU", Width: 56, Numeric: true}
	nextColumn   = Column{Title: "Next", Width: 168, drifts: true}
)

var pages = [pageCount]page{
	leaksPage: {
		title: "Leaks", lines: leakLines, summary: func(s State) string { return Counts(s.Report.Counts()) },
		columns: []Column{
			{Title: "Name", Width: 130}, {Title: "Project", Width: 96}, {Title: "Agent", Width: 96}, {Title: "Ports", Width: 70},
			ageColumn, memoryColumn, cpuColumn, nextColumn, {Title: "Reason", Width: 200},
		},
		buttons: []report.Kind{report.Reap, report.Keep, report.Release, report.Whitelist, report.AlwaysReap, report.ReapAll},
		empty:   "Nothing is left running", advice: "What your agents start or leave behind appears here.",
		hint: "Select a row to see its processes, and why it is here.",
	},
	agentsPage: {
		title: "Agents", lines: agentLines, summary: func(s State) string { return AgentCounts(s.AgentCount()) },
		columns: []Column{
			{Title: "Agent and its jobs", Width: 180}, {Title: "Place", Width: 200}, {Title: "State", Width: 150, drifts: true}, {Title: "Ports", Width: 70},
			ageColumn, memoryColumn, cpuColumn, {Title: "Doing", Width: 190},
		},
		buttons: []report.Kind{GoTo, OpenInBrowser, report.Reap, report.StopJob, report.StopAll},
		empty:   "No agents are running", advice: "Each appears here with the servers and commands that it starts.",
		hint: "Double-click an agent to go to its terminal.",
	},
	portsPage: {
		title: "Ports", lines: portLines, summary: func(s State) string { return words.Count(len(PortRows(s.Jobs)), "port") },
		columns: []Column{
			{Title: "Port", Width: 64}, {Title: "Name", Width: 130}, {Title: "Place", Width: 190}, {Title: "Owner", Width: 170},
			ageColumn, memoryColumn, cpuColumn, nextColumn, {Title: "Open in", Width: 80},
		},
		buttons: []report.Kind{OpenInBrowser, CopyCommand, report.Reap, report.StopJob},
		empty:   "Nothing of yours is listening", advice: "Each server's port appears here, with who started it.",
		hint: "Double-click a port to open it in your browser.",
	},
	historyPage: {
		title: "History", lines: historyLines, summary: func(s State) string { return weekItem(s.Week).Label },
		columns: []Column{
			{Title: "When", Width: 130, drifts: true}, {Title: "Name", Width: 150}, {Title: "Project", Width: 100}, {Title: "Agent", Width: 96},
			{Title: "Ports", Width: 70}, memoryColumn, {Title: "Reaped by", Width: 100}, {Title: "Reason", Width: 260},
		},
		buttons: []report.Kind{Restart, CopyCommand},
		empty:   "Nothing has been reaped", advice: "What is reaped appears here, and can be started again.",
		hint: "Select a row to see its command. `reap logs` goes further back.",
	},
}

// PageTitles name the window's views, from left to right.
func PageTitles() (titles []string) {
	for _, page := range pages {
		titles = append(titles, page.title)
	}
	return titles
}

func textCell(text string) cell      { return cell{text: text} }
func ageCell(age time.Duration) cell { return cell{words.Span(age), age.Seconds()} }
func memoryCell(bytes uint64) cell   { return cell{words.Bytes(bytes), float64(bytes)} }
func cpuCell(percent float64) cell   { return cell{Percent(percent), percent} }

// portsCell sorts what has no port after all that has one.
func portsCell(ports []int) cell {
	if len(ports) == 0 {
		return cell{amount: 1 << 16}
	}
	return cell{Ports(ports), float64(ports[0])}
}

// nextCell sorts what is soonest to go first, and what is left alone last.
func nextCell(next verdict.Next, readyIn time.Duration) cell {
	const beyondAnyWait = 1e9
	rank := slices.Index([]verdict.Next{
		verdict.ReapedNextSweep, verdict.ReapedLater, verdict.WaitsForYou, verdict.OfferedLater, verdict.Held, verdict.Paused, verdict.LeftAlone,
	}, next)
	return cell{JobNext(&job.Job{Next: next, ReadyIn: readyIn}), float64(rank)*beyondAnyWait + readyIn.Seconds()}
}

// searchable has the folder, and the ports that a cell has no room for.
func searchable(folder string, ports []int) string {
	for _, port := range ports {
		folder += " :" + strconv.Itoa(port)
	}
	return folder
}

func leakLines(s State) (lines []Line) {
	for _, section := range Sections(s.Report) {
		heading := Line{Heading: true, Strong: true, cells: []cell{textCell(section.Title)}}
		for i := range section.Rows {
			row := &section.Rows[i]
			f := row.Findings[0]
			heading.below = append(heading.below, Line{
				key: fmt.Sprint(row.ID), subject: Subject{Report: s.Report, Findings: row.Findings}, members: f.Members, hidden: searchable(f.Project, f.Ports),
				cells: []cell{
					textCell(row.Name), textCell(row.Project), textCell(row.Agent), portsCell(f.Ports),
					ageCell(f.Age), memoryCell(f.Memory), cpuCell(f.CPUPercent), nextCell(f.Next, f.ReadyIn), textCell(row.Reason),
				},
			})
		}
		lines = append(lines, heading)
	}
	return lines
}

func agentLines(s State) (lines []Line) {
	if s.AgentList == nil {
		return nil
	}
	jobAt := map[proc.ID]*job.Job{}
	if s.Jobs != nil {
		for _, j := range s.Jobs.Jobs {
			jobAt[j.Root().ID] = j
		}
	}
	for _, row := range AgentRows(s.AgentList) {
		line := Line{key: fmt.Sprint("agent ", row.ID), Strong: true, subject: Subject{Report: s.Jobs, Agent: row.Agent}, hidden: row.Project}
		place, memory, cpu, ports := textCell(cmp.Or(Name(row.Name), row.At)), cell{}, cell{}, []int(nil)
		if seen := row.Seen; seen != nil {
			memory, cpu, line.members = memoryCell(seen.Memory), cpuCell(seen.CPUPercent), []*proc.Process{seen.Head()}
			if own := jobAt[seen.Head().ID]; own != nil {
				line.subject.Job, line.members, ports = own, own.Members, own.PortNumbers()
				place.text = cmp.Or(Name(row.Name), PlaceName(own.Place), row.At)
			}
		}
		for _, below := range JobRowsOf(s.Jobs, row.Agent) {
			line.below = append(line.below, jobLine(s, &below))
		}
		state := cell{Join(row.Status, row.For), float64(slices.Index(monitor.States(), row.State))}
		line.cells = []cell{
			textCell(row.Title), place, state, portsCell(ports), ageCell(row.Uptime(s.AgentList.Snapshot.Now)), memory, cpu, textCell(Join(row.Note, row.Where)),
		}
		lines = append(lines, line)
	}
	return lines
}

// jobLine is a job below its agent. Its state is what sort of job it is, unless something is to happen to it.
func jobLine(s State, row *JobRow) Line {
	j := row.Job
	state := nextCell(j.Next, j.ReadyIn)
	if j.Next == verdict.LeftAlone {
		state.text = string(j.Kind)
	}
	memory, cpu := figuresOf(row)
	return Line{
		key: row.Key, subject: row.Subject, members: j.Members, hidden: searchable(j.Place.Folder, j.PortNumbers()),
		cells: []cell{
			textCell(indent + row.Name), textCell(row.Place), state, portsCell(j.PortNumbers()), ageOf(s, j), memory, cpu, textCell(commandLine(row.Command)),
		},
	}
}

func figuresOf(row *JobRow) (memory, cpu cell) {
	return cell{row.Memory, float64(row.Job.Memory)}, cell{row.CPU, row.Job.CPUPercent}
}

// ageOf is empty for a container, whose start is not known.
func ageOf(s State, j *job.Job) cell {
	if j.Root().Started.IsZero() {
		return cell{}
	}
	return ageCell(max(0, s.Report.Snapshot.Now.Sub(j.Root().Started)))
}

func commandLine(command string) string {
	const shown = 300
	return words.Clean(words.Clip(command, shown))
}

func portLines(s State) (lines []Line) {
	for _, row := range PortRows(s.Jobs) {
		j := row.Job
		memory, cpu := figuresOf(&row)
		lines = append(lines, Line{
			key: row.Key, subject: row.Subject, members: j.Members, hidden: j.Place.Folder,
			cells: []cell{
				portsCell([]int{row.Port.Number}), textCell(row.Name), textCell(row.Place), textCell(row.Owner),
				ageOf(s, j), memory, cpu, nextCell(j.Next, j.ReadyIn), textCell(row.Clients),
			},
		})
	}
	return lines
}

func historyLines(s State) (lines []Line) {
	now := s.Report.Snapshot.Now
	for _, row := range ReapedRows(s.Reaped, s.Home, now) {
		r := row.Record
		lines = append(lines, Line{
			key: row.Key, subject: row.Subject, hidden: searchable(r.Project, r.Ports),
			cells: []cell{
				whenCell(r, now), textCell(row.Name), textCell(row.Project), textCell(row.Agent),
				portsCell(r.Ports), memoryCell(r.Memory), textCell(row.By), textCell(row.Reason),
			},
		})
	}
	return lines
}

func whenCell(r *report.Record, now time.Time) cell {
	at := r.Time.In(now.Location())
	text := DayAndTime(at, now)
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		text = at.Format("Today 15:04")
	}
	return cell{text, float64(at.UnixMilli())}
}
