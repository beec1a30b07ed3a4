package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Column is one column of the preview window's table.
type Column struct {
	Title string
	// Width is in points, and Numeric columns are aligned to the right.
	Width   float64
	Numeric bool
	of      func(*Row) string
}

// Columns are the table's columns, from left to right.
func Columns() []Column {
	return []Column{
		{"Name", 180, false, func(r *Row) string { return r.Name }},
		{"Project", 100, false, func(r *Row) string { return r.Project }},
		{"Agent", 95, false, func(r *Row) string { return r.Agent }},
		{"Ports", 85, false, func(r *Row) string { return r.Ports }},
		{"Age", 52, true, func(r *Row) string { return r.Age }},
		{"Memory", 64, true, func(r *Row) string { return r.Memory }},
		{"CPU", 46, true, func(r *Row) string { return r.CPU }},
		{"Reason", 340, false, func(r *Row) string { return r.Reason }},
	}
}

// Line is a line of the table: a finding, or else the heading of a section.
type Line struct {
	Row   *Row
	Cells []string // one for each column
}

// Window is the state of the preview window. The selection is of findings and not of positions, so it follows them
// from one report to the next. The zero value waits for its first state.
type Window struct {
	// Notice is shown below the table while nothing is selected.
	Notice Notice

	state    State
	sections [3]Section
	filter   string
	lines    []Line
	selected map[proc.ID]bool
}

// SetState replaces what is shown.
func (w *Window) SetState(state State) {
	w.state, w.sections = state, [3]Section{}
	if state.Report != nil {
		w.sections = Sections(state.Report)
	}
	w.list()
}

// SetFilter keeps the findings that have every word of filter in a cell, their folder or a PID, in any case.
func (w *Window) SetFilter(filter string) {
	w.filter = strings.TrimSpace(filter)
	w.list()
}

func (w *Window) list() {
	columns, terms := Columns(), strings.Fields(strings.ToLower(w.filter))
	w.lines = nil
	for _, section := range w.sections {
		var lines []Line
		processes := 0
		for i := range section.Rows {
			line := Line{Row: &section.Rows[i]}
			for _, column := range columns {
				line.Cells = append(line.Cells, column.of(line.Row))
			}
			if line.matches(terms) {
				lines, processes = append(lines, line), processes+len(line.Row.Targets())
			}
		}
		if len(lines) > 0 {
			heading := Line{Cells: make([]string, len(columns))}
			heading.Cells[0] = fmt.Sprintf("%s (%d)", section.Title, processes)
			w.lines = append(append(w.lines, heading), lines...)
		}
	}
	// What is no longer shown must not be acted on, nor come back selected.
	w.Select(w.Selection())
}

func (l Line) matches(terms []string) bool {
	if len(terms) == 0 {
		return true
	}
	r := l.Row
	// Age, memory and CPU are left out: they change, and rows would come and go with them.
	text := strings.ToLower(strings.Join([]string{r.Name, r.Project, r.Agent, r.Reason, r.Findings[0].Project}, " "))
	for _, port := range r.Findings[0].Ports {
		text += " :" + strconv.Itoa(port)
	}
	return !slices.ContainsFunc(terms, func(term string) bool {
		isPID := func(id proc.ID) bool { return strconv.Itoa(id.PID) == term }
		return !strings.Contains(text, term) && !slices.ContainsFunc(r.Targets(), isPID)
	})
}

// Lines are the table, from top to bottom.
func (w *Window) Lines() []Line { return w.lines }

// Line is the line at a position. Where there is none, it has no row and no cells.
func (w *Window) Line(position int) Line {
	if position < 0 || position >= len(w.lines) {
		return Line{}
	}
	return w.lines[position]
}

// Select makes the findings at these positions the selection.
func (w *Window) Select(positions []int) {
	w.selected = map[proc.ID]bool{}
	for _, position := range positions {
		if row := w.Line(position).Row; row != nil {
			w.selected[row.ID] = true
		}
	}
}

