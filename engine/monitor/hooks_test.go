package monitor

import (
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// hook is an event of the only session that p runs. As in the app, a look follows at once.
func (m *machine) hook(p *player, event agents.Occasion) State {
	if m.sessions[p.ID] == nil {
		m.sessions = map[proc.ID][]agents.Session{p.ID: {{}}}
	}
	m.sessions[p.ID][0] = m.sessions[p.ID][0].After(agents.Event{Means: event, Folder: shop}, m.now().Now)
	return m.look()[0].State
}

// outsideTmux starts an agent whose title cannot be read.
func (m *machine) outsideTmux(command string) *player {
	p := m.inPane(command)
	p.Env = nil
	return p
}

func TestHooksOutrankTheTerminal(t *testing.T) {
	m := newMachine(t)
	opencode := m.outsideTmux("opencode")
	opencode.bytesPerSecond, opencode.share = 5000, 1
	for _, step := range []struct {
		event agents.Occasion
		want  State
	}{{agents.AgentStarts, Idle}, {agents.TurnStarts, Working}, {agents.AsksUser, NeedsYou}, {agents.UserAnswered, Working}, {agents.TurnEnds, Idle}} {
		m.hook(opencode, step.event)
		m.pass(time.Minute)
		if a := m.single()[0]; a.State != step.want || a.Sign != ByHook || m.now().Now.Sub(a.Since) != time.Minute || m.monitor.NextCheck() != 0 {
			t.Errorf("after %v: %+v", step.event, a.Entry)
		}
	}
}

func TestAnApprovalThatNoHookTellsOf(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		codex := m.outsideTmux("codex --no-daemon")
		for _, runsCommand := range []bool{false, true} {
			codex.bytesPerSecond, codex.share = 50, 0.0005
			m.hook(codex, agents.AsksUser)
			m.wantStates("blinking", m.follow(time.Minute), NeedsYou)
			if runsCommand {
				m.detached(codex, "sleep 60")
				m.wantStates("a command, in a single call", []State{m.single()[0].State}, Working)
			} else {
				codex.bytesPerSecond, codex.share = 2000, 0.03
				m.wantStates("a spinner", m.follow(3*time.Second), NeedsYou, Working)
				m.wantStates("in another program", []State{m.single()[0].State}, Working)
			}
			m.wantStates("the turn's end", []State{m.hook(codex, agents.TurnEnds)}, Idle)
		}
	})
}

func TestAnEscThatNoHookTellsOf(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		gemini := m.outsideTmux("gemini")
		gemini.bytesPerSecond, gemini.share, gemini.typedAt = 20000, 0.1, true
		m.pass(step)
		gemini.typedAt = false
		m.hook(gemini, agents.TurnStarts)
		m.wantStates("in a turn", m.follow(time.Minute), Working)
		gemini.bytesPerSecond, gemini.share = 0, 0
		m.wantStates("Esc in the turn", m.follow(soonEnough), Working, Idle)

		m.hook(gemini, agents.AsksUser)
		m.wantStates("asking", m.follow(time.Minute), NeedsYou)
		gemini.bytesPerSecond, gemini.typedAt = 20000, true
		m.pass(step)
		gemini.bytesPerSecond, gemini.typedAt = 0, false
		states := m.follow(soonEnough)
		m.wantStates("Esc at the prompt", []State{states[len(states)-1], m.single()[0].State}, Idle, Idle)
	})
}

func TestADaemonsSessionsGoToTheirTerminals(t *testing.T) {
	m := newMachine(t)
	inShop, inBlog := m.outsideTmux("codex"), m.outsideTmux("codex")
	inBlog.Cwd = "/home/me/blog"
	daemon := m.detached(inShop, "codex app-server --managed-daemon")
	m.pass(time.Minute)
	now := m.now().Now
	m.sessions = map[proc.ID][]agents.Session{daemon.ID: {
		{Folder: shop, Status: agents.Idle, Changed: now, Prompted: now},
		{Folder: inBlog.Cwd, Status: agents.Idle, Changed: now, Prompted: now},
		{Folder: inBlog.Cwd, Status: agents.Waiting, Changed: now, Prompted: now},
		{Folder: shop, Status: agents.Busy, Changed: now, Prompted: epoch}, // of a terminal that has closed
	}}
	list := m.look()
	if len(list) != 2 || list[0].Project != inBlog.Cwd || list[0].State != NeedsYou || list[1].State != Idle || list[1].Sign != ByHook {
		t.Errorf("%+v", list)
	}
}

func TestALongTitleThatBlinksIsNoWork(t *testing.T) {
	onEverySystem(t, func(m *machine) {
		codex := m.outsideTmux("codex")
		codex.bytesPerSecond, codex.share = 280, 0.002
		m.pass(time.Minute)
		m.wantStates("a single call", []State{m.single()[0].State}, Idle)
		m.wantStates("the app", m.follow(time.Minute), Idle)
	})
}
