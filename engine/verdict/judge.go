package verdict

import (
	"cmp"
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Case is all that a judgement rests on.
type Case struct {
	Snapshot *proc.Snapshot
	// Read fills in details of the snapshot. It is called a few times, each for all that the next step needs, so that
	// most processes are never looked at closely. What it leaves out is unknown, and unknown never counts towards a kill.
	Read func(*proc.Snapshot, []proc.Need)
	// Hidden reports whether a PID that the snapshot lacks belongs to a process that the system hides. It may be nil.
	Hidden func(pid int) bool
	// Holder returns the process that holds the far end of a connection, or nil. It may be nil.
	Holder func(*proc.Snapshot, proc.Descriptor) *proc.Process
	// Blind are the signs that the self-check found this system not to show.
	Blind   proc.Signs
	Catalog *catalog.Catalog
	Memory  Memory
	Policy  Policy
	Intent  Intent

	// Kept are processes whose trees the user has spared until they exit.
	Kept []proc.ID
	// Projects narrow the ruling to trees that work under every one of these folders.
	Projects []string
	// Explain asks for a finding about this process, whatever it is, with all the evidence.
	Explain proc.ID
}

// Ruling is the outcome of a judgement.
type Ruling struct {
	// Findings are in the order of their roots' births.
	Findings []Finding
	// Stop are the trees that the intent covers.
	Stop []Finding
	// Spared are the processes that a stop of agents reaches and leaves running, each with all below it.
	Spared    []Finding
	Explained *Finding
	// Memory is what the next sweep should be given, if this one counts as a sweep.
	Memory Memory
}

// judge is the state of one judgement.
type judge struct {
	Case
	terms terms
	next  Memory
	needs []proc.Need

	forest     []*tree
	agents     []*proc.Process // the living ones, oldest first
	nameless   *proc.Process   // one that may be an agent, but whose command could not be read
	adopters   map[int]bool
	terminals  map[proc.Device]bool
	rules      ruleMatches
	spared     []Finding
	keptCopies map[int][]proc.ID // by the position of a dedupe rule
}

// Judge is the one decision function. Previews, sweeps, approvals and teardowns differ only in their Intent.
func Judge(c Case) Ruling {
	if c.Memory.Boot != c.Snapshot.Boot {
		c.Memory = Memory{}
	}
	j := &judge{Case: c, terms: termsOf(c.Intent.Purpose), next: c.Memory.successor(c.Snapshot.Boot)}
	if c.Intent.Purpose == TearDown {
		return Ruling{Stop: j.tearDown(), Memory: c.Memory}
	}
	j.survey()
	j.matchRules()
	j.traceLineage()
	suspects := j.joinPipelines(j.suspects())
	j.traceOrigins(suspects)
	j.weigh(suspects)
	return j.rule(j.carve())
}

func (j *judge) rule(trees []*tree) Ruling {
	slices.SortFunc(trees, func(a, b *tree) int { return a.root().Compare(b.root().ID) })
	j.holdBroadRules(trees)
	ruling := Ruling{Findings: make([]Finding, 0, len(trees)), Memory: j.next}
	for _, t := range trees {
		finding := j.describe(t)
		j.next.Watches[t.root().PID] = t.watch
		if t.holds(j.Explain) {
			explained := finding
			explained.Evidence = j.evidence(t)
			ruling.Explained = &explained
		}
		if t.onlyExplained || !j.inScope(t) {
			continue
		}
		ruling.Findings = append(ruling.Findings, finding)
		if j.covers(t, &finding) && len(ruling.Stop) < cmp.Or(j.terms.limit, len(trees)) {
			finding.Evidence = j.evidence(t)
			ruling.Stop = append(ruling.Stop, j.asShown(finding))
		}
	}
	if j.Intent.Purpose == StopAgents {
		ruling.Stop, ruling.Spared = j.stopAgents()
	}
	if p := j.Snapshot.Find(j.Explain); p != nil && ruling.Explained == nil {
		ruling.Explained = j.explainForeign(p)
	}
	return ruling
}

func (j *judge) inScope(t *tree) bool {
	return !slices.ContainsFunc(j.Projects, func(project string) bool { return !t.worksUnder(project) })
}

// need notes details for the next fetch.
func (j *judge) need(facts proc.Fact, processes ...*proc.Process) {
	for _, p := range processes {
		if missing := p.Unasked(facts); missing != 0 {
			j.needs = append(j.needs, proc.Need{Process: p, Facts: missing})
		}
	}
}

func (j *judge) fetch() {
	if len(j.needs) > 0 && j.Read != nil {
		j.Read(j.Snapshot, j.needs)
	}
	j.needs = j.needs[:0]
}
