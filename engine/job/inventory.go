package job

import (
	"cmp"
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/typed"
	"agentreaper/engine/verdict"
)

// Case is all that an inventory rests on.
type Case struct {
	Snapshot *proc.Snapshot
	// Read fills in details of the snapshot.
	Read func(*proc.Snapshot, []proc.Need)
	// Findings and Inquiry are from a judgement of the snapshot. The findings have their Next.
	Findings []verdict.Finding
	Inquiry  *verdict.Inquiry
	// Listeners is called at most once.
	Listeners func(*proc.Snapshot) ([]proc.Listener, error)
	// Published returns the containers that publish ports. It is called at most once, and may be nil.
	Published func([]proc.Listener) []proc.Container
	// Locate returns the checkout that a folder is in.
	Locate func(folder string) Checkout
	Home   string
	// Projects narrow the lists to jobs that work under every one of these folders.
	Projects []string
}

// Inventory is the jobs of one snapshot. It works out only what it is asked for, and gives the same answers in any order.
type Inventory struct {
	Case
	// Problem is why the ports could not be read. Every job then seems to have none.
	Problem error

	jobs     map[*proc.Process]*Job // by each member
	places   []*Place               // of the jobs that have been described
	begins   map[*proc.Process]bool
	findings map[*proc.Process]*verdict.Finding // by each member
	// callers are the program that looks, and its ancestors.
	callers     map[*proc.Process]bool
	listeners   []proc.Listener
	listened    bool
	containerOn map[portOf]string
}

// New returns the inventory of a case. It reads nothing yet.
func New(c Case) *Inventory {
	in := &Inventory{
		Case: c, jobs: map[*proc.Process]*Job{}, begins: map[*proc.Process]bool{},
		findings: map[*proc.Process]*verdict.Finding{}, callers: map[*proc.Process]bool{}, containerOn: map[portOf]string{},
	}
	for i := range c.Findings {
		for _, p := range c.Findings[i].Members {
			in.findings[p] = &c.Findings[i]
		}
	}
	for p := c.Snapshot.ByPID(c.Snapshot.Self); p != nil && !in.callers[p]; p = c.Snapshot.ParentOf(p) {
		in.callers[p] = true
	}
	return in
}

// Of returns the job that holds a process, whoever's it is. It is nil only for nil.
func (in *Inventory) Of(p *proc.Process) *Job {
	if p == nil {
		return nil
	}
	return in.OfEach([]*proc.Process{p})[0]
}

// OfEach returns the jobs that hold the processes, each once, in the order of their first members among them.
func (in *Inventory) OfEach(processes []*proc.Process) (jobs []*Job) {
	in.read(proc.Command, processes...) // cut would read them one by one, on one core
	listed := map[*Job]bool{}
	for _, p := range processes {
		if j := in.cut(p); !listed[j] {
			listed[j], jobs = true, append(jobs, j)
		}
	}
	in.describe(jobs)
	return jobs
}

// All returns the agents with their servers and commands, the detached trees, the catalogued programs and all that
// listens, oldest first. Shells, apps and services are left out unless they listen.
func (in *Inventory) All() []*Job {
	own := in.Snapshot.Own()
	tops := slices.DeleteFunc(slices.Clone(own), func(p *proc.Process) bool { return !in.Inquiry.IsTop(p) })
	in.read(proc.Command|proc.Launcher, tops...)
	wanted := slices.DeleteFunc(own, func(p *proc.Process) bool {
		if in.callers[p] && p.Program.Kind == catalog.Reaper {
			return true
		}
		if in.findings[p] != nil || in.listens(p) {
			return false
		}
		return !in.Inquiry.IsTop(p) || p.Launch == proc.Service || p.Launch == proc.MaybeService || in.isHost(p) || !in.Inquiry.Origin(p).Detached
	})
	return in.list(slices.Concat(wanted, in.standIns(), slices.DeleteFunc(in.holders(0), func(p *proc.Process) bool { return !isStandIn(p) })))
}

