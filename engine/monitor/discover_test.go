package monitor

import (
	"slices"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func ids(players ...*player) (list []proc.ID) {
	for _, p := range players {
		list = append(list, p.ID)
	}
	return list
}

func TestLaunchersSparesAndSupervisorsAreFoldedIn(t *testing.T) {
	m := newMachine(t)
	claude := m.inPane("claude")
	m.server(claude, "mcp-server-git")
	host := m.detached(m.detached(m.processes[0], "claude daemon run"), "claude bg-pty-host")
	m.detached(host, "claude bg-spare")
	background := m.detached(host, "claude bg-spare")
	m.say(background, agents.Busy)
	codex := m.inPane("node /lib/node_modules/.bin/codex")
	native := m.start(codex, "codex")
	m.detached(native, "codex app-server --managed-daemon")
	m.detached(native, "codex app-server daemon pid-update-loop")
	gemini := m.inPane("node /lib/node_modules/.bin/gemini")
	m.start(gemini, "node --max-old-space-size=9000 /lib/node_modules/.bin/gemini")
	nested := m.start(m.detached(claude, "sh|-c|opencode run hello"), "opencode run hello")
	own := m.inPane("python3 robo.py")
	m.inPane("vim claude")
	m.inPane("claude").UID = me + 1

	var heads []proc.ID
	for _, a := range m.look() {
		heads = append(heads, a.Own[0])
	}
	slices.SortFunc(heads, proc.ID.Compare)
	if want := ids(claude, background, codex, gemini, nested, own); !slices.Equal(heads, want) {
		t.Errorf("the rows are %v, want %v", heads, want)
	}
}

func TestADaemonsWorkIsStoppedOnlyWithATerminalThatSurelyOwnsIt(t *testing.T) {
	m := newMachine(t)
	first, blog := m.inPane("codex"), m.inPane("codex")
	daemon := m.detached(first, "codex app-server --managed-daemon")
	early, blogs := m.detached(daemon, "sleep 1"), m.detached(daemon, "sleep 2")
	blog.Cwd, blogs.Cwd = "/home/me/blog", "/home/me/blog/site"
	second := m.inPane("codex")
	doubtful := m.detached(daemon, "sleep 3")

	for i, want := range []struct{ members, targets []proc.ID }{
		{ids(first, early), ids(first, early)}, {ids(blog, blogs), ids(blog, blogs)}, {ids(second, doubtful), ids(second)},
	} {
		seen := m.look()[i].Seen
		if !slices.Equal(proc.IDs(seen.Members), want.members) || !slices.Equal(seen.Targets, want.targets) || seen.Memory != 2<<20 {
			t.Errorf("row %d has %v and stops %v, want %v", i, proc.IDs(seen.Members), seen.Targets, want)
		}
	}
}

func TestWhatOutlivesAnAgentIsKnown(t *testing.T) {
	m := newMachine(t)
	m.inPane("claude")
	m.say(m.detached(m.detached(m.detached(m.processes[0], "claude daemon run"), "claude bg-pty-host"), "claude bg-spare"), agents.Busy)
	daemon := m.detached(m.inPane("codex"), "codex app-server --managed-daemon")
	alone := m.inPane("codex --no-daemon")
	alone.Cwd = "/home/me/blog"
	m.detached(daemon, "sleep 1").Cwd = alone.Cwd

	agents := m.look()
	slices.SortFunc(agents, func(a, b Agent) int { return a.Own[0].Compare(b.Own[0]) })
	for i, want := range []struct{ supervised, served bool }{{}, {supervised: true}, {served: true}, {}} {
		if seen := agents[i].Seen; seen.Supervised != want.supervised || seen.Served != want.served || len(seen.Targets) != 1 {
			t.Errorf("%v is supervised: %v, served: %v, and stops %v", seen.Head().Args, seen.Supervised, seen.Served, seen.Targets)
		}
	}
}

func TestAPanesVariablesAloneMakeNoPane(t *testing.T) {
	m := newMachine(t)
	m.inPane("claude")
	m.start(m.detached(m.inPane("code"), "-zsh"), "claude")
	if agents := m.look(); agents[0].Seen.Pane.ID != "%4" || agents[1].Seen.Pane.ID != "" {
		t.Errorf("the panes are %v and %v", agents[0].Seen.Pane, agents[1].Seen.Pane)
	}
}

func TestAnIDFollowsTheAgentAndNotItsPID(t *testing.T) {
	m := newMachine(t)
	launcher := m.inPane("node /lib/node_modules/.bin/codex")
	m.look()
	native := m.start(launcher, "codex")
	m.look()
	m.end(launcher)
	if agents := m.look(); len(agents) != 1 || agents[0].ID != 1 || agents[0].Seen.Head().ID != native.ID {
		t.Fatalf("without its launcher: %+v", agents)
	}
	native.Start++
	if agents := m.look(); len(agents) != 2 || agents[0].ID != 2 || agents[1].State != Done {
		t.Fatalf("with its PID reused: %+v", agents)
	}
	m.boot = "second"
	if agents := m.look(); len(agents) != 3 || agents[0].ID != 3 || agents[1].State != Done {
		t.Fatalf("after a reboot: %+v", agents)
	}
}

func TestAnOldLookNeitherEndsNorRevivesAnAgent(t *testing.T) {
	m := newMachine(t)
	gone := m.inPane("claude")
	old := m.snapshot()
	seen, _ := new(Monitor).Look(old)
	m.look()
	m.end(gone)
	m.inPane("claude")
	m.look()
	if m.roster.Merge(old, seen) {
		t.Errorf("the roster became %+v", m.roster)
	}
}

func TestAProjectNarrowsTheListAndEndsNothingOutsideIt(t *testing.T) {
	m := newMachine(t)
	m.inPane("claude")
	m.inPane("claude").Cwd = shop + "ping"
	m.look()
	m.projects = []string{shop}
	if agents := m.look(); len(agents) != 1 || m.roster.Clear(m.projects) != 1 {
		t.Errorf("listed %+v", agents)
	}
	if left := m.roster.Entries; len(left) != 1 || left[0].ID != 2 || left[0].Ended {
		t.Errorf("left %+v", left)
	}
}

func TestTheUsersMarksHoldUntilTheAgentChanges(t *testing.T) {
	m := newMachine(t)
	claude := m.inPane("claude")
	m.say(claude, agents.Idle)
	m.look()
	m.roster.Entries[0].SetState(Done, m.now().Now)
	m.pass(time.Minute)
	if m.look()[0].State != Done {
		t.Error("the mark did not hold")
	}
	m.say(claude, agents.Busy)
	if m.look()[0].State != Working {
		t.Error("the mark outlasted a change")
	}
	m.roster.Entries[0].Remove()
	if len(m.look()) != 0 {
		t.Error("a removed agent was found again")
	}
	m.end(claude)
	if len(m.look()) != 0 || len(m.roster.Entries) != 0 {
		t.Errorf("a removed agent left %+v", m.roster.Entries)
	}
}

func TestFinishedAgentsArePruned(t *testing.T) {
	m := newMachine(t)
	m.say(m.inPane("claude"), agents.Idle)
	m.look()
	m.roster.Entries[0].SetState(Done, epoch)
	for i := range mostFinished + 20 {
		if _, err := m.roster.Add(Entry{State: Done}, m.now().Now.Add(time.Duration(i-1000)*time.Second)); err != nil {
			t.Fatal(err)
		}
	}
	if agents := m.look(); len(agents) != mostFinished+1 || agents[mostFinished-1].ID != 22 {
		t.Errorf("kept %d", len(agents))
	}
	m.elapsed += keepFinished
	if len(m.look()) != 1 {
		t.Errorf("after a week, kept %d and not only the one that runs", len(m.roster.Entries))
	}
}
