package engine

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

func TestAnApprovalGoesAheadWithoutTheStore(t *testing.T) {
	for _, readErr := range []error{nil, errFull} {
		m := newMachine(t)
		job := m.job("ruby import.rb")
		m.readErr, m.writeErr = readErr, errFull
		if r := m.must(m.act(report.Reap, job)); len(r.Stopped) != 1 || !errors.Is(r.Unrecorded, errFull) {
			t.Errorf("did %+v", r.Outcome)
		}
		m.wantAlive(job, false)
	}
}

func TestHoldsNeedNoDatabase(t *testing.T) {
	m := newMachine(t)
	kept, leak := m.leak(server), m.leak(server)
	m.readErr, m.writeErr = errFull, errFull
	m.check(m.engine().SetPause(report.Pause{On: true, Until: m.Now().Add(time.Second)}))
	m.check(m.engine().SetPause(report.Pause{On: true}))
	m.must(m.act(report.Keep, kept))
	m.readErr, m.writeErr = nil, nil
	m.sweepFor(time.Minute)
	clear(m.documents)
	m.sweepFor(time.Minute)
	m.wantNext(leak, verdict.Paused)

	m.check(m.engine().SetPause(report.Pause{}))
	m.sweepFor(time.Minute)
	m.wantAlive(leak, false)
	m.wantNext(kept, verdict.LeftAlone)
	m.boot = "boot-2"
	m.wantNext(kept, verdict.ReapedLater)
}

func TestTheFirstReleasesHoldsNeedOnlyOneOfTheirTwoCopies(t *testing.T) {
	for _, lost := range []string{"state.db", "spared.json"} {
		m := newMachine(t)
		m.check(os.CopyFS(m.paths.Home, os.DirFS("testdata/released")))
		m.check(os.Remove(m.paths.Data + "/" + lost))
		m.realStore, m.boot = true, releasedBoot
		if r := m.must(m.engine().Preview()); !r.Pause.On || len(r.Kept) != 1 {
			t.Errorf("without %s: the pause is %+v, and %v are kept", lost, r.Pause, r.Kept)
		}
	}
}

func TestBrokenSettingsStopSweepsButNotAPerson(t *testing.T) {
	m := newMachine(t)
	leak, listed, other, custom := m.ripeLeak(), m.agent("claude --api-key hunter2secret --resume"), m.agent("codex"), m.agent("my-agent")
	m.configure("[[whitelist]]\npattern = 'claude --api-key hunter2secret'\n[[agent]]\ntype = 'mine'\nprogram = 'my-agent'\n")
	m.must(m.engine().Preview())
	m.configure("quarantin = '1s'")

	e := m.engine()
	_, sweepErr := e.Sweep(BySweep)
	_, approveErr := e.Stop(verdict.Intent{Purpose: verdict.ApproveAll}, "test")
	list, err := e.Agents()
	m.check(err)
	stopped := m.must(e.Stop(verdict.Intent{Purpose: verdict.StopAgents, Targets: []proc.ID{listed.ID, other.ID, custom.ID}}, "test"))
	for _, err := range []error{sweepErr, approveErr, list.SettingsProblem, m.must(e.Preview()).Problems.Settings, stopped.Problems.Settings} {
		if _, placed := errors.AsType[*settings.Problem](err); !placed || !strings.Contains(err.Error(), "last whitelist") {
			t.Errorf("the problem is %v", err)
		}
	}
	if len(list.Agents) != 3 {
		t.Errorf("the agents are %+v", list.Agents)
	}
	m.wantNext(leak, verdict.Held)
	m.wantAlive(listed, true)
	m.wantAlive(other, false)
	m.wantAlive(custom, false)
	for key, text := range m.documents {
		if strings.Contains(string(text), "hunter2") {
			t.Errorf("%s holds the secret: %s", key, text)
		}
	}

	m.configure("# mended")
	m.must(e.Sweep(BySweep))
	m.wantAlive(leak, false)
}

func TestAStopOfWhatAPersonPickedGoesByTheLastWhitelist(t *testing.T) {
	for _, kind := range []report.Kind{report.Reap, report.StopJob} {
		m := newMachine(t)
		picked, listed := m.job("ruby import.rb"), m.job("ruby export.rb")
		m.configure("[[whitelist]]\npattern = 'export.rb'\n")
		m.must(m.engine().Sweep(BySweep))
		progress := string(m.documents["progress"])
		m.configure("[[whitelist]]\npatern = 'export.rb'\n")

		if r := m.must(m.act(kind, picked)); len(r.Stopped) != 1 || r.Problems.Settings == nil {
			t.Errorf("%s did %+v, with the problems %v", kind, r.Outcome, r.Problems)
		}
		m.wantAlive(picked, false)
		if _, err := m.act(report.Reap, listed); err == nil {
			t.Error("reaping what was whitelisted did not fail")
		}
		m.wantAlive(listed, true)
		if now := string(m.documents["progress"]); now != progress || now == "" {
			t.Errorf("%s changed the waits from %s to %s", kind, progress, now)
		}
	}
}

func TestAPatternWithoutItsSecretsMatchesAllThatItDid(t *testing.T) {
	for pattern, line := range map[string]string{
		`vite\s+--port \d+`:                          "vite --port 80",
		`srv --token=s3cr3t\.x9 --port \d+`:          "srv --token=s3cr3t.x9 --port 80",
		`srv --password s3cr3t|ngrok`:                "ngrok http",
		`srv (--password s3cr3t) -v`:                 "srv --password s3cr3t -v",
		`psql postgres://me:s3cr3t@db.*`:             "psql postgres://me:s3cr3t@db/shop",
		settings.PatternFor("srv --password s3cr3t"): "/bin/srv --password s3cr3t",
	} {
		if wider := withoutSecrets(pattern); strings.Contains(wider, "s3cr3t") || wider == "" || !regexp.MustCompile(wider).MatchString(line) {
			t.Errorf("%s became %s, for %q", pattern, wider, line)
		}
	}
}

func TestARunningEngineFollowsAWhitelistedLink(t *testing.T) {
	m := newMachine(t)
	link, leak, e := m.paths.Home+"/current", m.leak(server), m.engine()
	m.configure("[[whitelist]]\nproject = '~/current'\n")
	for target, want := range map[string]verdict.Next{"/work/blog": verdict.ReapedLater, leak.Cwd: verdict.LeftAlone} {
		m.check(errors.Join(os.RemoveAll(link), os.Symlink(target, link)))
		if next := m.must(e.Sweep(BySweep)).Findings[0].Next; next != want {
			t.Errorf("with a link to %s, next is %s", target, next)
		}
	}
}
