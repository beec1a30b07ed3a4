package monitor

import (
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
	// cpuGrain is how far a reading of CPU time can be off.
	cpuGrain = 10 * time.Millisecond

	// A spinner writes two thousand bytes a second or more, a prompt that only blinks about fifty, and a runtime that
	// wakes its own threads eight at a time. Where bytes are not counted, CPU stands in: a spinner takes 3% of a slow
	// core, and a blink a twentieth of that.
	spinnerBytes, blinkBytes, wakeBytes = 120, 64, 16
	spinnerShare                        = 0.002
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
	ByTitle     Sign = "title"
	ByOutput    Sign = "output"
	ByCPU       Sign = "cpu"
	ByCommand   Sign = "command"
	ByArguments Sign = "arguments"
	BySuspense  Sign = "suspended"
	ByQuiet     Sign = "quiet"
)

// Thresholds say when an agent that keeps no record is idle.
type Thresholds struct {
	CPUPercent float64
	Scans      int
}

// watch follows an agent that keeps no record, from one pulse to the next.
type watch struct {
	Reading
	id       proc.ID
	agent    *agents.Agent
	terminal proc.Device // zero unless its output goes there
	pane     Pane
	commands []proc.ID
	parked   map[proc.ID]bool

	last  proc.Activity
	quiet int // the scans in a row without a sign of work
	// asked is how things stood when the title was last asked for, and titled what it said.
	asked  cue
	titled State
}

// cue is all that, by changing, hints that a title may have changed too.
type cue struct {
	output, input  int64
	drawing, taken bool
}

// pace is what an agent did between two pulses.
type pace struct {
	measured bool
	drawing  bool // its terminal's last output is recent
	echo     bool // and may be only the echo of typing
	spinner  bool // it draws as fast as an animation
	wrote    bool
	burning  bool // its CPU is above the threshold
}

func paceOf(before, now proc.Activity, limits Thresholds) pace {
	p := pace{
		measured: !before.At.Now.IsZero(),
		drawing:  !now.Output.IsZero() && now.At.Now.Sub(now.Output) < now.Grain+drawingGap,
		echo:     now.Output.Sub(now.Input) < drawingGap,
	}
	if !p.measured {
		return p
	}
	span, used := (now.At.Awake - before.At.Awake).Seconds(), now.CPU-before.CPU
	p.burning = 100*(used-cpuGrain).Seconds() > limits.CPUPercent*span
	if p.spinner, p.wrote = used.Seconds() > spinnerShare*span, used > 0; now.Counted && before.Counted {
		written := float64(now.Written - before.Written)
		p.spinner, p.wrote = written > blinkBytes+spinnerBytes*span, written > wakeBytes
	}
	p.spinner = p.spinner && p.drawing
	return p
}

// animated reports whether the terminal alone decides.
func (w *watch) animated() bool { return w.agent.Animates && w.terminal != 0 }

// feel takes a pulse, and reports whether it could settle the state. A first pulse often cannot.
func (w *watch) feel(senses System, limits Thresholds) (sure bool) {
	pulse, err := senses.Activity(w.id, w.terminal)
	if err != nil {
		return true
	}
	if w.State != "" && pulse.At.Awake-w.last.At.Awake < SampleTime {
		// It is too soon for a new pace, but the look that the last pulse called for may have found a command.
		if len(w.commands) > 0 && !pulse.Stopped {
			w.quiet = 0
			w.become(Working, ByCommand, pulse.At.Now)
		}
		return true
	}
	p := paceOf(w.last, pulse, limits)
	w.last = pulse
	w.commands = slices.DeleteFunc(w.commands, func(id proc.ID) bool { return !senses.Alive(id) })
	if w.Drawn = (time.Time{}); !p.drawing {
		w.Drawn = pulse.Output
	}
	sign := w.signOfWork(p)
	switch {
	case pulse.Stopped:
		w.become(Idle, BySuspense, pulse.At.Now)
	case sign != "":
		w.quiet, w.asked, w.titled = 0, cue{}, ""
		w.become(Working, sign, pulse.At.Now)
	case !p.measured && (p.drawing || !w.animated()):
		return false
	default:
		w.settle(senses, p, limits)
	}
	if sign == ByOutput && !w.animated() && !p.burning && len(w.commands) == 0 {
		w.quiet = limits.Scans // the age of the output is a wait already
	}
	return true
}

func (w *watch) signOfWork(p pace) Sign {
	// Typing makes output too, so it never ends a rest. Before there is a state to keep, the pace must tell.
	typing := p.echo && w.State != "" && w.State != Working
	switch {
	case p.spinner && !typing:
		return ByOutput
	case w.animated():
		return ""
	case len(w.commands) > 0:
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
func (w *watch) settle(senses System, p pace, limits Thresholds) {
	w.quiet++
	w.readTitle(senses, p)
	since := w.last.At.Now
	if w.animated() && !p.drawing {
		since = w.last.Output
	}
	switch {
	case w.titled == NeedsYou, w.titled == Working && p.drawing:
		w.become(w.titled, ByTitle, since)
	case w.State == Working && w.quiet < limits.Scans && (p.drawing || !w.animated()):
		w.Sign = ByQuiet
	default:
		w.become(Idle, ByQuiet, since)
	}
}

// readTitle asks for the title only if something has changed. A prompt that blinks on is no change.
func (w *watch) readTitle(senses System, p pace) {
	now := cue{output: w.last.Output.Unix(), input: w.last.Input.Unix(), drawing: p.drawing, taken: true}
	if w.titled == NeedsYou && p.drawing && !p.spinner {
		now.output = w.asked.output
	}
	if w.agent.ShowsStateInTitle && w.terminal != 0 && w.pane.ID != "" && (now != w.asked || p.spinner || w.titled == Working) {
		w.asked, w.titled = now, stateInTitle(senses.Title(w.pane))
	}
}

func (w *watch) become(state State, sign Sign, since time.Time) {
	if w.Sign = sign; w.State != state {
		w.State, w.Since = state, since
	}
}

// resume takes over what an earlier program found, if the terminal has been silent since.
func (w *watch) resume(senses System, entry *Entry) {
	if !w.animated() || entry == nil || entry.Drawn.IsZero() {
		return
	}
	if pulse, err := senses.Activity(w.id, w.terminal); err == nil && pulse.Output.Equal(entry.Drawn) {
		w.asked = cue{output: pulse.Output.Unix(), input: pulse.Input.Unix(), taken: true}
		if entry.Observed == NeedsYou {
			w.titled = NeedsYou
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
