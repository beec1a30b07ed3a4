package engine

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

const server = "mcp-server-memory"

var errFull = errors.New("the disk is full")

func (m *machine) must(r *report.Report, err error) *report.Report {
	m.t.Helper()
	m.check(err)
	return r
}

func (m *machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) configure(text string) {
	m.t.Helper()
	m.check(os.WriteFile(m.paths.ConfigFile(), []byte(text), 0o600))
}

// sweepFor sweeps as the app does, and leaves the clock at the time of the next sweep.
func (m *machine) sweepFor(span time.Duration) {
	m.t.Helper()
	for e, end := m.engine(), m.elapsed+span; m.elapsed < end; m.Sleep(15 * time.Second) {
		m.must(e.Sweep(BySweep))
	}
}

// ripeLeak is one that the next sweep stops.
func (m *machine) ripeLeak() *proc.Process {
	m.t.Helper()
	leak := m.leak(server)
	m.configure(`reap_automatically = "nothing"`)
	m.sweepFor(time.Minute)
	m.configure(`reap_automatically = "proven"`)
	return leak
}

func (m *machine) act(kind report.Kind, p *proc.Process) (*report.Report, error) {
	return m.engine().Act(report.Action{Kind: kind, Targets: []proc.ID{p.ID}}, "test")
}

// wantNext asks a new program, which knows only what is stored.
func (m *machine) wantNext(p *proc.Process, want verdict.Next) {
	m.t.Helper()
	e := m.engine()
	r := m.must(e.Preview())
	j := e.Inventory(r).OfPID(p.PID)
	listed := holding(r.Findings, []proc.ID{p.ID})
	if len(listed) != 1 || listed[0].Next != want || j.Next != want {
		m.t.Fatalf("next for %s should be %s: %+v", p.Name, want, j.Finding)
	}
}

func (m *machine) wantAlive(p *proc.Process, want bool) {
	m.t.Helper()
	if m.Alive(p.ID) != want {
		m.t.Fatalf("%s: alive is %v", p.Name, !want)
	}
}

func TestSweepsDoWhatPreviewsPromise(t *testing.T) {
	m := newMachine(t)
	leak, job := m.leak(server), m.job("ruby import.rb")
	m.sweepFor(15 * time.Second)
	m.wantNext(leak, verdict.ReapedLater)
	m.wantNext(job, verdict.OfferedLater)
	m.sweepFor(20 * time.Minute)
	m.wantAlive(leak, false)
	m.wantNext(job, verdict.WaitsForYou)
	if len(m.history) != 1 || !m.history[0].Finished || m.history[0].DecidedBy != BySweep {
		t.Errorf("the history is %+v", m.history)
	}
}

func TestPreviewsAndQuietSweepsWriteNothing(t *testing.T) {
	m := newMachine(t)
	m.sweepFor(time.Minute)
	before := m.writes
	m.sweepFor(time.Minute)
	leak := m.leak(server)
	for range 3 {
		m.wantNext(leak, verdict.ReapedLater)
		m.Sleep(time.Minute)
	}
	if m.writes != before {
		t.Errorf("%d writes", m.writes-before)
	}
}

func TestAPauseHoldsSweepsUntilItRunsOut(t *testing.T) {
	m := newMachine(t)
	leak := m.ripeLeak()
	m.wantNext(leak, verdict.ReapedNextSweep)
	m.check(m.engine().SetPause(report.Pause{On: true, Until: m.Now().Add(time.Minute)}))
	m.wantNext(leak, verdict.Paused)
	m.sweepFor(time.Minute)
	m.wantAlive(leak, true)
	m.sweepFor(time.Second)
	m.wantAlive(leak, false)
}

func TestAFailedSelfCheckHoldsSweepsAndEveryReportSaysSo(t *testing.T) {
	m := newMachine(t)
	m.probe.Err = errors.New("a dead pipe looks alive")
	leak := m.leak(server)
	m.sweepFor(4 * time.Minute)
	m.wantNext(leak, verdict.Held)
	if problem := m.must(m.engine().Preview()).Problems.SelfCheck; problem == nil || !strings.Contains(problem.Error(), "dead pipe") {
		t.Errorf("the problem is %v", problem)
	}
	m.probe.Err = nil
	m.sweepFor(4 * time.Minute)
	m.wantAlive(leak, false)
	if m.selfChecks != 2 {
		t.Errorf("the self-check ran %d times, and not once to fail and once to pass", m.selfChecks)
	}
}

func TestOnlyAFreshScanLeadsToASignal(t *testing.T) {
	m := newMachine(t)
	leak := m.ripeLeak()
	m.beforeFreshScan = func() { leak.Files[0].Link, leak.Files[1].Link = proc.Connected, proc.Connected }
	m.sweepFor(time.Second)
	m.wantAlive(leak, true)
}

