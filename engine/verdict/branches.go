package verdict

import (
	"slices"

	"agentreaper/engine/proc"
)

// targets returns the picks function of an intent that names all that it would stop. reason goes into the history.
func targets(reason string) func(*judge) []Finding {
	return func(j *judge) (findings []Finding) {
		named := map[proc.ID]bool{}
		for _, id := range j.Intent.Targets {
			named[id] = true
		}
		all := j.inspect(slices.DeleteFunc(slices.Clone(j.Snapshot.Processes), func(p *proc.Process) bool { return !named[p.ID] }))
		for _, p := range all.members {
			if !all.has(j.Snapshot.ParentOf(p)) {
				findings = j.pick(findings, p, all, func(p *proc.Process) bool { return !named[p.ID] }, origin{}, reason)
			}
		}
		return findings
	}
}

// inspect reads all that the protections need to know of processes that an intent has picked.
func (j *judge) inspect(processes []*proc.Process) *tree {
	j.need(proc.Command|proc.Usage|proc.Folder|proc.Descriptors, processes...)
	j.fetch()
	return &tree{members: processes, opened: true, ends: endsOf(processes)}
}

// pick adds to findings the tree under root, a member of all, without the branches that skip names or that a
// protection spares.
func (j *judge) pick(findings []Finding, root *proc.Process, all *tree, skip func(*proc.Process) bool, o origin, reason string) []Finding {
	leftOut := func(p *proc.Process) bool {
		if skip(p) {
			return true
		}
		protection, why := j.protectionOfOne(p, all)
		if protection != "" {
			j.spare(p, protection, why)
		}
		return protection != ""
	}
	if leftOut(root) {
		return findings
	}
	t := newTree(j.Snapshot.Tree(root, leftOut))
	t.origin, t.reason = o, reason
	j.measure(t)
	finding := j.describe(t)
	finding.Verdict = KillReady
	return append(findings, finding)
}

func (j *judge) protectionOfOne(p *proc.Process, all *tree) (Protection, string) {
	t := newTree([]*proc.Process{p})
	t.pickedFrom, t.opened, t.ends = all, true, all.ends
	return j.protectionOf(t)
}

// spare notes that p is left running, and why.
func (j *judge) spare(p *proc.Process, protection Protection, reason string) {
	if !slices.ContainsFunc(j.spared, func(f Finding) bool { return f.Root() == p }) {
		t := newTree([]*proc.Process{p})
		t.protection, t.reason = protection, reason
		j.spared = append(j.spared, j.describe(t))
	}
}
