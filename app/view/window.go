package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
)

// Line is a line of the window's table.
type Line struct {
	// Heading says that it only names the lines below it. Strong lines begin in bold.
	Heading, Strong bool

	// key names the line from one state to the next.
	key   string
	cells []cell // one for each column
	below []Line
	// The filter looks in the cells of words, and also in hidden and at the PIDs of members.
	hidden  string
	members []*proc.Process

	subject Subject
}

// cell sorts by its amount, and then by its text.
type cell struct {
	text   string
	amount float64
}

// Cell is the text in a column, or empty.
func (l Line) Cell(column int) string {
	if column >= len(l.cells) {
		return ""
	}
	return l.cells[column].text
}

// order is how a page is sorted. The zero value is the page's own order, in which lines stay put.
type order struct {
	sorted, reversed bool
	column           int
}

// Window is the state of the app's window. The selection is of things and not of positions, so it follows them from one
// state to the next. The zero value waits for its first state.
type Window struct {
	// Welcoming says that the first launch's welcome is shown.
	Welcoming bool

	state  State
	page   int
	orders [pageCount]order
	filter string

	// all are the page's lines, each with those below it, and lines those that are shown.
	all, lines []Line
	selected   map[string]bool
}

// SetState replaces what is shown.
func (w *Window) SetState(state State) {
	w.state, w.all = state, nil
	if state.Report != nil {
		w.all = pages[w.page].lines(state)
	}
	w.list()
}

// Close forgets all but the page and the orders.
func (w *Window) Close() { *w = Window{page: w.page, orders: w.orders} }

// Page is the place of the page that is shown, among PageTitles.
func (w *Window) Page() int { return w.page }

// SetPage turns to a page, with nothing selected.
func (w *Window) SetPage(page int) {
	w.page, w.selected = page, nil
	w.SetState(w.state)
}

// Columns are the page's columns, from left to right.
func (w *Window) Columns() []Column { return pages[w.page].columns }

// Headers are the columns' titles, with an arrow on the one that sorts.
func (w *Window) Headers() []string {
	titles := make([]string, len(w.Columns()))
	for i, column := range w.Columns() {
		titles[i] = column.Title
	}
	switch by := w.orders[w.page]; {
	case by.sorted && w.descends():
		titles[by.column] += " ▾"
	case by.sorted:
		titles[by.column] += " ▴"
	}
	return titles
}

// SortBy answers a click on a header. The first sorts by that column, with the largest figures first. The second reverses
// that, and the third goes back to the page's own order.
func (w *Window) SortBy(column int) {
	switch by := &w.orders[w.page]; {
	case !by.sorted || by.column != column:
		*by = order{sorted: true, column: column}
	case !by.reversed:
		by.reversed = true
	default:
		*by = order{}
	}
	w.list()
}

func (w *Window) descends() bool {
	by := w.orders[w.page]
	return w.Columns()[by.column].Numeric != by.reversed
}

// SetFilter keeps the lines that have every word of filter in a cell, their folder or a PID, in any case.
func (w *Window) SetFilter(filter string) {
	w.filter = strings.TrimSpace(filter)
	w.list()
}

func (w *Window) list() {
	terms := strings.Fields(strings.ToLower(w.filter))
	var tops []Line
	for _, line := range w.all {
		// An agent that matches brings all its jobs, and a job that matches brings its agent.
		if line.Heading || !w.matches(line, terms) {
			line.below = slices.DeleteFunc(slices.Clone(line.below), func(l Line) bool { return !w.matches(l, terms) })
			if len(line.below) == 0 {
				continue
			}
		}
		if line.Heading && w.orders[w.page].sorted {
			tops = append(tops, line.below...)
		} else {
			tops = append(tops, line)
		}
	}
	w.lines = nil
	for _, line := range w.sorted(tops) {
		if line.Heading {
			line.cells = []cell{{text: line.Cell(0) + " (" + strconv.Itoa(len(membersOf(line.below))) + ")"}}
		}
		w.lines = append(append(w.lines, line), w.sorted(line.below)...)
	}
	// What is no longer shown must not be acted on, nor come back selected.
	w.Select(w.Selection())
}

func membersOf(lines []Line) (members []*proc.Process) {
	for _, line := range lines {
		members = append(members, line.members...)
	}
	return members
}

func (w *Window) sorted(lines []Line) []Line {
	by := w.orders[w.page]
	if !by.sorted {
		return lines
	}
	return slices.SortedStableFunc(slices.Values(lines), func(first, second Line) int {
		a, b := first.cells[by.column], second.cells[by.column]
		if w.descends() {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(a.amount, b.amount), strings.Compare(strings.ToLower(a.text), strings.ToLower(b.text)))
	})
}

func (w *Window) matches(l Line, terms []string) bool {
	if len(terms) == 0 {
		return true
	}
	text := l.hidden
	for i, column := range w.Columns() {
		// Figures are left out: they change, and lines would come and go with them.
		if !column.Numeric && !column.drifts {
			text += " " + l.Cell(i)
		}
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(terms, func(term string) bool {
		isPID := func(p *proc.Process) bool { return strconv.Itoa(p.PID) == term }
		return !strings.Contains(text, term) && !slices.ContainsFunc(l.members, isPID)
	})
}

// Lines are the table, from top to bottom.
func (w *Window) Lines() []Line { return w.lines }

// Line is the line at a position. Where there is none, it is empty.
func (w *Window) Line(position int) Line {
	if position < 0 || position >= len(w.lines) {
		return Line{}
	}
	return w.lines[position]
}

// Select makes the lines at these positions the selection.
func (w *Window) Select(positions []int) {
	w.selected = map[string]bool{}
	for _, position := range positions {
		if key := w.Line(position).key; key != "" {
			w.selected[key] = true
		}
	}
}

// SelectFirst selects the first line that is no heading.
func (w *Window) SelectFirst() {
	w.Select([]int{slices.IndexFunc(w.lines, func(l Line) bool { return !l.Heading })})
}

// PointAt answers a click for the context menu, which is about the selection if the click was in it.
func (w *Window) PointAt(position int) {
	if !w.selected[w.Line(position).key] {
		w.Select([]int{position})
	}
}

// Selection is where the selected lines are now.
func (w *Window) Selection() (positions []int) {
	for position, line := range w.lines {
		if w.selected[line.key] {
			positions = append(positions, position)
		}
	}
	return positions
}

func (w *Window) selectedLines() (lines []Line) {
	for _, position := range w.Selection() {
		lines = append(lines, w.lines[position])
	}
	return lines
}

// SelectedText is the selection as ⌘C copies it: a line for each, with tabs between the cells.
func (w *Window) SelectedText() string {
	var lines []string
	for _, line := range w.selectedLines() {
		var cells []string
		for _, cell := range line.cells {
			cells = append(cells, strings.TrimSpace(cell.text))
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	return strings.Join(lines, "\n")
}
