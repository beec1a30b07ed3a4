package view

import (
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// rowsInNotice is what a notification shows without being cut short.
const rowsInNotice = 4

// WelcomeID names the first launch's notice.
const WelcomeID = "welcome"

// Notice is a notification. Its text is plain, and only Body has line breaks.
type Notice struct {
	// ID names it. A notice replaces any that has the same, so one whose buttons act on other processes needs another.
	ID          string
	Title, Body string
	Buttons     []Button
	// Quiet says that it needs no answer, and should neither sound nor interrupt.
	Quiet bool
}

// Button is a request on a notice.
type Button struct {
	Label   string
	Request Request
}

// Welcome is the first launch's notice: what has been found, and what will be done unasked.
func Welcome(report *engine.Report) Notice {
	var unasked Row
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Verdict != verdict.Protected && f.Automatic {
			unasked.Findings = append(unasked.Findings, f)
		}
	}
	plan := "It will reap proven leaks unasked, and ask you about the rest."
	switch report.Settings.Automation {
	case verdict.ReapNothing:
		plan = "It will reap nothing without asking you."
	case verdict.ReapAll:
		plan = "It will reap proven and suspected leaks unasked."
	}
	if count := len(unasked.Targets()); count > 0 {
		plan += " Due to go: " + Join(words.Count(count, "process"), words.Bytes(unasked.Bytes())) + "."
	}
	return Notice{
		ID: WelcomeID, Title: AppName + " is running", Body: "Found " + Counts(report.Counts()) + ".\n" + plan,
		Buttons: []Button{{"Preview", ShowPreview{}}, {"Pause for 1 Hour", ForAnHour}},
	}
}

// Approval asks about findings that wait for the user. Its buttons reach only those that it lists. It returns the
// findings that it lists or counts: the others must be approved one at a time, in notices of their own.
func Approval(report *engine.Report, waiting []verdict.Finding) (notice Notice, covered []verdict.Finding) {
	verb, narrowed := engine.ReapAll, *report
	narrowed.Findings = slices.DeleteFunc(slices.Clone(waiting), func(f verdict.Finding) bool { return !f.InReapAll })
	if len(narrowed.Findings) == 0 {
		verb, narrowed.Findings = engine.Reap, waiting
	}
	rows := GroupedSections(&narrowed)[0].Rows
	if verb == engine.Reap {
		rows = rows[:1]
	}
	var listed Row
	var lines []string
	for i, row := range rows {
		for _, f := range row.Findings {
			covered = append(covered, *f)
		}
		if i < rowsInNotice {
			listed.Findings = append(listed.Findings, row.Findings...)
			lines = append(lines, Join(row.Title(), row.Ports, row.Agent))
		}
	}
	targets := listed.Targets()
	size := Join(words.Count(len(targets), "process"), words.Bytes(listed.Bytes()))
	notice = Notice{
		ID:      fmt.Sprint("approval-", report.Snapshot.Now.UnixNano()),
		Buttons: []Button{{"Reap Now", Act{Verb: verb, Targets: targets}}, {"Whitelist", Act{Verb: engine.Whitelist, Targets: targets}}},
	}
	if len(rows) == 1 {
		notice.Title, notice.Body = "Reap "+rows[0].Title()+"?", rows[0].Reason+"\n"+Join(size, rows[0].Ports, "running for "+rows[0].Age)
		return notice, covered
	}
	why := "Each has lost its owner, but may still be wanted."
	if !slices.ContainsFunc(listed.Findings, func(f *verdict.Finding) bool { return f.Reason != rows[0].Findings[0].Reason }) {
		why = rows[0].Reason
	}
	if lines = append(lines, why); len(rows) > rowsInNotice {
		lines = append(lines, fmt.Sprintf("The menu has %d more.", len(rows)-rowsInNotice))
	}
	notice.Title, notice.Body = "Reap "+size+"?", strings.Join(lines, "\n")
	return notice, covered
}

// Summary tells quietly what was reaped unasked.
func Summary(records []store.Record, home string) Notice {
	title := func(r store.Record) string { return Join(Name(r.Name), Project(r.Project, home)) }
	var lines []string
	for _, alike := range Group(records, title) {
		lines = append(lines, Times(len(alike), title(alike[0])))
	}
	return Notice{ID: "reaped", Title: strings.TrimSuffix(Reaped(records), "."), Body: strings.Join(firstFew(lines, rowsInNotice), "\n"), Quiet: true}
}

// Failed answers a click on a notice that could not be carried out.
func Failed(err error, home string) Notice {
	return Notice{ID: "failed", Title: "That was not done", Body: Sentence(err, home)}
}
