package verdict

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func TestQuarantineNeedsTwoSweepsAndItsTime(t *testing.T) {
	w := newWorld()
	leak := w.orphan("mcp-server-git", severed)
	expect(t, w.sweep(24*time.Hour), leak, "quarantined")
	expect(t, w.sweep(29*time.Second), leak, "quarantined")
	expect(t, w.sweep(time.Second), leak, "reaped severed")

	w.policy.QuarantineSevered, w.memory = 0, Memory{}
	expect(t, w.sweep(time.Second), leak, "quarantined")
	expect(t, w.sweep(time.Millisecond), leak, "reaped severed")
}

func TestQuarantineRestarts(t *testing.T) {
	for name, disturb := range map[string]func(*world, *proc.Process){
		"after a reboot":       func(w *world, _ *proc.Process) { w.memory.Boot = "another" },
		"for a reused PID":     func(_ *world, leak *proc.Process) { leak.Start++ },
		"after any protection": func(w *world, leak *proc.Process) { w.kept = []proc.ID{leak.ID}; w.sweep(time.Second); w.kept = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			leak := w.orphan("mcp-server-git", severed)
			w.sweep(0)
			disturb(w, leak)
			expect(t, w.sweep(time.Minute), leak, "quarantined")
			expect(t, w.sweep(time.Minute), leak, "reaped severed")
		})
	}
}

func TestAnAgentThatEndsDuringASweepRestartsNoOthersQuarantine(t *testing.T) {
	w := newWorld()
	job := w.orphan("job", commandOf(deadAgent))
	w.sweep(time.Second)
	ending := w.agent()
	ending.Gone, w.unreadable[ending.PID] = true, proc.OwnRecord
	expect(t, w.sweep(w.policy.Quarantine), job, "offered suspected")
}

func TestALivingAgentsJobIsOfferedOnlyWhileItSpins(t *testing.T) {
	w := newWorld()
	w.policy.Automation = ReapAll
	loop := w.orphan("loop", commandOf(w.agent().PID))
	var ruling Ruling
	for range 17 {
		loop.CPU += 3 * time.Second
		ruling = w.sweep(time.Minute)
	}
	expect(t, ruling, loop, "offered suspected")
	if stopped := w.judge(Intent{Purpose: ApproveAll}).Stop; len(stopped) > 0 {
		t.Errorf("approving all reached %+v", stopped)
	}
	expect(t, w.sweep(time.Minute), loop, "agent-lives")
}

func TestSurplusCopiesAreOfferedOldestFirstAndOnlyIfIdle(t *testing.T) {
	w := newWorld()
	w.policy.SurplusKeep, w.policy.Automation = 2, ReapAll
	host := w.orphan("studio")
	var copies []*proc.Process
	for range 5 {
		agent := w.start(host, "claude", withStdio(liveSocket, liveSocket), func(p *proc.Process) { p.Record = &agents.Record{Status: agents.Busy} })
		copies = append(copies, w.start(agent, "mcp-server-git"))
	}
	w.sweep(time.Hour)
	copies[1].CPU += 5 * time.Minute
	ruling := w.sweep(15 * time.Minute)
	for i, want := range []string{"offered suspected", "live-owner", "offered suspected", "live-owner", "live-owner"} {
		expect(t, ruling, copies[i], want)
	}
}

func TestApprovalReachesOnlyWhatWasShown(t *testing.T) {
	w := newWorld()
	job, other := w.orphan("job", commandOf(deadAgent)), w.orphan("other", commandOf(deadAgent))
	database := w.orphan("postgres -D data", commandOf(deadAgent))
	w.settle()
	w.start(database, "born since")
	w.awake += time.Second
	stopped := func(intent Intent) (ids []proc.ID) {
		for _, f := range w.judge(intent).Stop {
			ids = append(ids, proc.IDs(f.Members)...)
		}
		return ids
	}
	for name, test := range map[string]struct {
		intent Intent
		want   []proc.ID
	}{
		"all that was shown": {Intent{Purpose: ApproveAll, Targets: []proc.ID{job.ID, database.ID}}, []proc.ID{job.ID}},
		"one store of data":  {Intent{Purpose: ApproveOne, Targets: []proc.ID{database.ID}}, []proc.ID{database.ID}},
		"a reused PID":       {Intent{Purpose: ApproveOne, Targets: []proc.ID{{PID: other.PID, Start: 1}}}, nil},
	} {
		if got := stopped(test.intent); !slices.Equal(got, test.want) {
			t.Errorf("%s: stopped %v, want %v", name, got, test.want)
		}
	}
}

