package engine

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/alarm"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

const mb, gb = 1 << 20, 1 << 30

type fakeGauges struct {
	ram                         proc.RAM
	processQuota, terminalQuota proc.Quota
	taskOutput                  []alarm.TaskOutput
	// sharesAll says that the members of a job hold the same pages.
	sharesAll bool
}

func (g *fakeGauges) RAM() proc.RAM                          { return g.ram }
func (*fakeGauges) Outputs(*proc.Process) []proc.Descriptor  { return nil }
func (g *fakeGauges) LargeTaskOutput(int) []alarm.TaskOutput { return slices.Clone(g.taskOutput) }

func (g *fakeGauges) Quotas(*proc.Snapshot, []*proc.Process) (processes, terminals proc.Quota) {
	return g.processQuota, g.terminalQuota
}

func (g *fakeGauges) Footprint(processes []*proc.Process, shared bool) (total uint64) {
	for _, p := range processes {
		if shared && g.sharesAll {
			total = max(total, p.Memory)
		} else {
			total += p.Memory
		}
	}
	return total
}

// alarmScene is a machine of 16 GB, on which Claude Code runs.
type alarmScene struct {
	*machine
	e      *Engine
	claude *proc.Process
}

func newAlarmScene(t *testing.T, toml string) alarmScene {
	m := newMachine(t)
	m.ram = proc.RAM{Total: 16 * gb, Available: 12 * gb}
	m.check(os.WriteFile(m.paths.ConfigFile(), []byte(toml), 0o600))
	return alarmScene{m, m.engine(), m.agent("claude")}
}

func (s alarmScene) child(parent *proc.Process, command string) *proc.Process {
	p := s.orphan(command, proc.Descriptor{})
	p.Parent, p.Group, p.Session = parent.PID, parent.Group, parent.Session
	return p
}

// command runs a program as Claude Code does, below a shell in a session of its own.
func (s alarmScene) command(line string, size uint64) *proc.Process {
	shell := s.orphan("bash -c", proc.Descriptor{})
	shell.Parent, shell.Args = s.claude.PID, append(shell.Args, "eval '"+line+"' < /dev/null && pwd -P >| /tmp/claude-5d2a-cwd")
	p := s.child(shell, line)
	p.Memory = size
	return p
}

func (s alarmScene) sweep() *report.Report {
	s.t.Helper()
	s.Sleep(time.Second)
	r, err := s.e.Sweep(BySweep)
	s.check(err)
	return r
}

// grow adds 200 MB before each of so many sweeps, and returns the last.
func (s alarmScene) grow(p *proc.Process, sweeps int) (r *report.Report) {
	for range sweeps {
		p.Memory += 200 * mb
		r = s.sweep()
	}
	return r
}

func (s alarmScene) only(r *report.Report, kind alarm.Kind, pid int) alarm.Alarm {
	s.t.Helper()
	if raised := r.Alarms.Raised; len(raised) != 1 || raised[0].Kind != kind || raised[0].PID != pid {
		s.t.Fatalf("want one %s alarm for PID %d, have %+v", kind, pid, raised)
	}
	return r.Alarms.Raised[0]
}

func (s alarmScene) none(r *report.Report) {
	s.t.Helper()
	if len(r.Alarms.Raised) > 0 {
		s.t.Fatalf("want no alarm, have %+v", r.Alarms.Raised)
	}
}

func TestAnAlarmNamesTheJobThatGrowsAndClearsByItself(t *testing.T) {
	s := newAlarmScene(t, "")
	s.command("steady", 6*gb)
	own, hog := s.orphan("blender", proc.Descriptor{}), s.command("hog", 3700*mb)
	own.Memory = 5 * gb
	s.none(s.grow(own, 3))
	s.none(s.grow(hog, 2))
	raised := s.only(s.grow(hog, 5), alarm.Memory, hog.PID)
	if want := "hog, which Claude Code started in shop, holds 5.0 GB, past the limit of 4.0 GB, and grows by 199 MB a second."; raised.Message != want || !raised.Stoppable {
		t.Errorf("%+v", raised)
	}
	if !s.Alive(hog.ID) {
		t.Error("it was stopped, although stop_runaways is off")
	}
	s.Sleep(5 * time.Second)
	s.none(s.sweep())
}

