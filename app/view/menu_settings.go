package view

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func (s State) settingsItem() Item {
	login := Item{Label: "Open at Login", Checkable: true, Checked: s.AtLogin, Request: SetLogin(!s.AtLogin)}
	if s.LoginNeedsApproval {
		login.Label += " (allow it in System Settings)"
	}
	if s.Report == nil {
		return Item{Label: "Settings", Items: []Item{login, editConfigItem()}}
	}
	chosen := s.Report.Settings
	automation := func(label string, which verdict.Automation) Item {
		return Item{Label: label, Checkable: true, Checked: chosen.Automation == which, Request: SetAutomation(which)}
	}
	return Item{Label: "Settings", Items: []Item{
		{Label: "Reap Automatically", Items: []Item{
			automation("Nothing", verdict.ReapNothing),
			automation("Proven Leaks", verdict.ReapProven),
			automation("Suspected Leaks Too", verdict.ReapAll),
		}},
		switchItem("Stop Runaway Commands", settings.StopRunaways, chosen.StopRunaways),
		{Label: "Notifications", Items: divided(s.refusalItems(), []Item{
			switchItem("Ask for Approval", settings.NotifyApprovals, chosen.NotifyApprovals),
			switchItem("Say What Was Reaped", settings.NotifyReaped, chosen.NotifyReaped),
			switchItem("Say When an Agent Needs You", settings.NotifyAgents, chosen.NotifyAgents),
			switchItem("Play a Sound for That", settings.NotifySound, chosen.NotifySound),
		})},
		switchItem("Icon Only", settings.IconOnly, chosen.IconOnly),
		login,
		s.whitelistItem(),
		editConfigItem(),
	}}
}

func switchItem(label string, which settings.Switch, on bool) Item {
	return Item{Label: label, Checkable: true, Checked: on, Request: SetSwitch{which, !on}}
}

func editConfigItem() Item { return Item{Label: "Edit Config…", Request: EditConfig{}} }

func (s State) whitelistItem() Item {
	if len(s.Report.Whitelist) == 0 {
		return Item{Label: "Whitelist", Items: []Item{{Label: "Nothing is whitelisted"}}}
	}
	return Item{Label: "Whitelist", Items: capped(s.Report.Whitelist, rowsInSubmenu, nil, func(entry *settings.Entry) Item {
		item := Item{Label: Join(patternName(entry.Pattern), Project(entry.Project, s.Home))}
		if entry.Project != "" {
			item.Items = paragraph("", "In "+WithTilde(entry.Project, s.Home), false)
		}
		if !entry.Until.IsZero() {
			item.Items = append(item.Items, Item{Label: "Until " + DayAndTime(entry.Until, s.Report.Snapshot.Now)})
		}
		// The program never rewrites the user's own file.
		if entry.File == s.ConfigFile {
			item.Items = append(item.Items, Item{Label: place(entry.File, entry.Line)}, editConfigItem())
		} else {
			item.Items = append(item.Items, Item{Label: "Remove", Request: Unwhitelist{entry.Pattern, entry.Project}})
		}
		return item
	})}
}

func patternName(pattern string) string {
	if pattern == "" {
		return "Everything"
	}
	// A path is known by its end.
	if name := Pattern(pattern); settings.SubjectOf(pattern) != pattern && path.IsAbs(name) {
		return Name(path.Base(name))
	}
	return Name(Pattern(pattern))
}

func place(file string, line int) string {
	if line == 0 {
		return path.Base(file)
	}
	return fmt.Sprintf("%s, line %d", path.Base(file), line)
}

// settingsFault says where the settings are wrong, if that is the problem.
func settingsFault(problem error) string {
	if fault, is := errors.AsType[*settings.Problem](problem); is {
		return "Not reaping: fix " + place(fault.Path, fault.Line)
	}
	return ""
}

// Warnings gives the first warning about the settings, and says where the rest are. It is empty if there are none.
func Warnings(warnings []error, home string) string {
	switch len(warnings) {
	case 0:
		return ""
	case 1:
		return Sentence(warnings[0], home)
	default:
		return Sentence(warnings[0], home) + " `reap config check` lists all " + strconv.Itoa(len(warnings)) + "."
	}
}

// Sentence is an error as a person reads it. Most begin with the name of a program or a file, which keeps its case.
func Sentence(err error, home string) string {
	text := words.Clean(WithTilde(err.Error(), home))
	if first, _, _ := strings.Cut(text, " "); slices.Contains([]string{"a", "it", "its", "no", "nothing", "the", "this"}, first) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
