package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/alarm"
	"agentreaper/engine/report"
)

// alarmJSON is the public format of an alarm.
type alarmJSON struct {
	Kind    alarm.Kind `json:"kind"`
	PID     int        `json:"pid"`  // 0 if it names no job
	PIDs    []int      `json:"pids"` // of the whole job
	Name    string     `json:"name"`
	Path    string     `json:"path"` // the folder of task output
	Message string     `json:"message"`
	CanStop bool       `json:"can_stop"`
}

func alarmsOf(e *engine.Engine, found *report.Report) []alarmJSON {
	e.SampleAlarms(found)
	alarms := []alarmJSON{}
	for _, a := range found.Alarms.Raised {
		entry := alarmJSON{Kind: a.Kind, PID: a.PID, PIDs: []int{}, Path: a.Folder, Message: a.Message, CanStop: a.Stoppable}
		if a.Holder != nil {
			entry.Name = a.Holder.Name
			for _, p := range a.Holder.Members {
				entry.PIDs = append(entry.PIDs, p.PID)
			}
		}
		alarms = append(alarms, entry)
	}
	return alarms
}

// alarms prints the first few of a report's alarms, and counts the rest.
func (p *page) alarms(found *report.Report, most int) {
	raised := found.Alarms.Raised
	for i := range raised[:min(len(raised), most)] {
		p.Prose(term.Red, strings.TrimSpace("Alarm: "+raised[i].Message+" "+view.AlarmAdvice(&raised[i])))
	}
	if len(raised) > most {
		p.Prose(term.Red, "`reap status` shows all "+strconv.Itoa(len(raised))+" alarms.")
	}
}

func removeOutputCommand() *cobra.Command {
	action := view.ActionOf(report.RemoveOutput)
	cmd := &cobra.Command{Use: string(action.Kind) + " [FOLDER]", Short: action.Help, Args: cobra.MaximumNArgs(1)}
	yes := yesFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		found, err := e.Preview()
		if err != nil {
			return err
		}
		e.FindAlarms(found)
		chosen := slices.DeleteFunc(found.Alarms.Raised, func(a alarm.Alarm) bool {
			return a.Folder == "" || len(args) > 0 && a.Folder != filepath.Clean(args[0])
		})
		switch {
		case len(chosen) == 0 && len(args) > 0:
			return fmt.Errorf("no alarm is about task output in %s; `reap status` lists the alarms", args[0])
		case len(chosen) == 0:
			return out.say(nil, "No run that has ended has left much task output.")
		}
		for _, a := range chosen {
			out.Prose(term.Plain, a.Message)
		}
		if err := out.mustConfirm(*yes, "Delete it?", "Nothing was removed."); err != nil {
			return err
		}
		total, failures := *found, []error{}
		for _, a := range chosen {
			done, err := e.Act(report.Action{Kind: action.Kind, Alarm: a.Key}, cmd.CommandPath())
			if done != nil {
				total.Removed += done.Removed
			}
			failures = append(failures, err)
		}
		out.Prose(term.Green, view.OutcomeOf(action.Kind, &total).Text)
		return errors.Join(failures...)
	})
	return cmd
}