func TestALargeSteadyJobCostsNoWritesAndNoLooks(t *testing.T) {
	s := newAlarmScene(t, "")
	steady := s.command("java -jar indexer.jar", 6*gb)
	s.sweep()
	writes := s.writes
	for _, size := range []uint64{5 * gb, 6 * gb, 5500 * mb, 6*gb + 20*mb} {
		steady.Memory = size
		r := s.sweep()
		s.none(r)
		if r.Alarms.Again != 0 || s.writes != writes {
			t.Errorf("at %d MB: again in %v, %d writes", size/mb, r.Alarms.Again, s.writes-writes)
		}
	}
}

func TestASlowLeakKeepsItsAlarm(t *testing.T) {
	s := newAlarmScene(t, "")
	leak := s.command("leak", 5*gb)
	for sweep := range 20 {
		leak.Memory += 20 * mb
		s.Sleep(14 * time.Second)
		r := s.sweep()
		if sweep >= 3 {
			s.only(r, alarm.Memory, leak.PID)
		}
	}
}

func TestAnAlarmSoonClearsIfTheGrowthWasOverWhenItWasSeen(t *testing.T) {
	s := newAlarmScene(t, "")
	loader := s.command("loader", 5*gb)
	s.sweep()
	s.Sleep(time.Hour)
	s.only(s.grow(loader, 1), alarm.Memory, loader.PID)
	s.Sleep(5 * time.Second)
	s.none(s.sweep())
}

func TestAShortageStopsNothingThatIsWithinTheLimit(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true\nrunaway_memory = \"8G\"")
	s.ram.Available = gb
	build := s.command("build", 5*gb)
	r := s.grow(build, 5)
	if !s.Alive(build.ID) {
		t.Fatal("it was stopped within the limit")
	}
	s.only(r, alarm.Memory, build.PID)
	build.Memory = 8 * gb
	s.grow(build, 2)
	if s.Alive(build.ID) {
		t.Error("it runs on past the limit")
	}
}

func TestForkedWorkersAreNotCountedTwice(t *testing.T) {
	s := newAlarmScene(t, "")
	s.sharesAll = true
	trainer := s.command("trainer", 3*gb)
	for range 4 {
		s.child(trainer, "trainer").Memory = 3 * gb
		s.none(s.sweep())
	}
}

func TestGrowthIsKnownToTheNextProgramAndWithoutAStore(t *testing.T) {
	for _, writeErr := range []error{nil, os.ErrPermission} {
		s := newAlarmScene(t, "")
		hog := s.command("hog", 5*gb)
		s.writeErr = writeErr
		look := func() *report.Report {
			r, err := s.e.Preview()
			s.check(err)
			s.e.SampleAlarms(r)
			return r
		}
		s.none(look())
		hog.Memory += gb
		if writeErr == nil {
			s.e = s.engine()
		}
		s.only(look(), alarm.Memory, hog.PID)
	}
}

func TestAShortageNamesWhatGrowsOrElseTheLargest(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true")
	s.ram.Available = gb
	small := s.command("small", 1700*mb)
	s.sweep()
	s.none(s.sweep())

	large := s.command("large", 3*gb)
	s.sweep()
	for range 3 {
		s.only(s.sweep(), alarm.Memory, large.PID)
	}
	if raised := s.only(s.grow(small, 1), alarm.Memory, small.PID); !strings.HasPrefix(raised.Message, "The machine is short of memory, and agents hold 4.9 GB") {
		t.Error(raised.Message)
	}
	s.ram.Available = 8 * gb
	s.none(s.sweep())
}

func TestStopRunawaysStopsOnlyTheCommandAndRecordsIt(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true\nrunaway_memory = \"1G\"")
	steady, hog := s.command("steady", 2*gb), s.command("hog", gb)
	s.grow(hog, 2)
	if !s.Alive(hog.ID) {
		t.Fatal("it was stopped after one rise")
	}
	s.none(s.grow(hog, 1))
	if s.Alive(hog.ID) || !s.Alive(steady.ID) || !s.Alive(s.claude.ID) || len(s.frozen) > 0 {
		t.Errorf("left: %v, frozen: %v", proc.IDs(s.processes), s.frozen)
	}
	if h := s.history; len(h) != 1 || h[0].DecidedBy != "stop_runaways" || h[0].Agent != "claude" || !strings.Contains(h[0].Reason, "past the limit of 1.0 GB") {
		t.Errorf("%+v", h)
	}
}