func TestARuleIsHeldIfItIsTooBroad(t *testing.T) {
	w := newWorld()
	w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: regexp.MustCompile("crunch")}}
	var last *proc.Process
	for range broadRule {
		last = w.orphan("crunch")
	}
	expect(t, w.settle(), last, "reaped rule")
	w.orphan("crunch")
	expect(t, w.settle(), last, "offered rule")
}

func TestARuleIsHeldIfItsVictimKeepsComingBack(t *testing.T) {
	w := newWorld()
	w.policy.Rules = []Rule{{Tier: OrphanOnly, Pattern: regexp.MustCompile("phoenix")}}
	for range comebackLimit {
		victim := w.orphan("phoenix")
		ruling := w.settle()
		expect(t, ruling, victim, "reaped rule")
		w.memory.NoteStop(&ruling.Stop[0], epoch.Add(w.awake), false)
		w.end(victim)
		w.sweep(time.Second)
	}
	victim := w.orphan("phoenix")
	expect(t, w.settle(), victim, "offered rule")
	expect(t, w.sweep(2*comebackMemory), victim, "offered rule")
}

func TestASurvivorIsLeftToTheUser(t *testing.T) {
	w := newWorld()
	stuck := w.orphan("mcp-server-git", severed)
	ruling := w.settle()
	w.memory.NoteStop(&ruling.Stop[0], epoch, true)
	expect(t, w.sweep(time.Minute), stuck, "offered severed")
}

func TestAQuietMachineLeavesNothingToStore(t *testing.T) {
	w := newWorld()
	agent := w.agent()
	w.start(agent, "mcp-server-git", withStdio(liveSocket, liveSocket))
	idle, busy := w.orphan("idle", commandOf(deadAgent)), w.orphan("busy", commandOf(deadAgent))
	tick := func() Memory {
		agent.CPU, idle.CPU, busy.CPU = agent.CPU+time.Second, idle.CPU+10*time.Millisecond, busy.CPU+15*time.Second
		return w.sweep(15 * time.Second).Memory
	}
	for range 62 {
		tick()
	}
	first := tick()
	for range 100 {
		if now := tick(); !now.SameAs(first) {
			t.Fatalf("the memory changed from %+v to %+v", first, now)
		}
	}
}

func TestOnlyASettledUnreadableProcessMayBeTheOwner(t *testing.T) {
	w := newWorld()
	task := deadDevServer(w)
	w.settle()
	w.unreadable[w.start(w.orphan("kitty"), "node").PID] = proc.Command
	expect(t, w.sweep(time.Second), task, "reaped abandoned")
	expect(t, w.sweep(time.Minute), task, "unknown")
}

func TestABusyAgentIsStuckOnlyAfterSpinningThroughAQuarantineAwake(t *testing.T) {
	w := newWorld()
	agent := w.orphan("claude", installed, hungUp, func(p *proc.Process) {
		p.Record = &agents.Record{Status: agents.Busy, Changed: epoch.Add(-9 * time.Hour)}
	})
	spin := func(minutes int) (ruling Ruling) {
		for range minutes {
			agent.CPU += time.Minute
			ruling = w.sweep(time.Minute)
		}
		return ruling
	}
	expect(t, spin(15), agent, "working")
	expect(t, spin(2), agent, "quarantined")
	expect(t, spin(15), agent, "offered suspected")
}

func TestStartingUpIsNotSpinning(t *testing.T) {
	w := newWorld()
	job := w.orphan("job", commandOf(w.agent().PID))
	job.CPU = time.Second
	expect(t, w.sweep(2*time.Second), job, "agent-lives")
	job.CPU += time.Second
	expect(t, w.sweep(2*time.Second), job, "quarantined")
}
