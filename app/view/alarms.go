package view

import (
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine/alarm"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// AlarmButtons are what can be done about an alarm.
func AlarmButtons(a *alarm.Alarm) (buttons []Button) {
	button := func(kind report.Kind) Button { return Button{ActionOf(kind).Label, Act{Kind: kind, Alarm: a.Key}} }
	keep := button(report.Silence)
	if a.Folder != "" {
		return []Button{button(report.RemoveOutput), keep}
	}
	if a.Stoppable {
		buttons = append(buttons, button(report.StopAlarmed))
	}
	if a.Stoppable && !a.Holder.IsHost() {
		keep.Request = Act{Kind: report.Keep, Targets: []proc.ID{a.Job}}
	}
	return append(buttons, keep)
}

// alarmText adds to an alarm's message what Stop This Job would cost, where that is more than one command.
func alarmText(a *alarm.Alarm) string {
	sentences := []string{a.Message}
	switch j := a.Holder; {
	case !a.Stoppable:
	case j.Kind == job.Agent:
		sentences = append(sentences, "To stop it ends the agent, with its servers and commands.")
	case j.Kind == job.Server:
		sentences = append(sentences, "It is a server, whose tools the agent would lose.")
	case j.Spared != "":
		sentences = append(sentences, j.Spared)
	}
	return strings.Join(sentences, "\n")
}

// AlarmNotice tells of an alarm.
func AlarmNotice(a *alarm.Alarm) Notice {
	return Notice{ID: fmt.Sprint("alarm-", a.Key), Title: a.Title, Body: alarmText(a), Buttons: AlarmButtons(a)}
}

// RunawayStopped tells that stop_runaways has acted.
func RunawayStopped(r *report.Record) Notice {
	title := "Stopped "
	if r.Survivors() > 0 {
		title = "Could not stop "
	}
	return Notice{ID: fmt.Sprint("runaway-", r.Processes[0].ID), Title: title + Name(r.Name) + ", a runaway", Body: words.Clean(r.Reason)}
}

// AlarmAdvice says what to type about an alarm, or is empty.
func AlarmAdvice(a *alarm.Alarm) string {
	switch {
	case a.Folder != "":
		return "`reap do remove-output` deletes it."
	case a.Stoppable:
		return fmt.Sprintf("`reap kill %d` stops it.", a.PID)
	default:
		return ""
	}
}

func (s State) alarmItems() []Item {
	return capped(s.Alarms, rowsInMenu, nil, func(a *alarm.Alarm) Item {
		item := Item{Key: fmt.Sprint("alarm ", a.Key, a.Title), Label: "⚠ " + a.Title}
		item.Busy = slices.ContainsFunc(s.Pending, func(pending Act) bool { return pending.Alarm == a.Key })
		var choices []Item
		for _, button := range AlarmButtons(a) {
			choices = append(choices, Item{Label: button.Label, Request: button.Request})
		}
		item.Items = divided(paragraph("about", alarmText(a), true), choices)
		return item
	})
}

func removedOutput(r *report.Report) string {
	return "Removed " + words.Bytes(r.Removed) + " of task output."
}

func silenced(*report.Report) string { return "That alarm will not come again." }
