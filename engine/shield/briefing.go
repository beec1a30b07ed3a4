package shield

import (
	"cmp"
	"slices"
	"strings"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

// Briefing tells a session that starts which of its repository's ports are taken, and what ended sessions left there.
// It has at most five lines, and is empty if there is nothing to tell.
func Briefing(in *job.Inventory, caller Caller) string {
	o, found := ownershipFor(in, caller)
	if !found || caller.Folder == "" {
		return ""
	}
	var listening, left []Match
	here := in.Locate(caller.Folder)
	for _, j := range in.All() {
		if j.IsHost() || j.Kind == job.Server || !isNear(j.Place, here, caller.Folder, in.Home) {
			continue
		}
		m := Match{Job: j, Whose: o.whose(j), Processes: []*proc.Process{j.Root()}}
		switch {
		case m.Whose == Leftover:
			left = append(left, m)
		case len(j.Ports) > 0 && m.Whose != Own:
			listening = append(listening, m)
		}
	}
	if listening == nil && left == nil {
		return ""
	}

	lines := []string{"Agent Reaper: these already run in this repository. Use another port rather than stop what is not yours."}
	const mostOwners = 3
	groups := byOwner(listening)
	for i, group := range groups[:min(len(groups), mostOwners)] {
		if i == mostOwners-1 && len(groups) > mostOwners {
			lines = append(lines, "- "+listed(slices.Concat(groups[i:]...))+": others'; `reap ports` says whose")
		} else {
			lines = append(lines, "- "+listed(group)+": "+ownerOf(group[0]))
		}
	}
	if left != nil {
		// Those that hold a port are the ones that get in the way.
		slices.SortStableFunc(left, func(a, b Match) int { return cmp.Compare(len(b.Job.Ports), len(a.Job.Ports)) })
		lines = append(lines, "- "+listed(left)+": left by an ended session; if one is in your way, `reap kill PID` stops it")
	}
	return strings.Join(lines, "\n")
}

// isNear reports whether a place is in the same repository as a folder, in any worktree, or else below that folder.
func isNear(place job.Place, here job.Checkout, folder, home string) bool {
	switch {
	case here.Repository != "" && here.Worktree != home:
		return place.Repository == here.Repository
	case proc.IsUnder(home, folder):
		return place.Folder == folder // everything is below the home folder
	default:
		return proc.IsUnder(place.Folder, folder)
	}
}
