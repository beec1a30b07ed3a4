package shield

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// Message is what the model is told.
func (r *Refusal) Message() string {
	const mostOwners = 5
	var others, own, left []Match
	for _, m := range r.Matches {
		switch m.Whose {
		case Own:
			own = append(own, m)
		case Leftover:
			left = append(left, m)
		default:
			others = append(others, m)
		}
	}
	lines := []string{"Agent Reaper refused this command, and none of it ran. Its " + r.Kind + " would signal what is not yours to stop:"}
	groups := byOwner(others)
	for _, group := range groups[:min(len(groups), mostOwners)] {
		lines = append(lines, "- "+listed(group)+": "+ownerOf(group[0]))
	}
	if len(groups) > mostOwners {
		lines = append(lines, fmt.Sprintf("- and those of %d more owners", len(groups)-mostOwners))
	}
	ownLine := "None of the matches is a job of your own."
	if own != nil {
		ownLine = "Your own among the matches: " + listed(own) + "."
	}
	if left != nil {
		ownLine += " Left by ended sessions, and free to stop: " + listed(left) + "."
	}
	return strings.Join(append(lines, ownLine,
		"Stop your own with `reap kill --mine`, or by PID. Leave the others running: use another port, or ask the user."), "\n")
}

// Record is the refusal as the history has it.
func (r *Refusal) Record(caller Caller, now time.Time) report.Refusal {
	counts := map[string]int{}
	var owners []string
	for _, m := range r.Matches {
		agent := agents.Title(m.Job.Owner.Agent)
		owner := map[Whose]string{
			Itself: "the agent itself", AnotherAgent: "another " + agent, OfAnotherAgent: "another " + agent + "'s jobs",
			OfUser: "yours", OfService: "a service", Leftover: "an ended agent", Own: "its own jobs",
		}[m.Whose]
		if counts[owner] == 0 {
			owners = append(owners, owner)
		}
		counts[owner] += len(m.Processes)
	}
	for i, owner := range owners {
		owners[i] = words.Count(counts[owner], "process") + " of " + owner
	}
	return report.Refusal{Time: now, Agent: caller.Type, Project: caller.Folder, Kind: r.Kind, Owners: owners}
}

func byOwner(matches []Match) (groups [][]Match) {
	slices.SortStableFunc(matches, func(a, b Match) int { return int(a.Whose - b.Whose) })
	position := map[string]int{}
	for _, m := range matches {
		owner := ownerOf(m)
		if _, seen := position[owner]; !seen {
			position[owner], groups = len(groups), append(groups, nil)
		}
		groups[position[owner]] = append(groups[position[owner]], m)
	}
	return groups
}

func ownerOf(m Match) string {
	owner := m.Job.Owner
	agent := "another " + agents.Title(owner.Agent) + " session"
	if owner.Process != nil {
		agent += fmt.Sprintf(" (PID %d, in %s)", owner.Process.PID, quoted(path.Base(owner.Process.Cwd)))
	}
	switch m.Whose {
	case Itself:
		return "you yourself"
	case AnotherAgent:
		return "another agent, which is running"
	case OfAnotherAgent:
		return "the work of " + agent
	case OfService:
		return "a service of the user's"
	case Leftover:
		return "left by an ended " + agents.Title(owner.Agent) + " session"
	case Own:
		return "yours"
	default:
		return "the user's own"
	}
}

// listed names the first few jobs, with the PIDs that are meant.
func listed(matches []Match) string {
	const mostJobs, mostNumbers = 4, 3
	var names []string
	for _, m := range matches[:min(len(matches), mostJobs)] {
		pids := pidsOf(m.Processes)
		facts := "PID " + strings.Join(pids[:min(len(pids), mostNumbers)], " ")
		if m.Job.Kind == job.Container {
			facts = "a container"
		}
		for _, port := range m.Job.Ports[:min(len(m.Job.Ports), mostNumbers)] {
			facts += fmt.Sprintf(", port %d", port.Number)
		}
		names = append(names, nameOf(m.Job)+" ("+facts+")")
	}
	if len(matches) > mostJobs {
		names = append(names, fmt.Sprintf("and %d more", len(matches)-mostJobs))
	}
	return strings.Join(names, ", ")
}

func nameOf(j *job.Job) string {
	if j.Kind == job.Agent && j.Root().Program.Agent != "" {
		return agents.Title(j.Root().Program.Agent)
	}
	return quoted(cmp.Or(j.Name, j.Root().Name))
}

// quoted makes a name that any process can choose too short and too plain to be an instruction, or to end its quotes.
func quoted(name string) string {
	const mostWords, longest = 2, 24
	parts := strings.Fields(name)
	plain := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || strings.ContainsRune(" .-_@+", r) {
			return r
		}
		return '?'
	}, strings.Join(parts[:min(len(parts), mostWords)], " "))
	return `"` + words.Clip(plain, longest) + `"`
}
