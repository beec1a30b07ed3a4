package view

import (
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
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
	// Sounds asks for the system's sound.
	Sounds bool
}

// Button is a request on a notice.
type Button struct {
	Label   string
	Request Request
}

// Welcome is the first launch's notice: what has been found, and what will be done unasked.
func Welcome(found *report.Report) Notice {
	unasked := Due(found, verdict.ReapedNextSweep, verdict.ReapedLater)
	plan := "It will reap proven leaks unasked, and ask you about the rest."
	switch found.Settings.Automation {
	case verdict.ReapNothing:
		plan = "It will reap nothing without asking you."
	case verdict.ReapAll:
		plan = "It will reap proven and suspected leaks unasked."
	}
	if len(unasked.Findings) > 0 {
		plan += " Due to go: " + unasked.Size() + "."
	}
	return Notice{
		ID: WelcomeID, Title: AppName + " is running", Body: "Found " + Counts(found.Counts()) + ".\n" + plan,
		Buttons: []Button{{"Preview", ShowPreview{}}, {"Pause for 1 Hour", ForAnHour}},
	}
}

// Approval asks about findings that wait for the user. Its buttons reach only those that it lists. It returns the
// findings that it lists or counts. A single offer gets a notice of its own, which it shares only with its like.
func Approval(found *report.Report, waiting []verdict.Finding) (notice Notice, covered []verdict.Finding) {
	kind, narrowed := report.ReapAll, *found
	narrowed.Findings = slices.DeleteFunc(slices.Clone(waiting), func(f verdict.Finding) bool { return !f.InReapAll })
	if len(narrowed.Findings) == 0 {
		kind, narrowed.Findings = report.Reap, waiting
	}
	rows := GroupedSections(&narrowed)[0].Rows
	if kind == report.Reap {
		rows = rows[:1]
	}
	var listed Row
	var lines []string
	covered = make([]verdict.Finding, 0, len(narrowed.Findings))
	for i, row := range rows {
		for _, f := range row.Findings {
			covered = append(covered, *f)
		}
		if i < rowsInNotice {
			listed.Findings = append(listed.Findings, row.Findings...)
			lines = append(lines, Join(row.Title(), row.Ports, row.Agent))
		}
	}
	size := listed.Size()
	notice.ID = fmt.Sprint("approval-", found.Snapshot.Now.UnixNano())
	for _, choice := range Choices(found, listed.Findings) {
		act := choice.Act()
		if act.Kind == report.Reap {
			act.Kind = kind // a batch must not stop what has since become a single offer
		}
		if choice.OnNotice {
			notice.Buttons = append(notice.Buttons, Button{choice.Label, act})
		}
	}
	if len(rows) == 1 {
		notice.Title, notice.Body = "Reap "+rows[0].Title()+"?", rows[0].Reason+"\n"+Join(size, rows[0].Ports, "running for "+rows[0].Age)
		return notice, covered
	}
	why := "What started each has ended, but you may still want them."
	if !slices.ContainsFunc(listed.Findings, func(f *verdict.Finding) bool {
		return f.Reason != rows[0].Reason && withoutFigures(f.Reason) != withoutFigures(rows[0].Reason)
	}) {
		why = rows[0].Reason
	}
	lines = append(lines, why)
	if len(rows) > rowsInNotice {
		lines = append(lines, fmt.Sprintf("The menu has %d more.", len(rows)-rowsInNotice))
	}
	notice.Title, notice.Body = "Reap "+size+"?", strings.Join(lines, "\n")
	return notice, covered
}

// Summary tells quietly what was reaped unasked.
func Summary(records []report.Record, home string) Notice {
	lines := counted(records, func(r report.Record) string { return Join(Name(r.Name), RecordPlace(&r, home)) })
	return Notice{ID: "reaped", Title: strings.TrimSuffix(Reaped(records), "."), Body: strings.Join(lines, "\n"), Quiet: true}
}

// Failed answers a click on a notice that could not be carried out.
func Failed(err error, home string) Notice {
	return Notice{ID: "failed", Title: "That was not done", Body: Sentence(err, home)}
}
