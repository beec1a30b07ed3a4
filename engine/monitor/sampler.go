package monitor

import (
	"cmp"
	"slices"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

const (
	// SampleTime is the least time over which an agent's pace can be measured.
	SampleTime = 500 * time.Millisecond
	// drawingGap is the longest pause between two frames of an agent that is still drawing.
	drawingGap = 1500 * time.Millisecond

	// A spinner writes two thousand bytes a second or more, a prompt that only blinks about fifty, and a runtime that
	// wakes its own threads eight at a time. Where bytes are not counted, CPU stands in: a spinner takes 3% of a slow
	// core, and a blink a twentieth of that.
	spinnerBytes, blinkBytes, wakeBytes = 120, 64, 16
	spinnerShare                        = 0.002
	// A title that blinks is written whole once a second, with the names of the topic and the project in it.
	titleBytes, titleCPU = 300, 500 * time.Microsecond
)

// Reading is an agent's state, and what shows it.
type Reading struct {
	State State
	// Since is when the state began, as nearly as this reading can tell.
	Since time.Time
	Sign  Sign
	// WaitingFor is the kind of thing that it asks, if it says: "permission prompt".
	WaitingFor string
	// Drawn is the terminal's last output, once that is old. While it stays the same, so does the state.
	Drawn time.Time
}

// Sign is the evidence for a state. The values are public: they appear in JSON output.
type Sign string

// The signs.
const (
	ByRecord    Sign = "record"
	ByHook      Sign = "hook"
	ByTitle     Sign = "title"
	ByOutput    Sign = "output"
	ByCPU       Sign = "cpu"
	ByCommand   Sign = "command"
	ByArguments Sign = "arguments"
	BySuspense  Sign = "suspended"
	ByQuiet     Sign = "quiet"
)

// isExact reports whether the agent itself has told its state.
func (s Sign) isExact() bool { return s == ByRecord || s == ByHook }

// Thresholds say when an agent that keeps no record is idle.
type Thresholds struct {
	CPUPercent float64
	Scans      int
}

// sampler follows an agent that keeps no record, from one sample to the next.
type sampler struct {
	Reading
	id       proc.ID
	agent    *agents.Agent
	terminal proc.Device // zero unless its output goes there
	pane     Pane
	commands []proc.ID
	parked   map[proc.ID]bool

	last  proc.Activity
	quiet int // the scans in a row without a sign of work
	// spinning is the pace of every sample since steadySince, and wroteSince the start of the last that had output.
	spinning                bool
	steadySince, wroteSince time.Time
	// asked is how things stood when the title was last asked for, and titled what it said.
	asked  cue
	titled State
}

// cue is all that, by changing, hints that a title may have changed too.
type cue struct {
	output, input  int64
	drawing, taken bool
}

// pace is what an agent did between two samples.
type pace struct {
	measured bool
	drawing  bool // its terminal's last output is recent
	echo     bool // and may be only the echo of typing
	spinner  bool // it draws as fast as an animation
	wrote    bool
	burning  bool // its CPU is above the threshold
}

func paceOf(before, now proc.Activity, limits Thresholds, blinksTitle bool) pace {
	p := pace{
		measured: !before.At.Now.IsZero(),
		drawing:  !now.Output.IsZero() && now.At.Now.Sub(now.Output) < now.Grain+drawingGap,
		echo:     now.Output.Sub(now.Input) < drawingGap,
	}
	if !p.measured {
		return p
	}
	span, used := (now.At.Awake - before.At.Awake).Seconds(), now.CPU-before.CPU
	p.burning = proc.CPUPercent(used-proc.CPUGrain, now.At.Awake-before.At.Awake) > limits.CPUPercent
	titles := 0.0
	if blinksTitle {
		titles = span + 1
	}
	p.spinner, p.wrote = used.Seconds() > spinnerShare*span+titleCPU.Seconds()*titles, used > 0
	if now.Counted && before.Counted {
		written := float64(now.Written - before.Written)
		p.spinner, p.wrote = written > blinkBytes+spinnerBytes*span+titleBytes*titles, written > wakeBytes
	}
	p.spinner = p.spinner && p.drawing
	return p
}

// animated reports whether the terminal alone decides.
func (s *sampler) animated() bool { return s.agent.Animates && s.terminal != 0 }

// sample reads the activity, and reports whether it could settle the state. A first sample often cannot.
func (s *sampler) sample(system System, limits Thresholds) (sure bool) {
	activity, err := system.Activity(s.id, s.terminal)
	if err != nil {
		return true
	}
	if s.State != "" && activity.At.Awake-s.last.At.Awake < SampleTime {
		// It is too soon for a new pace, but the look that the last sample called for may have found a command.
		if len(s.commands) > 0 && !activity.Stopped {
			s.quiet = 0
			s.become(Working, ByCommand, activity.At.Now)
		}
		return true
	}
	p := paceOf(s.last, activity, limits, s.agent.ShowsStateInTitle)
	if !p.measured || p.spinner != s.spinning {
		s.spinning, s.steadySince = p.spinner, cmp.Or(s.last.At.Now, activity.At.Now)
	}
	if p.wrote && activity.Counted {
		s.wroteSince = s.last.At.Now
	}
	s.last = activity
	s.commands = slices.DeleteFunc(s.commands, func(id proc.ID) bool { return !system.Alive(id) })
	s.Drawn = time.Time{}
	if !p.drawing {
		s.Drawn = activity.Output
	}
	sign := s.signOfWork(p)
	switch {
	case activity.Stopped:
		s.become(Idle, BySuspense, activity.At.Now)
	case sign != "":
		s.quiet, s.asked, s.titled = 0, cue{}, ""
		s.become(Working, sign, activity.At.Now)
	case !p.measured && (p.drawing || !s.animated()):
		return false
	default:
		s.settle(system, p, limits)
	}
	if sign == ByOutput && !s.animated() && !p.burning && len(s.commands) == 0 {
		s.quiet = limits.Scans // the age of the output is a wait already
	}
	return true
}

func (s *sampler) signOfWork(p pace) Sign {
	// Typing makes output too, so it never ends a rest. Before there is a state to keep, the pace must tell.
	typing := p.echo && s.State != "" && s.State != Working
	switch {
	case p.spinner && !typing:
		return ByOutput
	case s.animated():
		return ""
	case len(s.commands) > 0:
		return ByCommand
	case p.drawing && !typing && (!p.echo || p.wrote):
		return ByOutput
	case p.burning && (!p.drawing || !typing):
		return ByCPU
	default:
		return ""
	}
}

// settle decides the state of an agent that shows no sign of work.
func (s *sampler) settle(system System, p pace, limits Thresholds) {
	s.quiet++
	s.readTitle(system, p)
	since := s.last.At.Now
	if s.animated() && !p.drawing {
		since = s.last.Output
	}
	switch {
	case s.titled == NeedsYou, s.titled == Working && p.drawing:
		s.become(s.titled, ByTitle, since)
	case s.State == Working && s.quiet < limits.Scans && (p.drawing || !s.animated()):
		s.Sign = ByQuiet
	default:
		s.become(Idle, ByQuiet, since)
	}
}

// readTitle asks for the title only if something has changed. A prompt that blinks on is no change.
func (s *sampler) readTitle(system System, p pace) {
	now := cue{output: s.last.Output.Unix(), input: s.last.Input.Unix(), drawing: p.drawing, taken: true}
	if s.titled == NeedsYou && p.drawing && !p.spinner {
		now.output = s.asked.output
	}
	if s.agent.ShowsStateInTitle && s.terminal != 0 && s.pane.ID != "" && (now != s.asked || p.spinner || s.titled == Working) {
		s.asked, s.titled = now, stateInTitle(system.Title(s.pane))
	}
}

func (s *sampler) become(state State, sign Sign, since time.Time) {
	s.Sign = sign
	if s.State != state {
		s.State, s.Since = state, since
	}
}

// resume takes over what an earlier program found, if the terminal has been silent since.
func (s *sampler) resume(system System, entry *Entry) {
	if !s.animated() || entry == nil || entry.Drawn.IsZero() {
		return
	}
	if activity, err := system.Activity(s.id, s.terminal); err == nil && activity.Output.Equal(entry.Drawn) {
		s.asked = cue{output: activity.Output.Unix(), input: activity.Input.Unix(), taken: true}
		if entry.Observed == NeedsYou {
			s.titled = NeedsYou
		}
	}
}

// fromRecord is the state that an agent gives itself.
func fromRecord(record *agents.Record) (Reading, bool) {
	if record == nil {
		return Reading{}, false
	}
	reading := Reading{Since: record.Changed, Sign: ByRecord}
	switch record.Status {
	case agents.Busy:
		reading.State = Working
	case agents.Idle, agents.InShell:
		reading.State = Idle
	case agents.Waiting:
		reading.State, reading.WaitingFor = NeedsYou, record.WaitingFor
	}
	return reading, reading.State != ""
}
