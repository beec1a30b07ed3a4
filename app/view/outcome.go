package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Outcome says what an action really did, which can differ from what was asked.
type Outcome struct {
	Text string
	// Warning is what went wrong with an action that went ahead, such as a stop whose record could not be written.
	Warning string
	At      time.Time
}

// OutcomeOf words the outcome in the report that an action returned.
func OutcomeOf(kind report.Kind, r *report.Report) Outcome {
	outcome := Outcome{Text: ActionOf(kind).done(r), At: r.Snapshot.Now}
	if err := errors.Join(r.NotFrozen, r.Unrecorded, r.Problems.Settings); err != nil {
		outcome.Warning = Sentence(err, r.Home)
	}
	return outcome
}

func (o Outcome) String() string { return strings.TrimSpace(o.Text + " " + o.Warning) }

// Notice answers a click on a notification.
func (o Outcome) Notice() Notice {
	return Notice{ID: "outcome", Title: "Done", Body: o.String(), Quiet: o.Warning == ""}
}

// Reaped sums up what was stopped: "Reaped 9 processes and freed 1.4 GB."
func Reaped(records []report.Record) string {
	freed, survivors := report.Freed(records), 0
	for i := range records {
		// A container with no client counts as a process, but has a sentence of its own.
		if records[i].Kind != string(catalog.Container) {
			survivors += records[i].Survivors()
		}
	}
	if _, runningOn := report.ContainersIn(records...); freed.Processes+survivors == 0 && runningOn != nil {
		return Containers(records...)
	}
	summary := "Reaped " + words.Count(freed.Processes, "process") + " and freed " + words.Bytes(freed.Memory) + "."
	if survivors > 0 {
		summary += " " + words.Count(survivors, "process") + " could not be stopped."
	}
	return strings.TrimSpace(summary + " " + Containers(records...))
}

func reaped(r *report.Report) string {
	_, told := report.ContainersIn(r.Stopped...)
	left := slices.DeleteFunc(slices.Clone(r.Left), func(f verdict.Finding) bool {
		return f.Clientless && slices.ContainsFunc(told, func(c report.Container) bool { return c.ID == f.Containers[0].ID })
	})
	return strings.TrimSpace(Reaped(r.Stopped) + " " + about(r, left, "Still running: %s."))
}

func whitelisted(r *report.Report) string {
	return strings.TrimSpace(about(r, r.Whitelisted, "Whitelisted %s.") + " " +
		about(r, r.NowKept, "Whitelisting %s would spare every program of that name, so it is only kept until it exits."))
}

// about puts the names of findings into a sentence. It is empty if there are none.
func about(r *report.Report, findings []verdict.Finding, sentence string) string {
	if len(findings) == 0 {
		return ""
	}
	return fmt.Sprintf(sentence, strings.Join(counted(findings, func(f verdict.Finding) string { return title(f.Name, f.Project, r.Home) }), ", "))
}

// counted names the first few groups of elements that have the same name: "3× vite".
func counted[T any](list []T, nameOf func(T) string) (names []string) {
	for _, alike := range Group(list, nameOf) {
		names = append(names, Times(len(alike), nameOf(alike[0])))
	}
	return firstFew(names, rowsInNotice)
}

func title(name, project, home string) string { return Join(Name(name), Project(project, home)) }
