package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// Summary sums up the page, and says how long any pause lasts.
func (w *Window) Summary() string {
	found := w.state.Report
	if found == nil {
		return ""
	}
	return Join(pages[w.page].summary(w.state), Paused(found.Pause, found.Snapshot.Now))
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
	case state.missesNotices() && len(state.Warnings) == 0:
		return noticesAreOff + ".", false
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
	case slices.ContainsFunc(w.all, func(l Line) bool { return !l.Heading || len(l.below) > 0 }):
		return "Nothing matches “" + words.Clean(words.Clip(w.filter, filterShown)) + "”", "Filter by name, folder, agent, port or PID."
	default:
		return pages[w.page].empty, pages[w.page].advice
	}
}

// Detail describes the selection. Tree is to be set in a font of fixed width.
type Detail struct{ Title, Text, Tree string }

// Detail is what is shown below the table.
func (w *Window) Detail() Detail {
	selection := w.selectedLines()
	switch {
	case len(w.lines) == 0:
		return Detail{}
	case len(selection) == 0:
		return Detail{Text: pages[w.page].hint + " Right-click a row for all that can be done with it."}
	case len(selection) > 1 && w.page == leaksPage:
		return w.detailOfFindings(selection)
	case len(selection) > 1:
		return Detail{Title: fmt.Sprint(len(selection), " selected"), Text: "⌘C copies them. To act on one, select it by itself."}
	}
	switch line := selection[0]; {
	case line.subject.Findings != nil:
		return detailOf(new(RowOf(w.state.Report, line.subject.Findings...)))
	case line.subject.Agent != nil:
		row := AgentRowOf(w.state.AgentList, line.subject.Agent)
		return Detail{Title: Join(row.Heading(), row.Status), Text: row.Explained, Tree: drawTree(membersOf(append(selection, line.below...)))}
	case line.subject.Job != nil:
		return detailOfJob(line.subject.Job)
	default:
		return detailOfRecord(line.subject.Record, w.state.Home)
	}
}

func (w *Window) detailOfFindings(selection []Line) Detail {
	open := ActionOf(report.Reap).For(w.state.Report, findingsOf(selection))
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

func detailOfJob(j *job.Job) Detail {
	text := cmp.Or(strings.Join(WhoWouldMiss(j), " "), words.Clean(j.Finding.Reason))
	return Detail{Title: Join(JobTitle(j), JobNext(j)), Text: text, Tree: drawTree(j.Members)}
}

func detailOfRecord(r *report.Record, home string) Detail {
	detail := Detail{Title: RecordTitle(r, home), Text: words.Clean(r.Reason)}
	if why := WhyNotAgain(r); why != "" {
		detail.Text += " It " + why
	}
	if r.Command != "" {
		detail.Tree = strings.TrimSpace(words.Clean(WithTilde(r.Folder, home)) + " $ " + commandLine(r.Command))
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
