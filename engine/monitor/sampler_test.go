package monitor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

const soonEnough = 15 * time.Second

func TestARecordOutranksEveryOtherSign(t *testing.T) {
	m := newMachine(t)
	claude := m.inPane("claude")
	claude.bytesPerSecond, claude.share = 5000, 1
	for status, want := range map[agents.Status]State{agents.Busy: Working, agents.Idle: Idle, agents.InShell: Idle, agents.Waiting: NeedsYou} {
		m.say(claude, status)
		m.pass(time.Minute)
		if a := m.single()[0]; a.State != want || m.now().Now.Sub(a.Since) != time.Minute || m.monitor.NextCheck() != 0 {
			t.Errorf("%s: %+v", status, a.Entry)
		}
		claude.Record = nil
		if m.look()[0].State != want {
			t.Errorf("%s was lost while the record was being rewritten", status)
		}
	}
}

// Each start falls at another point between two renewals of the terminal's times.
func onEverySystem(t *testing.T, test func(*machine)) {
	for offset := range 9 {
		t.Run(fmt.Sprint(offset), func(t *testing.T) {
			m := newMachine(t)
			m.mac, m.elapsed = offset == 8, m.elapsed+time.Duration(offset)*time.Second
			test(m)
		})
	}
}

func TestATurnOfAnAgentThatAnimates(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		codex := m.inPane("codex")
		m.server(codex, "node server.js")
		m.detached(codex, "sleep 1000")
		do := func(bytes uint64, share float64, title string) {
			codex.bytesPerSecond, codex.share, codex.title = bytes, share, title
		}
		m.look()

		do(900, 0.03, "shop")
		codex.typedAt = true
		m.wantStates("typing", m.follow(time.Minute), Idle)
		do(2000, 0.03, "⠼ shop")
		codex.typedAt = false
		m.wantStates("prompted", m.follow(soonEnough), Idle, Working)
		asked, written := m.titles, m.writes
		m.wantStates("on the model", m.follow(time.Minute), Working)
		if m.titles > asked+1 || m.writes != written {
			m.t.Errorf("a steady turn took %d titles and %d writes", m.titles-asked, m.writes-written)
		}
		do(50, 0.0005, "[ ! ] Action Required | shop")
		m.wantStates("asking", m.follow(soonEnough), Working, NeedsYou)
		asked, written = m.titles, m.writes
		m.wantStates("blinking", m.follow(time.Minute), NeedsYou)
		if m.titles != asked || m.writes != written {
			m.t.Errorf("a blinking prompt took %d titles and %d writes", m.titles-asked, m.writes-written)
		}
		do(2000, 0.03, "⠼ shop")
		m.wantStates("answered", m.follow(soonEnough), NeedsYou, Working)
		do(0, 0.06, "shop")
		m.wantStates("finished", m.follow(soonEnough), Working, Idle)
		m.follow(soonEnough)
		asked, written = m.titles, m.writes
		m.look()
		m.wantStates("at rest", m.follow(time.Minute), Idle)
		if m.single()[0].State != Idle || m.titles != asked || m.writes != written {
			m.t.Errorf("rest took %d titles and %d writes", m.titles-asked, m.writes-written)
		}
	})
}

func TestASingleCallIsRight(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		gemini := m.inPane("gemini")
		for _, phase := range []struct {
			bytes uint64
			title string
			after time.Duration
			want  State
		}{
			{20000, "", time.Second, Working}, {0, "✋  Action Required (shop)", time.Second, NeedsYou}, {0, "✋  Action Required (shop)", time.Hour, NeedsYou},
			{20000, "", time.Second, Working}, {0, "◇  Ready (shop)", time.Second, Idle},
		} {
			gemini.bytesPerSecond, gemini.share, gemini.title = phase.bytes, float64(phase.bytes)/200000, phase.title
			m.pass(phase.after)
			if m.single()[0].State != phase.want {
				m.t.Errorf("%v: %+v", phase, m.roster.Entries[0])
			}
		}
	})
}