// Selection is where the selected findings are now.
func (w *Window) Selection() (positions []int) {
	for position, line := range w.lines {
		if line.Row != nil && w.selected[line.Row.ID] {
			positions = append(positions, position)
		}
	}
	return positions
}

// Choice binds an action to the selected findings that it applies to, which may be none.
func (w *Window) Choice(action *Action) Choice {
	var selected []*verdict.Finding
	for _, position := range w.Selection() {
		selected = append(selected, w.lines[position].Row.Findings...)
	}
	return action.For(w.state.Report, selected)
}

// Summary is the line above the table.
func (w *Window) Summary() string {
	if w.state.Report == nil {
		return ""
	}
	return Headline(w.state.Report)
}

// Status is the line above the buttons: what is under way, what was done, or else what is wrong.
func (w *Window) Status() (text string, wrong bool) {
	state := w.state
	switch {
	case slices.ContainsFunc(state.Pending, Act.Stops):
		return reaping, false
	case state.Failure != nil:
		return Sentence(state.Failure, state.Home), true
	case state.outcome() != "":
		return state.outcome(), state.Outcome.Warning != ""
	case state.Problem != nil:
		return "Nothing is reaped unasked. " + Sentence(state.Problem, state.Home), true
	default:
		return Warnings(state.Warnings, state.Home), false
	}
}

// Empty says why the table has no lines. If it has some, both results are empty.
func (w *Window) Empty() (title, advice string) {
	const filterShown = 40
	switch {
	case len(w.lines) > 0:
		return "", ""
	case w.state.Report == nil && w.state.Problem != nil:
		return "Nothing can be listed", Sentence(w.state.Problem, w.state.Home)
	case w.state.Report == nil:
		return "Looking…", ""
	case len(w.state.Report.Findings) > 0:
		return "Nothing matches “" + words.Clean(words.Clip(w.filter, filterShown)) + "”", "Filter by name, project, agent, reason, port or PID."
	default:
		return "Nothing is left running", "What your agents start or leave behind appears here."
	}
}

// Detail describes the selection. Tree is to be set in a font of fixed width.
type Detail struct{ Title, Text, Tree string }

// Detail is what is shown below the table.
func (w *Window) Detail() Detail {
	selection := w.Selection()
	switch {
	case len(selection) == 0 && w.Notice.Title != "":
		return Detail{Title: w.Notice.Title, Text: w.Notice.Body}
	case len(w.lines) == 0:
		return Detail{}
	case len(selection) == 0:
		return Detail{Text: "Select a row to see its processes. The buttons act on it, and ⌘F filters."}
	case len(selection) == 1:
		return detailOf(w.lines[selection[0]].Row)
	}
	open := w.Choice(ActionOf(report.Reap))
	protected := len(selection) - len(open.Findings)
	if len(open.Findings) == 0 {
		return Detail{Title: fmt.Sprint(protected, " selected"), Text: "All of them are protected."}
	}
	detail := Detail{
		Title: fmt.Sprint(len(selection), " selected"),
		Text:  "Reap Now would stop " + words.Count(len(open.Targets()), "process") + " and free " + words.Bytes(open.Bytes()) + ".",
		Tree:  drawTree(open.Members()),
	}
	if protected > 0 {
		detail.Text += " It leaves " + words.Count(protected, "protected row") + " alone."
	}
	return detail
}

func detailOf(row *Row) Detail {
	text := strings.TrimSpace(row.Reason + " " + row.Leftovers())
	return Detail{Title: Join(row.Title(), row.Next), Text: text, Tree: drawTree(row.Members())}
}

func drawTree(members []*proc.Process) string {
	const commandShown, processesShown = 300, 500
	lines := make([]string, len(members))
	for i, b := range Tree(members)[:min(len(members), processesShown)] {
		lines[i] = fmt.Sprintf("%6d %8s  %s%s", b.Process.PID, words.Bytes(b.Process.Memory), b.Prefix, words.Clip(Command(b.Process), commandShown))
	}
	return strings.Join(firstFew(lines, processesShown), "\n")
}