func TestStopRunawaysOnlyRaisesTheAlarm(t *testing.T) {
	hog := func(s alarmScene) *proc.Process { return s.command("hog", 0) }
	for name, c := range map[string]struct {
		toml  string
		stage func(alarmScene) *proc.Process
	}{
		"for an agent":    {stage: func(s alarmScene) *proc.Process { return s.claude }},
		"for a subagent":  {stage: func(s alarmScene) *proc.Process { return s.command("codex exec fix", 0) }},
		"for a database":  {stage: func(s alarmScene) *proc.Process { return s.command("postgres -D data", 0) }},
		"for an editor":   {stage: func(s alarmScene) *proc.Process { return s.command("code .", 0) }},
		"for an MCP task": {stage: func(s alarmScene) *proc.Process { return s.command("mcp-server-memory", 0) }},
		"for a server": {stage: func(s alarmScene) *proc.Process {
			p := s.agent("node tools.js")
			p.Parent, p.Group, p.Session = s.claude.PID, s.claude.Group, s.claude.Session
			return p
		}},
		"for an embedded store": {stage: func(s alarmScene) *proc.Process {
			p := hog(s)
			p.Files = append(p.Files, proc.Descriptor{FD: 3, Kind: proc.Regular, Writes: true, Path: "/work/shop/sales.duckdb"})
			return p
		}},
		"for a program with a window": {stage: func(s alarmScene) *proc.Process { p := hog(s); p.Window = proc.HasWindow; return p }},
		"for what is whitelisted":     {toml: "[[whitelist]]\npattern = 'hog'", stage: hog},
		"during a pause":              {stage: func(s alarmScene) *proc.Process { s.check(s.e.SetPause(report.Pause{On: true})); return hog(s) }},
		"after a failed self-check":   {stage: func(s alarmScene) *proc.Process { s.probe.Err = os.ErrInvalid; return hog(s) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAlarmScene(t, "stop_runaways = true\n"+c.toml)
			p := c.stage(s)
			p.Memory = 5 * gb
			r := s.grow(p, 5)
			if !s.Alive(p.ID) {
				t.Fatal("it was stopped")
			}
			isApp := name == "for an editor" || name == "for a program with a window"
			if raised := s.only(r, alarm.Memory, p.PID); raised.Stoppable == isApp {
				t.Errorf("%+v", raised)
			}
		})
	}
}

func TestKeepEndsAnAlarm(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true")
	hog := s.command("hog", 5*gb)
	_, err := s.e.Act(report.Action{Kind: report.Keep, Targets: []proc.ID{s.only(s.grow(hog, 2), alarm.Memory, hog.PID).Job}}, "menu")
	s.check(err)
	s.none(s.grow(hog, 4))

	s.claude.Memory = 5 * gb
	_, err = s.e.Act(report.Action{Kind: report.Silence, Alarm: s.only(s.grow(s.claude, 2), alarm.Memory, s.claude.PID).Key}, "menu")
	s.check(err)
	r := s.grow(s.claude, 2)
	s.none(r)
	if !s.Alive(hog.ID) || slices.Contains(r.Kept, s.claude.ID) {
		t.Errorf("the job lives: %v; kept: %v", s.Alive(hog.ID), r.Kept)
	}
}

func TestStopThisJobReachesLaterChildrenButNoApp(t *testing.T) {
	s := newAlarmScene(t, "")
	hog, other := s.command("hog", 5*gb), s.command("other", 5*gb)
	stop := report.Action{Kind: report.StopAlarmed, Alarm: s.only(s.grow(hog, 2), alarm.Memory, hog.PID).Key}
	later := s.child(hog, "hog")
	_, err := s.e.Act(stop, "menu")
	s.check(err)
	if s.Alive(hog.ID) || s.Alive(later.ID) || !s.Alive(other.ID) || !s.Alive(s.claude.ID) {
		t.Errorf("left: %v", proc.IDs(s.processes))
	}
	stop.Alarm = s.only(s.grow(other, 1), alarm.Memory, other.PID).Key
	other.Window = proc.HasWindow
	if _, err := s.e.Act(stop, "menu"); err == nil || !s.Alive(other.ID) {
		t.Errorf("a job that has opened a window was stopped: %v", err)
	}
}

