package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// listed is a row of `reap agents --json`. It is declared apart from the product's, so that a change to that public
// format fails the tests.
type listed struct {
	ID      int    `json:"id"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	State   string `json:"state"`
	PID     int    `json:"pid"`
	PIDs    []int  `json:"pids"`
	Project string `json:"project"`
	Pane    string `json:"tmux_pane"`
	Summary string `json:"summary"`
}

func agentsOf(t *testing.T, w *stage.World) []listed {
	t.Helper()
	var list struct {
		Format int      `json:"format"`
		Agents []listed `json:"agents"`
	}
	if err := json.Unmarshal([]byte(w.Reap("agents", "--json")), &list); err != nil || list.Format != 1 {
		t.Fatalf("format %d: %v", list.Format, err)
	}
	return list.Agents
}

func rowOf(t *testing.T, w *stage.World, a *stage.Actor) listed {
	t.Helper()
	rows := agentsOf(t, w)
	if i := slices.IndexFunc(rows, func(row listed) bool { return row.PID == a.PID }); i >= 0 {
		return rows[i]
	}
	return listed{}
}

func claudeThatIs(status string, children ...*stage.Actor) *stage.Actor {
	return stage.ClaudeSession(stage.NewSession(), status, children...)
}

func TestAgentsAreListedByWhoNeedsYou(t *testing.T) {
	w := parallelWorld(t, "[[agent]]\ntype = \"robo\"\npattern = \"robo-cli\"\n")
	busy, waiting := claudeThatIs("busy"), claudeThatIs("waiting")
	parked := claudeThatIs("shell", stage.MCPServer(), stage.ToolShell("npm run dev", stage.DevServer()))
	drawing := stage.Opencode().With(func(a *stage.Actor) { a.Role = stage.Write })
	quiet, own := stage.Codex(stage.MCPServer()), stage.Program("robo-cli", stage.Program("make"))
	for _, a := range []*stage.Actor{busy, waiting, parked, drawing, quiet, own} {
		w.Start(stage.Terminal(a))
	}
	want := fmt.Sprintln("claude needs-you", waiting.PID, "claude idle", parked.PID, "codex idle", quiet.PID,
		"claude working", busy.PID, "opencode working", drawing.PID, "robo working", own.PID)
	w.Until("the list to be "+want, func() bool {
		var got []string
		for _, row := range agentsOf(t, w) {
			got = append(got, fmt.Sprint(row.Type, " ", row.State, " ", row.PID))
		}
		return strings.Join(got, " ")+"\n" == want
	})
	if row := rowOf(t, w, parked); row.Name != "shop" || row.Project != w.Project || len(row.PIDs) != len(parked.Tree()) {
		t.Errorf("the row is %+v", row)
	}
	w.Until("the bar", func() bool { return w.Reap("bar") == "1 needs you (shop) · 2 idle · 3 working\n" })
	id := rowOf(t, w, busy).ID
	w.Kill(busy)
	if rowOf(t, w, busy).State != "done" || rowOf(t, w, busy).ID != id {
		t.Errorf("after its end, agent %d is %+v", id, rowOf(t, w, busy))
	}
}

func TestKillingAnAgentTakesItsTreeAndNoOther(t *testing.T) {
	w := parallelWorld(t, "")
	job := stage.Program("backfill")
	claude, other := stage.Claude(stage.MCPServer(), stage.Detached(job)), stage.Claude(stage.MCPServer())
	terminal := stage.Terminal(claude)
	w.Start(terminal, stage.Terminal(other))
	id := fmt.Sprint(rowOf(t, w, claude).ID)
	w.Reap("agents", "kill", id)
	wantGone(t, claude)
	wantAlive(t, other)
	if !terminal.Children[0].Alive() {
		t.Error("the user's shell was killed")
	}
	if again := w.Run("reap", "agents", "kill", id); again.Code != 1 || !strings.Contains(again.Stderr, "no running process") {
		t.Errorf("a second kill: %v", again)
	}
}

func TestWoostersCommands(t *testing.T) {
	w := parallelWorld(t, "")
	wooster := w.Path("{home}/wooster")
	if err := os.Symlink(w.Program("reap"), wooster); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args string
		code int
		want string
	}{
		{"", 0, "No agents are running."},
		{"add|far \x1b[2Jaway|-t|codex|-s|porting|--status|idle", 0, "Added agent 1"},
		{"add|second", 0, "Added agent 2"},
		{"bar", 0, "1 idle · 1 working"},
		{"update|1|-s|running|--summary|testing|--name|near", 0, "Updated"},
		{"todo|1|check|--force", 0, "to-do 1"},
		{"todo-done|1|1", 0, "Ticked"},
		{"show|1", 0, "1  Codex · near  ▸ working"},
		{"show|1", 0, "[x] check --force"},
		{"", 0, "to-do 1/1 · testing"},
		{"scan", 0, "No agents"},
		{"done|1", 0, "as done"},
		{"rm|2", 0, "Removed"},
		{"bar", 0, "no agents"},
		{"show|2", 1, "no agent has the id 2"},
		{"show|one", 2, "whole number"},
		{"add|two|words", 2, "add takes NAME, and was given 2 arguments"},
		{"todo-done|1|2", 1, "no to-do 2"},
		{"update|1", 2, "say what to change"},
		{"update|1|-s|asleep", 2, `"asleep" is no state`},
		{"add| ", 2, "the name is empty"},
		{"watch|-n|0", 2, "seconds"},
		{"top", 2, "needs a terminal"},
		{"clear", 0, "Cleared 1 agent."},
		{"add|third", 0, "Added agent 3"},
	} {
		result := w.Run(wooster, strings.FieldsFunc(step.args, func(r rune) bool { return r == '|' })...)
		if output := result.Stdout + result.Stderr; result.Code != step.code || !strings.Contains(output, step.want) || strings.Contains(output, "\x1b") {
			t.Errorf("wooster %q: %v, want %d and %q", step.args, result, step.code, step.want)
		}
	}
}
