package verdict

import (
	"maps"
	"slices"
	"time"

	"agentreaper/engine/proc"
)

// Memory is what sweeps pass on to each other within one boot. Losing it restarts every wait and shortens none.
type Memory struct {
	Boot      string              `json:"boot"`
	Lineage   map[int]Descent     `json:"lineage"` // by PID
	States    map[int]State       `json:"watches"` // by the PID of a finding's root
	Comebacks map[string]Comeback `json:"comebacks"`
	Ties      map[string]Tie      `json:"ties,omitempty"` // by the container's ID
	// Engines are the sockets that clients were seen to use, each with the processes that may be behind it.
	Engines map[string][]proc.ID `json:"engines,omitempty"`
}

// Descent is where a process came from, as seen while its ancestors lived.
type Descent struct {
	Start  uint64  `json:"start"`
	Parent proc.ID `json:"parent"` // the first that it was seen with
	Agent  string  `json:"agent,omitzero"`
	Owner  proc.ID `json:"owner,omitzero"`
	// Witness is that of the nearest guard above it.
	Witness string `json:"witness,omitzero"`
	// Server says that the agent started it as a server, and Task that the agent started it for one of its commands.
	Server bool `json:"server,omitzero"`
	Task   bool `json:"task,omitzero"`
	// Disowned says that an app or shared daemon stands between it and the agent or guard, whose markers then mean nothing.
	Disowned bool `json:"disowned,omitzero"`
	// OwnerEnded is when a sweep first missed the owner.
	OwnerEnded int64 `json:"owner_ended,omitzero"`
}

// State is what is remembered of one finding.
type State struct {
	Start uint64 `json:"start"`
	Clocks
	Sample
	Look
}

// Clocks hold the awake time since which each condition has held at every sweep, or zero if it does not hold.
type Clocks struct {
	Candidate time.Duration `json:"candidate,omitzero"`
	Proven    time.Duration `json:"proven,omitzero"` // it has a proof, and nothing but activity stands in the way
	Ruled     time.Duration `json:"ruled,omitzero"`
	Hot       time.Duration `json:"hot,omitzero"`    // above a high-cpu rule's threshold
	Racing    time.Duration `json:"racing,omitzero"` // an agent in mid-turn that uses more CPU than streaming takes
	// Checked and Rested change whenever other programs need a newer Look than the one that is stored.
	Checked time.Duration `json:"checked,omitzero"`
	Rested  bool          `json:"rested,omitzero"`
	// Offered says that a drain has offered it, and Disowned that it is a job of a conversation that was cleared.
	Offered  bool `json:"offered,omitzero"`
	Disowned bool `json:"disowned,omitzero"`
	// Survived says that the tree outlived a stop, so that sweeps leave further tries to the user.
	Survived bool `json:"survived,omitzero"`
}

// Sample is a tree's use of the CPU at the last sweep.
type Sample struct {
	At       time.Duration `json:"at"`
	CPU      time.Duration `json:"cpu,omitzero"`
	Percent  float64       `json:"percent,omitzero"`
	Spinning bool          `json:"spinning,omitzero"`
}

// Look is what the last sweep saw of a tree whose descriptors it read.
type Look struct {
	Looked time.Duration `json:"looked,omitzero"`
	// Own is about the main program and its launchers, and Others about the rest of the tree.
	Own    Totals `json:"own,omitzero"`
	Others Totals `json:"others,omitzero"`
	// Worked is when it last showed a sign of work. Quiet is when its rest began, and QuietCPU the CPU time used by then.
	Worked   time.Duration `json:"worked,omitzero"`
	Quiet    time.Duration `json:"resting,omitzero"`
	QuietCPU time.Duration `json:"resting_cpu,omitzero"`
	// Woke is the last look that found an unlisted member to have run, and WokeAgain the last such look that followed another.
	Woke      time.Duration `json:"woke,omitzero"`
	WokeAgain time.Duration `json:"woke_again,omitzero"`
	// Client is the process that was found to hold the far end of the connection that Connection stands for.
	Client     proc.ID `json:"client,omitzero"`
	Connection uint64  `json:"connection,omitzero"`
}

// Comeback counts how often a program was started again straight after a rule had it stopped.
type Comeback struct {
	Count   int   `json:"count"`
	Stopped int64 `json:"stopped"` // Unix time
}

func (m Memory) successor(boot string) Memory {
	return Memory{
		Boot:      boot,
		Lineage:   make(map[int]Descent, len(m.Lineage)),
		States:    make(map[int]State, len(m.States)),
		Comebacks: map[string]Comeback{},
		Ties:      map[string]Tie{},
		Engines:   map[string][]proc.ID{},
	}
}

func (m Memory) descent(p *proc.Process) (Descent, bool) {
	if d, ok := m.Lineage[p.PID]; ok && d.Start == p.Start {
		return d, true
	}
	return Descent{}, false
}

func (m Memory) stateOf(p *proc.Process) State {
	if w := m.States[p.PID]; w.Start == p.Start {
		return w
	}
	return State{}
}

// SameAs reports whether two memories differ only in their samples and looks. Those change at every sweep, and an old
// one only makes the next comparison span more time, so they are not worth a write to disk.
func (m Memory) SameAs(other Memory) bool {
	sameState := func(a, b State) bool { return a.Start == b.Start && a.Clocks == b.Clocks }
	return m.Boot == other.Boot && maps.Equal(m.Lineage, other.Lineage) && maps.Equal(m.Comebacks, other.Comebacks) &&
		maps.EqualFunc(m.States, other.States, sameState) && maps.Equal(m.Ties, other.Ties) && maps.EqualFunc(m.Engines, other.Engines, slices.Equal)
}

// NoteStop records in a ruling's memory that f was stopped at now, and whether its root outlived that.
func (m Memory) NoteStop(f *Finding, now time.Time, survived bool) {
	if f.comeback.key != "" {
		m.Comebacks[f.comeback.key] = Comeback{Count: f.comeback.count, Stopped: now.Unix()}
	}
	if w, ok := m.States[f.Root().PID]; ok && survived && !f.Clientless {
		w.Survived = true
		m.States[f.Root().PID] = w
	}
}