func TestNothingIsStoppedUnaskedWithoutARecord(t *testing.T) {
	m := newMachine(t)
	leak := m.ripeLeak()
	m.writeErr = errFull
	if _, err := m.engine().Sweep(BySweep); !errors.Is(err, errFull) {
		t.Errorf("the error is %v", err)
	}
	m.readErr = errFull
	m.wantNext(leak, verdict.Held)
}

func TestAnOutcomeSaysWhatWasDone(t *testing.T) {
	for _, test := range []struct {
		kind    report.Kind
		command string
		done    func(report.Outcome) int
		next    verdict.Next
	}{
		{report.Keep, "ruby import.rb", func(o report.Outcome) int { return len(o.NowKept) }, verdict.LeftAlone},
		{report.Whitelist, "ruby import.rb", func(o report.Outcome) int { return len(o.Whitelisted) - len(o.NowKept) }, verdict.LeftAlone},
		{report.Whitelist, "node -e serve()", func(o report.Outcome) int { return len(o.NowKept) - len(o.Whitelisted) }, verdict.LeftAlone},
		{report.AlwaysReap, "ruby import.rb", func(o report.Outcome) int { return len(o.RuleAdded) }, verdict.ReapedLater},
	} {
		m := newMachine(t)
		job := m.job(test.command)
		if r := m.must(m.act(test.kind, job)); test.done(r.Outcome) != 1 {
			t.Errorf("%s on %s did %+v", test.kind, test.command, r.Outcome)
		}
		m.wantNext(job, test.next)
	}
}

func TestAnApprovalIsJudgedAgain(t *testing.T) {
	m := newMachine(t)
	job, other := m.job("ruby import.rb"), m.job("ruby export.rb")
	m.must(m.act(report.Keep, job))
	if r, err := m.act(report.Reap, job); err == nil || len(r.Left) != 1 || len(r.Stopped) > 0 {
		t.Errorf("reaping what is kept gave %+v, %v", r.Outcome, err)
	}
	if r := m.must(m.act(report.Release, job)); len(r.Released) != 1 {
		t.Errorf("releasing gave %+v", r.Outcome)
	}
	if r := m.must(m.act(report.Reap, job)); len(r.Stopped) != 1 || len(r.Left) > 0 {
		t.Errorf("reaping gave %+v", r.Outcome)
	}
	m.wantAlive(other, true)
	for kind := range handlers {
		if _, err := m.act(kind, job); !errors.Is(err, report.ErrEnded) {
			t.Errorf("%s on what has ended: %v", kind, err)
		}
	}
}

func TestAgentsAreFrozenAndStoppedWithoutAStore(t *testing.T) {
	m := newMachine(t)
	agent := m.agent("claude")
	m.readErr, m.writeErr = errFull, errFull
	if r := m.must(m.act(report.StopAll, agent)); !errors.Is(r.Unrecorded, errFull) || !slices.Contains(m.frozen, agent.ID) {
		t.Errorf("froze %v, and did %+v", m.frozen, r.Outcome)
	}
	m.wantAlive(agent, false)
}

func TestStopAllInASandboxDoesNotReportThatNoAgentIsLeft(t *testing.T) {
	m := newMachine(t)
	agent := m.agent("claude")
	agent.Refused = true
	if _, err := m.act(report.StopAll, agent); !errors.Is(err, errSandboxed) {
		t.Errorf("got %v", err)
	}
}

func TestAMissedSignIsStoredAndTriedAgainTheNextDay(t *testing.T) {
	m := newMachine(t)
	m.probe.Err, m.probe.Sign = errors.New("no traffic is counted"), proc.Traffic
	m.sweepFor(time.Hour)
	if stored := m.engine().load(); stored.check.Blind != proc.Traffic || stored.problems.First() != nil || m.selfChecks != 1 {
		t.Errorf("after %d checks: blind to %v, with the problems %+v", m.selfChecks, stored.check.Blind, stored.problems)
	}
	m.probe.Err = nil
	m.Sleep(recheckBlind)
	m.sweepFor(time.Second)
	if blind := m.engine().load().check.Blind; blind != 0 {
		t.Errorf("still blind to %v", blind)
	}
}

func TestAPausedDrainStopsNothingAndOffersAtOnce(t *testing.T) {
	m := newMachine(t)
	job := m.job("ruby import.rb")
	m.check(m.engine().SetPause(report.Pause{On: true}))
	m.must(m.engine().Stop(verdict.Intent{Purpose: verdict.Drain, Owner: proc.ID{PID: 4999999}, Runs: []string{"run-1"}}, "test"))
	m.wantAlive(job, true)
	m.Sleep(time.Second)
	m.wantNext(job, verdict.WaitsForYou)
}
