package view

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// stopAllItem is the emergency stop. Its submenu is the confirmation: it names the agents, and its one choice acts on
// those.
func (s State) stopAllItem() Item {
	item := Item{Label: ActionOf(report.StopAll).Label}
	item.Busy = slices.ContainsFunc(s.Pending, func(a Act) bool { return a.Kind == report.StopAll })
	var names []string
	var targets []proc.ID
	for i := range s.Report.Findings {
		f := &s.Report.Findings[i]
		if first := slices.IndexFunc(f.Members, (*proc.Process).IsAgent); first >= 0 {
			names = append(names, s.agentLabel(f, f.Members[first]))
		}
		for _, p := range f.Members {
			if p.IsAgent() {
				targets = append(targets, p.ID)
			}
		}
	}
	if len(targets) == 0 {
		return item
	}
	confirm := Item{Label: "Stop " + words.Count(len(names), "Agent"), Request: Act{Kind: report.StopAll, Targets: targets}}
	item.Items = divided(
		capped(names, rowsInSubmenu, nil, func(name *string) Item { return Item{Label: *name} }),
		paragraph("", "What they started goes too. Unsaved work is lost.", false),
		[]Item{confirm},
	)
	return item
}

func (s State) agentLabel(f *verdict.Finding, agent *proc.Process) string {
	title := words.Clean(agents.Title(agent.Program.Agent))
	if agent.Program.Kind == catalog.Supervisor {
		return Join(title, "supervisor")
	}
	return Join(title, Project(f.Project, s.Report.Home))
}
