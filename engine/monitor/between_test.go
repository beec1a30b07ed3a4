package monitor

import (
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// follower goes on from one look, as the app does between its scans.
type follower struct {
	*machine
	c    Case
	seen []*Running
}

func (m *machine) lookOnce() *follower {
	f := &follower{machine: m, c: m.snapshot()}
	f.seen, _ = m.monitor.Look(f.c)
	m.roster.Merge(f.c, f.seen)
	return f
}

func (f *follower) next(records map[int]*agents.Record) (mustStore, ok bool) {
	f.c.Snapshot.Moment, f.c.Sessions = f.now(), f.sessions
	all, fresh, ok := f.monitor.Follow(f.c, f.seen, records)
	if ok {
		f.seen = all
	}
	return f.roster.Follow(f.c, fresh), ok
}

func TestARecordIsFollowedWithoutAScan(t *testing.T) {
	m := newMachine(t)
	claude := m.inPane("claude")
	m.say(claude, agents.Busy)
	f := m.lookOnce()
	entry := &m.roster.Entries[0]
	say := func(status agents.Status, runs ...string) (mustStore, ok bool) {
		m.pass(time.Second)
		return f.next(map[int]*agents.Record{claude.PID: {Status: status, Changed: m.now().Now, Runs: runs}})
	}
	if mustStore, ok := say(agents.Waiting); mustStore || !ok || entry.State != NeedsYou || !entry.Since.Equal(m.now().Now) {
		t.Errorf("store %v, followed %v: %+v", mustStore, ok, entry)
	}
	if f.c.Snapshot.ByPID(claude.PID).Record.Status != agents.Busy {
		t.Error("the snapshot, which others read, was changed")
	}
	entry.SetState(Done, m.now().Now)
	if mustStore, _ := say(agents.Busy); !mustStore || entry.State != Working {
		t.Errorf("the end of the user's mark: store %v, %+v", mustStore, entry)
	}
	if _, ok := say(agents.Idle, "another session"); ok {
		t.Error("a new session was followed without a scan")
	}
}

func TestHooksAreFollowedWithoutAScan(t *testing.T) {
	m := newMachine(t)
	codex := m.inPane("codex")
	f := m.lookOnce()
	for status, want := range map[agents.Status]State{agents.Busy: Working, agents.Waiting: NeedsYou, agents.Idle: Idle} {
		m.pass(time.Second)
		m.sessions = map[proc.ID][]agents.Session{codex.ID: {{ID: "one", Status: status, Changed: m.now().Now}}}
		if _, ok := f.next(nil); !ok || m.roster.Entries[0].State != want {
			t.Errorf("%s: followed %v, %+v", status, ok, m.roster.Entries[0])
		}
	}
}

func TestOnlyATerminalThatAnimatesIsFollowedWithoutAScan(t *testing.T) {
	for command, animates := range map[string]bool{"codex": true, "aider": false} {
		m := newMachine(t)
		agent := m.inPane(command)
		m.single()
		f := m.lookOnce()
		agent.bytesPerSecond = 4000
		m.pass(checkAtRest)
		if !m.monitor.Changed(m, limits) {
			t.Fatalf("%s: the sample shows no change", command)
		}
		if mustStore, ok := f.next(nil); ok != animates || ok && (!mustStore || m.roster.Entries[0].State != Working) {
			t.Errorf("%s: store %v, followed %v, %+v", command, mustStore, ok, m.roster.Entries[0])
		}
	}
}
