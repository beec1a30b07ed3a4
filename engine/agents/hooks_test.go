package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const aSession = "98176485-1649-4d04-a82e-513599a1ba4e"

func FuzzReadEvent(f *testing.F) {
	for _, session := range []string{aSession, "", "tmp", "../" + aSession, aSession + `\n` + aSession, "-" + aSession, "ses_d1e56d815ffe6rF3IFB0dWnrHh"} {
		f.Add(`{"hook_event_name":"SessionStart","session_id":"` + session + `"}`)
	}
	f.Fuzz(func(t *testing.T, input string) {
		e, _ := Claude.Hooks.ReadEvent(strings.NewReader(input))
		if e.Session != "" && (len(e.Session) < 16 || e.Session[0] == '-' || strings.ContainsAny(e.Session, "/. \n\x00")) {
			t.Errorf("accepted the session %q", e.Session)
		}
	})
}

func TestOnlyTheShellsCommandIsTakenFromAnEvent(t *testing.T) {
	for _, test := range []struct {
		agent, fields string
		want          Event
	}{
		{"codex", `"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}`, Event{Means: BeforeTool, Folder: "/shop", Shell: true, Command: "ls"}},
		{"codex", `"PreToolUse","tool_name":"apply_patch","tool_input":{"command":"ls"}`, Event{Means: BeforeTool, Folder: "/shop"}},
		{"codex", `"PostToolUse","tool_input":"text","tool_name":"Bash"`, Event{Means: AfterTool, Folder: "/shop", Shell: true}},
		{"gemini", `"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"web"}`, Event{Means: BeforeTool, Shell: true, Command: "ls"}},
		{"claude", `"PreToolUse","tool_name":"Bash","tool_input":{"command":["ls"]}`, Event{Means: BeforeTool, Folder: "/shop", Shell: true}},
		{"claude", `"SessionEnd","reason":"clear"`, Event{Means: SessionEnds, Folder: "/shop", Cleared: true}},
		{"claude", `"SomethingNew"`, Event{Folder: "/shop"}},
	} {
		got, err := Of(test.agent).Hooks.ReadEvent(strings.NewReader(`{"cwd":"/shop","hook_event_name":` + test.fields + "}"))
		if got != test.want || err != nil {
			t.Errorf("%s: %+v (%v)", test.fields, got, err)
		}
	}
}

func TestASessionFollowsItsEvents(t *testing.T) {
	var s Session
	for i, step := range []struct {
		event   Occasion
		want    Status
		changes bool
	}{
		{SessionStarts, Idle, true}, {TurnStarts, Busy, true}, {BeforeTool, Busy, false}, {AsksUser, Waiting, true}, {AsksUser, Waiting, true},
		{AfterTool, Busy, true}, {SessionStarts, Busy, false}, {TurnEnds, Idle, true}, {AfterTool, Idle, false},
	} {
		now := time.Unix(int64(i), 0)
		s = s.After(Event{Means: step.event}, now)
		if s.Status != step.want || s.Changed.Equal(now) != step.changes {
			t.Errorf("after step %d it is %+v", i, s)
		}
	}
}

// homeWithReap returns the variables of an account whose reap is a script.
func homeWithReap(t *testing.T, script string) (home string, env []string) {
	home = t.TempDir()
	folder := filepath.Join(home, ".local/bin")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "reap"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
}

func TestAHookSucceedsWhateverReapDoes(t *testing.T) {
	for script, want := range map[string]string{"echo panic >&2; exit 2": "", "kill -KILL $$": "", `printf '%s %s' "$*" "$(cat)"`: "hook claude %d\\n"} {
		cmd := exec.Command("/bin/sh", "-c", Claude.HookLine())
		_, cmd.Env = homeWithReap(t, script)
		cmd.Stdin = strings.NewReader(`%d\n`)
		if said, err := cmd.CombinedOutput(); string(said) != want || err != nil {
			t.Errorf("%s: said %q (%v)", script, said, err)
		}
	}
}

func TestAHookEndsAReapThatHangs(t *testing.T) {
	for _, shell := range []string{"/bin/sh", "bash"} {
		// The child keeps reap's output open for as long as the test's pipe is, as a reap that cannot be ended would.
		home, env := homeWithReap(t, `echo $$ >"$HOME/pid"; cat; true`)
		input, feed, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer feed.Close()
		defer input.Close()
		cmd := exec.Command(shell, "-c", Claude.HookLine())
		cmd.Env, cmd.Stdin = env, input
		if said, err := cmd.CombinedOutput(); len(said) > 0 || err != nil {
			t.Errorf("%s said %q (%v)", shell, said, err)
		}
		pid, _ := os.ReadFile(filepath.Join(home, "pid"))
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
		if strings.HasPrefix(string(state), "S") {
			t.Errorf("%s left reap running", shell)
		}
	}
}

func TestOpencodesModule(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node.js")
	}
	const drive = `
const hooks = await (await import("./module.mjs")).AgentReaper({ directory: "/shop" })
const event = (type, more) => hooks.event({ event: { type, properties: { sessionID: "s", ...more } } })
for (const [type, more] of [["session.status", { status: { type: "busy" } }], ["session.status", { status: { type: "busy" } }],
  ["permission.asked", { id: 1 }], ["question.asked", { id: 2 }], ["permission.replied", { requestID: 1 }],
  ["question.rejected", { requestID: 2 }], ["session.idle"], ["session.idle"]]) await event(type, more)
for (const command of ["ls", "kill refused", "kill crashes"])
  await hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: { command } }).catch((error) => console.log(command, error.message))`
	home, env := homeWithReap(t, `event=$(cat); case $event in
*refused*) printf 'refuse\nwhy';; *crashes*) printf 'refuse\nhalf'; exit 2;; *) echo "$event" | cut -d'"' -f4 >>"$HOME/told";; esac`)
	opencode := Of("opencode")
	if err := os.WriteFile(filepath.Join(home, "module.mjs"), []byte(opencode.Hooks.Files(opencode)[0].Content), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(node, "--input-type=module", "-e", drive)
	cmd.Dir, cmd.Env = home, env
	if said, err := cmd.CombinedOutput(); string(said) != "kill refused why\n" || err != nil {
		t.Errorf("it said %q (%v)", said, err)
	}
	if told, _ := os.ReadFile(filepath.Join(home, "told")); string(told) != "loaded\nsession.busy\nasked\nasked\nanswered\nsession.idle\n" {
		t.Errorf("it told reap of %q", told)
	}
}
