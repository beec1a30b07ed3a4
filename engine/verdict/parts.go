package verdict

import (
	"slices"
	"strconv"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// findings returns the trees that are findings. A candidate is one as it stands. Any other tree may hold a whole desktop,
// so each agent and each catalogued program in it becomes a finding of its own.
func (j *judge) findings() []*tree {
	surplus := j.weighSurplus()
	j.surplus = surplus
	var findings, parts []*tree
	for _, t := range j.forest {
		if t.unweighed {
			continue
		}
		if t.basis != "" {
			findings = append(findings, t)
			continue
		}
		t.suspect = t.suspect && !t.hostsOnly
		rest, cut := j.split(t, surplus)
		if t.suspect {
			t.members, t.memberSet = rest, nil
			findings = append(findings, t)
		}
		parts = append(parts, cut...)
	}
	for _, t := range parts {
		j.need(proc.Command|proc.Usage, t.members...)
	}
	j.fetch()
	for _, t := range parts {
		j.need(proc.Folder, t.root(), t.main())
	}
	j.fetch()
	for _, t := range parts {
		j.measure(t)
		j.protectPart(t)
	}
	for _, t := range surplus {
		findings = append(findings, t)
	}
	return append(findings, parts...)
}

// split cuts the findings out of a protected tree, and returns what is left of it along with them.
func (j *judge) split(t *tree, surplus map[*proc.Process]*tree) (rest []*proc.Process, cut []*tree) {
	var partOf map[int]*tree
	for _, p := range t.members {
		part, top := partOf[p.Parent], slices.Contains(t.tops, p)
		free := part == nil && !t.suspect
		switch {
		case surplus[p] != nil:
			part = surplus[p]
		case part != nil && part.surplus, top && t.suspect:
		case j.beginsAgent(p, top), free && (CanLeak(p) || j.rules.any(p)):
			part = &tree{tops: []*proc.Process{p}, detached: top && t.detached}
			cut = append(cut, part)
		}
		if part == nil {
			if t.suspect {
				rest = append(rest, p)
			}
			continue
		}
		if partOf == nil {
			partOf = map[int]*tree{}
		}
		partOf[p.PID] = part
		if !part.surplus {
			part.members = append(part.members, p)
		}
	}
	return rest, cut
}

func (j *judge) beginsAgent(p *proc.Process, top bool) bool {
	kind := p.Program.Kind
	return (kind == catalog.Agent || kind == catalog.Supervisor) && (top || !IsSameAgent(j.Snapshot.ParentOf(p), p))
}

// protectPart names what protects a part that was cut out of a protected tree.
func (j *judge) protectPart(t *tree) {
	if descent, _ := j.next.descent(t.root()); !descent.Disowned {
		t.origin = origin{agent: descent.Agent, lineage: descent, owner: j.Snapshot.Find(descent.Owner)}
	}
	t.ends = endsOf(t.members)
	t.protection, t.reason = j.protectionOf(t)
	if t.protection == "" {
		t.protection, t.reason = NoBasis, "No agent started it, and it is no program that agents are known to leave running."
	}
}

// explainForeign is the finding about a process that is not the user's.
func (j *judge) explainForeign(p *proc.Process) *Finding {
	j.need(proc.Command|proc.Usage, p)
	j.fetch()
	t := newTree([]*proc.Process{p})
	t.protection, t.reason = NotOurs, "It belongs to another user (uid "+strconv.Itoa(p.UID)+")."
	if p.System {
		t.reason = "It is part of the system."
	}
	j.measure(t)
	finding := j.describe(t)
	return &finding
}
