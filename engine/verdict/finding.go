// Package verdict decides what becomes of each process tree, from evidence of ownership. It is pure: a snapshot, a
// memory of earlier sweeps, a policy and an intent go in, and findings come out.
package verdict

import (
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Verdict is what may be done with a finding.
type Verdict string

// The three verdicts.
const (
	KillReady   Verdict = "kill-ready"
	Quarantined Verdict = "quarantined"
	Protected   Verdict = "protected"
)

// Basis is why an unprotected tree is a candidate.
type Basis string

// The bases. A protected finding has none.
const (
	Severed   Basis = "severed"
	Abandoned Basis = "abandoned"
	ByRule    Basis = "rule"
	Suspected Basis = "suspected"
)

// Protection is why a tree is not a candidate.
type Protection string

// The protections.
const (
	NotOurs        Protection = "not-ours"
	LiveOwner      Protection = "live-owner"
	LiveTerminal   Protection = "live-terminal"
	Service        Protection = "service"
	InteractiveApp Protection = "interactive-app"
	SharedDaemon   Protection = "shared-daemon"
	InUse          Protection = "in-use"
	Working        Protection = "working"
	AgentLives     Protection = "agent-lives"
	Whitelisted    Protection = "whitelisted"
	Unknown        Protection = "unknown"
	// NoBasis is given to a detached tree that nothing protects, but that nothing shows to be a leak either.
	NoBasis Protection = "no-basis"
)

// Finding is a process tree, judged as a whole.
type Finding struct {
	Verdict    Verdict
	Basis      Basis
	Protection Protection
	// Reason is one plain sentence, and Evidence all that was weighed, a sentence each. Only a finding that is to be
	// stopped or explained has its evidence written out.
	Reason   string
	Evidence []string

	// Automatic says that a sweep stops it, once it is kill-ready, without asking.
	Automatic bool
	// InReapAll says that approving all covers it, once it is kill-ready. An offer that may well be wanted is not
	// covered: it is single, and is asked about by itself.
	InReapAll bool
	// Caution says why no sweep stops it, whatever the rules and settings. It is empty if there is no such reason.
	Caution string
	// HoldsData says that a sudden end could damage what it stores, so a stop gives it longer.
	HoldsData bool
	// ReadyIn is what is left of the quarantine.
	ReadyIn time.Duration
	// Next is what happens to it next. Judge leaves it empty, since it also depends on a pause and on faults.
	Next Next

	// Members are its processes, the root first and each parent before its children. Main is the one that the user
	// knows it by: the program behind the shells and launchers.
	Members []*proc.Process
	Main    *proc.Process
	// Containers are those that its members are the clients of. Clientless says that it is only a container, whose client
	// has died: its one member then stands in for that client, and is in no snapshot.
	Containers []Container
	Clientless bool

	Name    string
	Kind    catalog.Kind
	Subject string // see catalog.Program
	Project string // its working folder
	Ports   []int

	// Agent is the type of the agent that it is or came from, and AgentTitle that agent's name in prose.
	Agent, AgentTitle string
	// Owner is the living agent or guard that it belongs to, if one is known.
	Owner proc.ID

	Age        time.Duration
	Memory     uint64
	CPUPercent float64

	comeback comeback
}

// Root is the top of the tree. Its identity names the finding from one sweep to the next.
func (f *Finding) Root() *proc.Process { return f.Members[0] }

// Counts are numbers of processes, by verdict.
type Counts struct {
	KillReady   int `json:"kill_ready"`
	Quarantined int `json:"quarantined"`
	Protected   int `json:"protected"`
}

// Count adds up the processes of findings.
func Count(findings []Finding) Counts {
	var counts Counts
	for i := range findings {
		size := len(findings[i].Members)
		switch findings[i].Verdict {
		case KillReady:
			counts.KillReady += size
		case Quarantined:
			counts.Quarantined += size
		case Protected:
			counts.Protected += size
		}
	}
	return counts
}
