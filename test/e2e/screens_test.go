package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"agentreaper/test/stage"
)

func wantMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %s in:\n%s", pattern, text)
		}
	}
}

func wantWidth(t *testing.T, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("a line is over 80 columns: %q", line)
		}
	}
}

// namedClaude is a Claude Code whose record gives its session a name.
func namedClaude(name, session, status string, children ...*stage.Actor) *stage.Actor {
	claude := stage.ClaudeSession(session, status, children...)
	for file, record := range claude.Files {
		claude.Files[file] = strings.Replace(record, "{", fmt.Sprintf(`{"name":%q,`, name), 1)
	}
	return claude
}

func TestReapAloneFitsOneScreen(t *testing.T) {
	w := parallelWorld(t, "")
	wantMatch(t, w.Reap(), "Agents: none running", "Waiting for you: nothing", "Ports: none", "The next sweep has nothing to reap")
	var jobs []*stage.Actor
	for i := range 8 {
		jobs = append(jobs, stage.Program(fmt.Sprint("job", i), stage.Program("helper")))
		w.Start(stage.Terminal(claudeThatIs("waiting", stage.ToolShell("npm run dev", stage.DevServer()))))
		w.Orphan(stage.Detached(jobs[i]))
	}
	awaitKillReady(w, jobs...)
	w.Orphan(memoryServer())
	screen := w.Reap()
	wantMatch(t, screen, `Agents: 8 need you.*\n +● needs you`, `Waiting for you: 16 processes in 8 jobs.*\n +\d+ +job0`, `Ports: 8.*\n +:\d+ +vite`,
		"and \\d more: `reap ports`", "Later ones reap 1 process")
	wantWidth(t, screen)
	if strings.Count(screen, "\n") > 22 {
		t.Errorf("it is too long:\n%s", screen)
	}

	preview := w.Reap("preview")
	wantMatch(t, preview, "Kill-ready · 16 processes in 8 jobs", `Protected · \d+ processes in 8 jobs.*--all`)
	if strings.Contains(preview, "claude") {
		t.Errorf("the protected are listed unasked:\n%s", preview)
	}
	wantMatch(t, w.Reap("preview", "--all"), `(?s)Protected.* claude `)
}

func TestHelpBeginsWithTheEverydayCommandsAndWraps(t *testing.T) {
	w := parallelWorld(t, "")
	help := w.Reap("help")
	wantMatch(t, help, `(?s)Everyday commands:\n  agents .*\n  ports .*\n  kill .*Setting up:`)
	wantWidth(t, help)
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z-]+)  `).FindAllStringSubmatch(help, -1) {
		// An example is never wrapped, so that it can be copied.
		wantWidth(t, regexp.MustCompile(`(?s)Examples:.*?\n\n`).ReplaceAllString(w.Reap("help", command[1]), ""))
	}
}

func TestTopShowsJobsUnderTheirAgents(t *testing.T) {
	w := parallelWorld(t, "")
	heavy := stage.Program("indexer").With(func(a *stage.Actor) { a.MemoryMB = 80 })
	busy := stage.Program("cruncher").With(playing(stage.Churn))
	w.Start(stage.Terminal(stage.Claude(stage.ToolShell("indexer", heavy))), stage.Terminal(busy))
	wantMatch(t, w.Reap("top"), `JOB.*\n +\d\d+ MB +Claude Code, in all +\S*shop\n.*├─ indexer\n.*└─ claude\n`, `Yours in all: \d+ MB`)
	wantMatch(t, w.Reap("top", "--cpu"), `\d+% +cruncher`, `Yours in all: \d+ MB · \d+% CPU`)
	first := func(args ...string) string {
		var top struct{ Jobs []struct{ Name string } }
		if err := json.Unmarshal([]byte(w.Reap(append([]string{"top", "--json"}, args...)...)), &top); err != nil || len(top.Jobs) == 0 {
			t.Fatalf("%+v: %v", top, err)
		}
		return top.Jobs[0].Name
	}
	if name := first(); name != "indexer" {
		t.Errorf("%s has the most memory", name)
	}
	w.Until("the busy job to lead", func() bool { return first("--cpu") == "cruncher" })
}

func TestAnAgentIsShownAsPeopleKnowItAndAsDiedAfterACrash(t *testing.T) {
	w := parallelWorld(t, "")
	w.WriteFile("{project}/.git/HEAD", "ref: refs/heads/fix-login\n")
	session := stage.NewSession()
	claude := namedClaude("login #(bug) $x", session, "waiting")
	w.Start(stage.Terminal(claude))
	wantMatch(t, w.Reap("agents"), `● needs you .* login #\(bug\) \$x +shop @ fix-login`)
	if bar := w.Reap("bar"); bar != "1 needs you (login bug x)\n" {
		t.Errorf("the bar says %q", bar)
	}
	w.Kill(claude)
	wantMatch(t, w.Reap("agents"), "✗ died", "claude --resume "+session)
	wantText(t, w.Reap("agents", "--json"), `"state":"done"`, `"died":true`, `"branch":"fix-login"`)
	wantText(t, w.Reap(), "✗ died")
	wantExit(t, w.Run("reap", "agents", "go", "1"), 1, "claude --resume")

	w.Start(stage.Terminal(stage.ClaudeSession(session, "idle")))
	if list := w.Reap("agents"); strings.Contains(list, "died") {
		t.Errorf("it is still shown as died after it was resumed:\n%s", list)
	}
}

func TestAnAgentsCPUIsThatOfTheLastMoments(t *testing.T) {
	w := parallelWorld(t, "")
	job := stage.Program("cruncher").With(playing(stage.Churn))
	w.Start(stage.Terminal(claudeThatIs("busy", stage.ToolShell("cruncher", job))))
	time.Sleep(7 * time.Second) // until an average since its start is no longer recent
	w.Until("the job to count", func() bool { return !strings.Contains(w.Reap("agents", "--json"), `"cpu_percent":0,`) })
	w.Signal(job, syscall.SIGSTOP)
	wantText(t, w.Reap("agents", "--json"), `"cpu_percent":0,`)
}

func TestGoPicksTheAgentThatHasWaitedLongest(t *testing.T) {
	w := parallelWorld(t, "")
	wantExit(t, w.Run("reap", "agents", "go"), 1, "no agent is waiting for you")
	x := newTmux(t, w, "sleep", "600")
	for i, status := range []string{"idle", "waiting", "waiting"} {
		claude := claudeThatIs(status)
		for file, record := range claude.Files {
			claude.Files[file] = strings.Replace(record, "{", fmt.Sprintf(`{"statusUpdatedAt":%d,`, time.Now().Add(time.Duration(9-i)*time.Minute).UnixMilli()), 1)
		}
		x.run(append([]string{"new-window", "-d"}, w.Line(claude)...)...)
		w.Await(claude)
	}
	x.attach()
	wantMatch(t, w.Reap("agents", "go"), `Went to agent 3, Claude Code · shop · 0:3`)
	wantText(t, w.Reap("agents", "go", "1"), "0:1")
	if active := x.run("display-message", "-p", "-t", "0:", "#{window_index}"); active != "1\n" {
		t.Errorf("the window in front is %s", active)
	}
}
