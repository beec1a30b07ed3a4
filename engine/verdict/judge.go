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
	// Exists reports whether a guard's witness file is still there. It may be nil.
	Exists func(path string) bool
	// Engines answers for containers. If it is nil, they are not looked for.
	Engines Engines
	// Repositories is asked only for a rule or a whitelist entry that holds in every worktree.
	Repositories Repositories
	// Blind are the signs that the self-check found this system not to show.
	Blind proc.Signs

	Catalog *catalog.Catalog
	Memory  Memory
	Policy  Policy
	Intent  Intent

	// Kept are processes whose trees the user has spared until they exit.
	Kept []proc.ID
	// Projects narrow the ruling to trees that work under every one of these folders.
	Projects []string
	// Only, if it is set, returns the processes that the question is about. Detached trees that hold none of them may then
	// be missing from the findings, so it is only for looking.
	Only func() []*proc.Process
}

// Ruling is the outcome of a judgement.
type Ruling struct {
	// Findings are in the order of their roots' births.
	Findings []Finding
	// Stop are the trees that the intent covers.
	Stop []Finding
	// Spared are the processes that the intent reaches and leaves running, each with all below it.
	Spared []Finding
	// Memory is what the next sweep should be given, if this one counts as a sweep.
	Memory Memory
	// Inquiry answers further questions about the same snapshot. It is nil if the intent looks only at its targets.
	Inquiry *Inquiry
}

// judge is the state of one judgement.
type judge struct {
	Case
	terms terms
	next  Memory
	needs []proc.Need

	forest   []*tree
	agents   []*proc.Process // the living ones, oldest first
	nameless *proc.Process   // one that may be an agent, but whose command could not be read
	adopters map[int]bool
	rules    ruleMatches
	surplus  map[*proc.Process]*tree // by their roots
	spared   []Finding

	clients      []*client // oldest first
	containers   []*tree   // those whose clients have died
	enginesNoted []string

	// These are worked out when they are first needed.
	terminals  map[proc.Device]bool
	hosts      []*tree
	tasksInUse []*tree
	portUsers  map[string][]*proc.Process
	pipedJobs  map[end]*proc.Process
	copies     map[string]int
	keptCopies map[int][]proc.ID // by the position of a dedupe rule
}

// Judge is the one decision function. Previews, sweeps, approvals and teardowns differ only in their Intent.
func Judge(c Case) Ruling {
	if c.Memory.Boot != c.Snapshot.Boot {
		c.Memory = Memory{}
	}
	j := &judge{Case: c, terms: intents[c.Intent.Purpose], next: c.Memory.successor(c.Snapshot.Boot)}
	ruling := Ruling{Memory: c.Memory}
	j.findClients()
	if j.terms.targetsOnly {
		j.clientless()
	} else {
		j.survey()
		j.prepareRules()
		j.traceLineage()
		suspects := j.joinPipelines(j.askedAbout(j.suspects()))
		j.traceOrigins(suspects)
		j.tieContainers()
		j.weigh(slices.DeleteFunc(suspects, func(t *tree) bool { return t.unweighed }))
		ruling = j.rule(append(j.findings(), j.clientless()...))
		ruling.Inquiry = &Inquiry{judge: j}
	}
	if j.terms.picks != nil {
		ruling.Stop = j.terms.picks(j)
		ruling.Spared = j.spared
	}
	ruling.Stop = j.withContainers(ruling.Stop)
	return ruling
}

// weigh finds each tree's protection or basis. Descriptors cost the most to read, so they are read only for trees that
// could still turn out to be candidates after a first pass over the protections.
func (j *judge) weigh(trees []*tree) {
	var open []*tree
	for _, t := range trees {
		j.measure(t)
		t.now.Disowned = t.was.Disowned || j.terms.disowns != nil && j.terms.disowns(j, t)
		t.firstPass = true
		if protection, _ := j.protectionOf(t); protection == "" && j.couldBeCandidate(t) {
			open = append(open, t)
		}
		t.firstPass = false
	}
	j.open(open)
	for _, t := range open {
		j.findOwnerByOutput(t)
	}
	for _, t := range open {
		t.proof = j.findProof(t)
		j.observe(t)
	}
	for _, t := range trees {
		t.protection, t.reason = j.protectionOf(t)
		if t.protection == "" && t.opened {
			j.findBasis(t)
		}
		if t.protection == "" && t.basis == "" {
			t.protection, t.reason = NoBasis, "What started it has ended, but nothing shows that it was an agent."
		}
		// Time at rest counts only while the tree is a candidate, or would be one but for its work.
		if t.protection != "" && t.protection != Working {
			t.now.Worked, t.now.Quiet = 0, 0
		}
	}
}

// open reads what trees have open, and what they have done.
func (j *judge) open(trees []*tree) {
	for _, t := range trees {
		j.need(proc.Descriptors|proc.Work, t.inspected()...)
		if main := t.main(); main.Program.Kind == catalog.Agent {
			j.need(proc.Environment, t.members...)
		}
	}
	j.fetch()
	for _, t := range trees {
		// A browser's helpers may be the only clients of the tree's own server or display.
		if t.listener(isHowItIsUsed) != nil {
			j.need(proc.Descriptors, t.members...)
		}
	}
	j.fetch()
	for _, t := range trees {
		t.opened, t.ends = true, endsOf(t.members)
	}
}

func (j *judge) rule(trees []*tree) Ruling {
	slices.SortFunc(trees, func(a, b *tree) int { return a.root().Compare(b.root().ID) })
	j.holdBroadRules(trees)
	ruling := Ruling{Findings: make([]Finding, 0, len(trees)), Memory: j.next}
	for _, t := range trees {
		finding := j.describe(t)
		if j.inScope(t) {
			ruling.Findings = append(ruling.Findings, finding)
			if j.covers(t, &ruling.Findings[len(ruling.Findings)-1]) && len(ruling.Stop) < cmp.Or(j.terms.limit, len(trees)) {
				finding.Evidence = j.evidence(t)
				ruling.Stop = append(ruling.Stop, j.asShown(finding))
			} else if t.basis != "" && j.terms.offers != nil && j.terms.offers(j.Intent, t) {
				t.now.Offered = true
			}
		}
		j.keepState(t)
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