func TestTheSignsOfAnAgentWithNoKnownHabits(t *testing.T) {
	listening := []proc.Descriptor{{FD: 5, Kind: proc.TCP, Link: proc.Listening}}
	for name, test := range map[string]struct {
		act  func(*machine, *player)
		want State
	}{
		"nothing":            {func(*machine, *player) {}, Idle},
		"timers":             {func(_ *machine, p *player) { p.share = 0.01 }, Idle},
		"CPU":                {func(_ *machine, p *player) { p.share = 0.2 }, Working},
		"a slow spinner":     {func(_ *machine, p *player) { p.bytesPerSecond = 20 }, Working},
		"a silent command":   {func(m *machine, p *player) { m.start(p, "sleep 100") }, Working},
		"one behind a shell": {func(m *machine, p *player) { m.start(m.server(p, "sh|-c|make && make check"), "make") }, Working},
		"an MCP server":      {func(m *machine, p *player) { m.server(p, "mcp-server-git").share = 1 }, Idle},
		"an unlisted server": {func(m *machine, p *player) { m.server(p, "node tickets.js") }, Idle},
		"a dev server":       {func(m *machine, p *player) { m.start(m.detached(p, "npm run dev"), "vite") }, Idle},
		"an unlisted one":    {func(m *machine, p *player) { m.start(m.detached(p, "sh|-c|./serve"), "./serve").Files = listening }, Idle},
		"suspended":          {func(m *machine, p *player) { p.Stopped = m.start(p, "sleep 100") != nil }, Idle},
	} {
		m := newMachine(t)
		test.act(m, m.inPane("python3 robo.py"))
		m.pass(time.Minute)
		if m.single()[0].State != test.want {
			t.Errorf("%s: %+v", name, m.roster.Entries[0])
		}
	}
}

func TestSuchAnAgentGoesIdlePromptlyButNotForAPause(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		robo := m.inPane("python3 robo.py")
		robo.share = 0.5
		m.single()
		robo.share = 0
		m.wantStates("a pause", m.follow(6*time.Second), Working)
		robo.bytesPerSecond = 100
		m.wantStates("output", m.follow(soonEnough), Working)
		robo.bytesPerSecond = 0
		command := m.start(robo, "sleep 100")
		m.wantStates("a silent command", m.follow(time.Minute), Working)
		m.end(command)
		m.wantStates("its end", m.follow(soonEnough), Working, Idle)
		robo.bytesPerSecond = 100
		m.wantStates("more output", m.follow(soonEnough), Idle, Working)
		robo.bytesPerSecond = 0
		m.wantStates("silence", m.follow(soonEnough), Working, Idle)
	})
}

func TestARunOfOneTurnWorksUntilItExits(t *testing.T) {
	for command, want := range map[string]State{"codex -m o3 exec hello": Working, "gemini --prompt=hello": Working, "codex -p work": Idle} {
		m := newMachine(t)
		m.inPane(command)
		if m.single()[0].State != want {
			t.Errorf("%s is not %s", command, want)
		}
	}
}

func FuzzStateInTitle(f *testing.F) {
	for title, want := range map[string]State{
		"[ . ] Action Required | fix it | shop": NeedsYou, "✋  Action Required (shop)": NeedsYou, "⠼ fix it | shop": Working, "✦  Working… (shop)": Working,
		"◇  Ready (Action Required)": "", "Action Required banner | shop": "", "⠼ Action Required banner": Working, "": "",
	} {
		f.Add(title)
		if stateInTitle(title) != want {
			f.Errorf("%q says %q, want %q", title, stateInTitle(title), want)
		}
	}
	f.Fuzz(func(t *testing.T, title string) {
		if stateInTitle(title) == NeedsYou && !strings.Contains(title, "Action Required") {
			t.Errorf("%q needs you", title)
		}
	})
}