func TestALimitOnProcessesNamesTheHolder(t *testing.T) {
	s := newAlarmScene(t, "")
	forker := s.command("forker", 0)
	for range 30 {
		s.child(forker, "worker")
	}
	s.processQuota = proc.Quota{Used: 80, Limit: 100}
	s.none(s.sweep())
	s.processQuota.Used++
	if raised := s.only(s.sweep(), alarm.Processes, forker.PID); !raised.Stoppable || !strings.HasSuffix(raised.Message, "holds 32 of them.") {
		t.Errorf("%+v", raised)
	}
	for range 40 {
		s.child(s.claude, "mcp-server-memory")
	}
	s.only(s.sweep(), alarm.Processes, s.claude.PID)
}

func TestAnAppThatHoldsTheTerminalsIsNamedAndCannotBeStopped(t *testing.T) {
	s := newAlarmScene(t, "")
	editor := s.orphan("code", proc.Descriptor{})
	for fd := range 400 {
		editor.Files = append(editor.Files, proc.Descriptor{FD: 3 + fd, Master: true})
	}
	s.child(editor, "rg todo").Files = editor.Files
	s.terminalQuota = proc.Quota{Used: 410, Limit: 511}
	raised := s.only(s.sweep(), alarm.Terminals, editor.PID)
	if _, err := s.e.Act(report.Action{Kind: report.StopAlarmed, Alarm: raised.Key}, "menu"); raised.Stoppable || err == nil || !s.Alive(editor.ID) {
		t.Errorf("%+v: %v", raised, err)
	}
}

func TestZombiesCountOnlyAroundAgents(t *testing.T) {
	s := newAlarmScene(t, "")
	bury := func(parent *proc.Process, count int) {
		for range count {
			s.child(parent, "git").Zombie = true
		}
	}
	host := s.orphan("orchestrator", proc.Descriptor{})
	bury(host, 200)
	bury(s.claude, 199)
	s.none(s.sweep())
	bury(s.claude, 1)
	s.only(s.sweep(), alarm.Processes, s.claude.PID)
	s.child(host, "codex")
	if raised := s.sweep().Alarms.Raised; len(raised) != 2 || raised[1].PID != host.PID || raised[1].Stoppable {
		t.Errorf("%+v", raised)
	}
}

func TestLargeOutputRaisesAnAlarmOnlyWhileItGrows(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true")
	logger := s.command("logger", 0)
	write := func(size int64) *report.Report {
		logger.Files[1] = proc.Descriptor{FD: 1, Kind: proc.Regular, Writes: true, Inode: 7, Path: "/tmp/log", Size: size}
		return s.sweep()
	}
	for _, size := range []int64{gb / 2, gb, 2 * gb, 2 * gb} {
		s.none(write(size))
	}
	for size := range int64(3) {
		s.only(write(2*gb+1+size), alarm.Disk, logger.PID)
	}
}

func TestTaskOutputRaisesAnAlarmOnceNoAgentCanOwnIt(t *testing.T) {
	s := newAlarmScene(t, "")
	s.taskOutput = []alarm.TaskOutput{{Agent: "claude", Run: "cleared", Project: "-work-shop", Folder: "/tmp/tasks", Size: 101 * mb, Modified: s.Now()}}
	s.none(s.sweep())
	s.claude.Cwd = "/work/blog"
	s.only(s.sweep(), alarm.Disk, 0)
}

func TestStopRunawaysCoversADetachedCommandUnlessAPersonMayHaveTypedIt(t *testing.T) {
	s := newAlarmScene(t, "stop_runaways = true")
	left, doubtful := s.job("hog"), s.job("train")
	// This editor has the living agent's marker, and gives its terminals no variable of its own.
	editor := s.orphan("emacs", proc.Descriptor{})
	editor.Start, editor.Env = s.claude.Start, map[string]string{"CLAUDE_PID": strconv.Itoa(s.claude.PID), "CLAUDE_CODE_SESSION_ID": "run-2"}
	shell := s.child(editor, "zsh")
	shell.Session, shell.TTY, shell.Env = shell.PID, 34816, editor.Env
	doubtful.Env, doubtful.Memory, left.Memory = editor.Env, 5*gb, 5*gb
	s.grow(left, 3)
	if s.Alive(left.ID) {
		t.Error("the command of an ended agent runs on")
	}
	s.only(s.grow(doubtful, 4), alarm.Memory, doubtful.PID)
	if !s.Alive(doubtful.ID) {
		t.Error("what a person may have typed was stopped")
	}
}