// Under returns every job of the user's that has a process in a folder or below it, oldest first.
func (in *Inventory) Under(folder string) []*Job {
	own := append(in.Snapshot.Own(), in.standIns()...)
	in.read(proc.Folder, own...)
	return in.list(slices.DeleteFunc(own, func(p *proc.Process) bool { return !proc.IsUnder(p.Cwd, folder) }))
}

func (in *Inventory) list(processes []*proc.Process) []*Job {
	jobs := slices.DeleteFunc(in.OfEach(processes), func(j *Job) bool { return j.Root().Gone && j.Kind != Container || !in.Covers(j) })
	slices.SortFunc(jobs, func(a, b *Job) int { return a.Root().Compare(b.Root().ID) })
	return jobs
}

// Covers reports whether a job works in the case's projects.
func (in *Inventory) Covers(j *Job) bool {
	return !slices.ContainsFunc(in.Projects, func(project string) bool { return !j.WorksUnder(project) })
}

// Explain returns a job's finding with all its evidence.
func (in *Inventory) Explain(j *Job) *verdict.Finding {
	explained := in.Inquiry.Explain(*j.Finding)
	return &explained
}

// describe fills in all that cut has left out.
func (in *Inventory) describe(jobs []*Job) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Finding != nil })
	var members []*proc.Process
	for _, j := range jobs {
		members = append(members, j.Members...)
	}
	in.read(proc.Command|proc.Usage, members...)
	for _, j := range jobs {
		if j.Kind == Container {
			in.describeContainer(j)
		} else {
			in.judge(j)
			j.Command, j.Owner = typed.Of(j.Members).Line, in.ownerOf(j)
		}
		j.Name, j.Ports, j.Place = j.Finding.Name, in.portsOf(j), Place{Folder: j.Finding.Project, Deleted: j.Finding.Main.CwdDeleted}
		j.Place.Checkout = in.Locate(j.Place.Folder)
	}
	if len(jobs) == 0 {
		return
	}
	for _, j := range jobs {
		if in.Covers(j) {
			in.places = append(in.places, &j.Place)
		} else {
			Label([]*Place{&j.Place}, in.Home) // no list shows it beside the others
		}
	}
	Label(in.places, in.Home)
}

// judge gives a job its finding, and what follows from that.
func (in *Inventory) judge(j *Job) {
	root, around := j.Root(), in.findings[j.Root()]
	covered := j.Members
	if j.Kind == Agent {
		covered = in.withWork(j)
	}
	if around != nil && around.Root() == root && (around.Verdict != verdict.Protected || len(around.Members) == len(covered)) {
		j.Finding = around
	} else {
		finding := in.Inquiry.Describe(covered)
		finding.Next, j.Finding = verdict.LeftAlone, &finding
	}
	around = cmp.Or(around, j.Finding)
	j.Next, j.ReadyIn = around.Next, around.ReadyIn
	switch {
	case j.Kind == Foreign:
		j.Untouchable = j.Finding.Reason
		return
	case in.callers[root]:
		j.Untouchable = "This very command runs under it."
	case root.Program.Kind == catalog.Reaper && !verdict.IsGuard(root):
		j.Untouchable = "It is Agent Reaper itself."
	}
	j.Spared, j.Kept = in.Inquiry.Spares(j.Members), in.Inquiry.IsKept(j.Members)
}

// withWork returns an agent's processes, and those of the servers and commands that it is the parent of.
func (in *Inventory) withWork(agent *Job) []*proc.Process {
	return in.Snapshot.Tree(agent.Root(), func(p *proc.Process) bool {
		j := in.cut(p)
		return j != agent && (j.IsHost() || j.Kind == Foreign)
	})
}

// read fills in facts of processes, where they have not been tried.
func (in *Inventory) read(facts proc.Fact, processes ...*proc.Process) {
	var needs []proc.Need
	for _, p := range processes {
		if missing := p.Unasked(facts); missing != 0 {
			needs = append(needs, proc.Need{Process: p, Facts: missing})
		}
	}
	if needs != nil {
		in.Read(in.Snapshot, needs)
	}
}
