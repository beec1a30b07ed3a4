package view

import (
	"cmp"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
	"agentreaper/engine/report"
	"agentreaper/engine/typed"
)

// RecordTitle is a reaped job as it is named in a sentence: "vite · shop · :5174".
func RecordTitle(r *report.Record, home string) string {
	return Join(Name(r.Name), RecordPlace(r, home), Ports(r.Ports))
}

// RecordPlace is where a reaped job worked: its repository and branch, or else its folder's name.
func RecordPlace(r *report.Record, home string) string {
	return cmp.Or(shortPlace(r.Place), Project(r.Project, home))
}

// Unwrapped is a stored command line, less the wrapper that an agent put around the command in it.
func Unwrapped(line string) string {
	shell, script, _ := strings.Cut(strings.Replace(line, " -c -l ", " -c ", 1), " -c ")
	if agent, command := agents.ToolCommand(script, ""); agent != "" && command != "" {
		return shell + ": " + command
	}
	return line
}

// WhyNotAgain completes a sentence that begins with a reaped job's name. It is empty if the job can be started again.
func WhyNotAgain(r *report.Record) string {
	switch {
	case r.ServesStdio:
		return "only talked to the program that started it, and is of no use in a terminal. Restart that program, or reconnect the server in it."
	case r.Fidelity == typed.Masked:
		return "may have had a secret in its command, which was not kept. Run it yourself, with " + mask.Hidden + " filled in."
	case r.Fidelity == typed.Incomplete:
		return "had a command that could not be kept whole. Start it yourself."
	case r.Folder == "" || strings.Contains(r.Folder, mask.Hidden):
		return "ran in a folder whose name could not be kept. Run its command there yourself."
	case r.Survivors() > 0:
		return "could not be stopped, and may still be running. `reap top` shows what runs."
	default:
		return ""
	}
}
