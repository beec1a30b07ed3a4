package engine

import (
	"os"
	"path/filepath"
	"testing"

	"agentreaper/engine/agents"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
)

func TestAHookTakesALookOnlyForANewSession(t *testing.T) {
	m := newMachine(t)
	m.check(os.MkdirAll(m.paths.Data, 0o700))
	codex, e := m.agent("codex"), m.engine()
	tell := func(session string, status agents.Status) {
		m.sessions = map[proc.ID][]agents.Session{codex.ID: {{ID: session, Status: status, Changed: m.Now()}}}
		// The folder's time shows that a file has been replaced.
		_ = os.Chtimes(filepath.Join(m.paths.Data, "sessions"), m.Now(), m.Now()) // the first list makes it
	}
	tell("one", agents.Waiting)
	e.AgentsToFollow(m.must(e.Preview()), false)

	tell("one", agents.Idle)
	if list, needsLook := e.FollowAgents(RecordWritten); needsLook || list.Agents[0].State != monitor.Idle {
		t.Fatalf("a change of state: look %v, list %+v", needsLook, list)
	}
	tell("two", agents.Busy)
	if _, needsLook := e.FollowAgents(RecordWritten); !needsLook {
		t.Error("a new session was given to a terminal without a look")
	}
}
