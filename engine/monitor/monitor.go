package monitor

import (
	"cmp"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Case is all that a look at the agents rests on.
type Case struct {
	Snapshot *proc.Snapshot
	System   System
	Catalog  *catalog.Catalog
	Thresholds
	// Projects narrow the list to agents that work under every one of these folders.
	Projects []string
	// Roster is what earlier looks found. It is not changed.
	Roster *Roster

	Home   string
	Exists func(file string) bool
	// WereWorking are the agents that were in the middle of a turn at the monitor's look before this one.
	WereWorking []proc.ID
	// Sessions are what hooks have told, by the process that ran them.
	Sessions map[proc.ID][]agents.Session
	// OnlyCurrent leaves the agents that finished a while ago off the list.
	OnlyCurrent bool

	// unscanned says that the snapshot is an earlier look's, which must not be changed.
	unscanned bool
}

// Monitor remembers running agents from one look to the next. The zero value is ready to use.
type Monitor struct {
	traces map[proc.ID]*trace // by the agent's main process
}

// trace is what is remembered of one running agent.
type trace struct {
	sampler *sampler // nil if its state is known without one
	// recorded is what its record last said. That stands while the record is being rewritten, or has just been removed.
	recorded Reading
	working  bool
	// told is what its hooks last said, and over says that this has ended since.
	told Reading
	over bool
	// heard is what its hooks said at the last reading, whether or not that counted.
	heard Reading
	// due says that a sample has changed since the last reading.
	due      bool
	terminal proc.Device // where its output goes, once that is known

	at      time.Duration
	cpu     time.Duration
	percent float64
	recent  bool // whether percent is that of the last seconds
}

// Working lists the agents that were in the middle of a turn at the last look.
func (m *Monitor) Working() (ids []proc.ID) {
	for id, t := range m.traces {
		if t.working {
			ids = append(ids, id)
		}
	}
	return ids
}

// Look returns the running agents, oldest first. If sure is false, the state of some is only a guess, which a look
// after SampleTime would settle.
func (m *Monitor) Look(c Case) (seen []*Running, sure bool) {
	seen, sure = c.discover(), true
	var members []*proc.Process
	for _, s := range seen {
		members = append(members, s.Members...)
	}
	c.read(proc.Usage, members...)
	before := m.traces
	m.traces = make(map[proc.ID]*trace, len(seen))
	for _, s := range seen {
		t := cmp.Or(before[s.Main().ID], &trace{})
		m.traces[s.Main().ID], s.Pane = t, c.paneOf(s.Head())
		t.measure(s, c.Snapshot.Moment)
		t.update(&c, s)
		sure = sure && !s.Guessed
	}
	return seen, sure
}

// update fills in the agent's state.
func (t *trace) update(c *Case, s *Running) {
	s.Guessed, t.due = !t.read(c, s), false
	t.working = s.State == Working && s.Sign != ByQuiet && !s.Guessed
	if s.Since.IsZero() {
		s.Since = c.Snapshot.Now
	}
	if s.Since.Before(s.Head().Started) {
		s.Since = s.Head().Started
	}
}

// measure fills in the whole tree's CPU and memory. At first sight the CPU is the average since it started, which
// is also its recent use if the agent is new, or has used hardly any.
func (t *trace) measure(s *Running, at proc.Moment) {
	const young, hardlyAny = 5 * time.Second, 100 * time.Millisecond
	var cpu time.Duration
	for _, p := range s.Members {
		cpu, s.Memory = cpu+p.CPU, s.Memory+p.Memory
	}
	span := at.Awake - t.at
	if t.at == 0 {
		span = max(at.Now.Sub(s.Head().Started), SampleTime)
	}
	if span >= SampleTime {
		t.recent = t.at != 0 || span < young || cpu < hardlyAny
		t.at, t.cpu, t.percent = at.Awake, cpu, proc.CPUPercent(cpu-t.cpu, span)
	}
	s.CPUPercent, s.CPUIsRecent = t.percent, t.recent
}

func (t *trace) read(c *Case, s *Running) (sure bool) {
	for _, p := range s.Own {
		if reading, ok := fromRecord(p.Record); ok {
			t.recorded, t.sampler = reading, nil
		}
	}
	told, connected := c.fromHooks(s)
	t.heard = told
	switch {
	case s.Head().Stopped && (t.recorded.State != "" || s.OneTurn || connected):
		s.Reading = Reading{State: Idle, Sign: BySuspense}
	case t.recorded.State != "":
		s.Reading = t.recorded
	case s.OneTurn:
		s.Reading = Reading{State: Working, Sign: ByArguments, Since: s.Head().Started}
	case connected:
		return t.follow(c, s, told)
	default:
		t.told = Reading{}
		return t.sample(c, s)
	}
	return true
}

func (t *trace) sample(c *Case, s *Running) (sure bool) {
	main, entry := s.Main(), c.Roster.entryOf(c.Snapshot.Boot, s)
	if t.sampler == nil {
		// One that was started by a program may share that program's terminal, and never draw on it.
		if main.TTY != t.terminal {
			c.read(proc.Descriptors, main)
			if main.File(1).Kind == proc.Terminal || main.TTY == 0 {
				t.terminal = main.TTY
			}
		}
		t.sampler = &sampler{id: main.ID, agent: agents.Of(s.Type()), pane: s.Pane, terminal: t.terminal}
		t.sampler.resume(c.System, entry)
	}
	w := t.sampler
	if !w.animated() && !c.unscanned {
		w.commands, w.parked = c.commands(s, w.parked)
	}
	sure = w.sample(c.System, c.Thresholds)
	s.Reading = w.Reading
	switch {
	case sure && s.State != "":
	case entry != nil && !entry.Ended:
		s.State, s.Sign = entry.Observed, entry.Sign
	case w.animated():
		s.State, s.Sign = Working, ByOutput
	default:
		s.State, s.Sign = Idle, ByQuiet
	}
	return sure
}

// A terminal can take over nine seconds to show a change, and with either of these that stays under fifteen.
const checkAtWork, checkAtRest = 3 * time.Second, 5 * time.Second

// NextCheck is how soon Changed should be called, or zero if every agent's state is known without.
func (m *Monitor) NextCheck() (wait time.Duration) {
	for _, t := range m.traces {
		switch w := t.sampler; {
		case w == nil:
		case w.State == "":
			return SampleTime
		case t.told.State == NeedsYou && !t.over:
			wait = checkAtPrompt
		case w.State == Working:
			wait = min(cmp.Or(wait, checkAtWork), checkAtWork)
		default:
			wait = cmp.Or(wait, checkAtRest)
		}
	}
	return wait
}

// Changed samples each agent that keeps no record, without a snapshot, and reports whether one is due to be read again.
func (m *Monitor) Changed(system System, limits Thresholds) (changed bool) {
	for _, t := range m.traces {
		if w := t.sampler; w != nil {
			was := w.Reading
			w.sample(system, limits)
			fellQuiet := w.Sign == ByQuiet && (was.Sign != ByQuiet || !w.Drawn.Equal(was.Drawn))
			if t.told.State != "" && !t.over {
				t.due = w.outlasted(t.told)
			} else {
				t.due = w.State != was.State || fellQuiet
			}
			changed = changed || t.due
		}
	}
	return changed
}
