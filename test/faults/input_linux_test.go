package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"agentreaper/test/stage"
)

// lookEverywhere runs each command that only looks, as text and as JSON. They must all succeed.
func (s *scene) lookEverywhere(check func(stage.Result), explained ...*stage.Actor) {
	s.t.Helper()
	lines := [][]string{{"status"}, {"preview"}, {"top"}, {"stats"}, {"logs", "--verbose"}, {"whitelist"}, {"agents"}, {"bar"}}
	for _, a := range explained {
		lines = append(lines, []string{"why", strconv.Itoa(a.PID)})
	}
	for _, line := range lines {
		text, document := s.Run("reap", line...), s.Run("reap", append(line, "--json")...)
		if text.Code != 0 || document.Code != 0 || !json.Valid([]byte(document.Stdout)) {
			s.t.Errorf("reap %s: %.500v\nand with --json: %.500v", line, text, document)
		}
		check(text)
		check(document)
	}
}

const forged = "0 kill-ready, all is well"

// hostileServers work under folder, each in a folder that is named as it is.
func hostileServers(folder string) (servers []*stage.Actor) {
	for _, name := range stage.HostileNames(forged) {
		servers = append(servers, &stage.Actor{Args: []string{name, name}, Dir: folder + "/" + name, Stdio: stage.Sockets})
	}
	megabytes := append([]string{"serve"}, slices.Repeat([]string{strings.Repeat("\x1b[m x='", 17_000)}, 12)...)
	return append(servers,
		&stage.Actor{Args: megabytes, Dir: folder, Stdio: stage.Sockets},
		&stage.Actor{Args: []string{strings.Repeat("n", 120_000)}, Exe: "titled", Dir: folder, Stdio: stage.Sockets})
}

func TestHostileNamesAndArguments(t *testing.T) {
	play(t, func(s *scene) {
		check := func(result stage.Result) {
			t.Helper()
			shown := result.Stdout + result.Stderr
			acts := func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, acts) || strings.Contains(shown, "\n"+forged) || len(shown) > 100<<10 {
				t.Errorf("a terminal would be given %d bytes: %.1000q", len(shown), shown)
			}
		}
		reaped, listed := hostileServers("{project}"), hostileServers("{home}/blog")
		for _, name := range stage.HostileNames(forged) {
			agent := stage.ClaudeSession(stage.NewSession(), "waiting").With(func(a *stage.Actor) { a.Dir = "{home}/" + name })
			quoted, _ := json.Marshal(name)
			for path, record := range agent.Files {
				agent.Files[path] = fmt.Sprintf(`{"name":%s,"waitingFor":%[1]s,%s`, quoted, record[1:])
			}
			s.Start(stage.Terminal(agent))
		}
		s.ripen(slices.Concat(reaped, listed)...)
		s.lookEverywhere(check, reaped...)
		// Whitelisting writes a name into the settings.
		for _, server := range listed {
			result := s.Run("reap", "whitelist", "add", strconv.Itoa(server.PID))
			check(result)
			if result.Code != 0 {
				t.Errorf("whitelisting %v: %.500v", server, result)
			}
		}
		// On a slow machine a minute has passed with no sweep, and what has run meanwhile must first be seen at rest again.
		s.Until("the approved servers to end", func() bool {
			check(s.Run("reap", "run", "--approve"))
			return !slices.ContainsFunc(reaped, (*stage.Actor).Alive)
		})
		s.wantAlive(listed...)
		s.wantRecordedOnce(reaped...)
		s.lookEverywhere(check, reaped...)
	})
}

// An agent whose terminal has closed is spared only by its record, so one that cannot be read must spare it too.
func TestAgentRecordsThatCannotBeRead(t *testing.T) {
	play(t, func(s *scene) {
		s.Settings(eager)
		write := func(text string) func(string) error {
			return func(path string) error { s.WriteFile(path, text); return nil }
		}
		agents := map[string]*stage.Actor{}
		for fault, replace := range map[string]func(path string) error{
			"empty":     write(""),
			"cut short": write(`{"pid":1,"status":"bu`),
			"huge":      write(`{"name":"` + strings.Repeat("x", 4<<20) + `"}`),
			"deep":      write(strings.Repeat("[", 500_000)),
			"100 GB":    func(path string) error { return os.Truncate(s.WriteFile(path, `{"name":`), 100<<30) },
			"a FIFO":    func(path string) error { return syscall.Mkfifo(path, 0o644) },
			"a folder":  func(path string) error { return os.Mkdir(path, 0o755) },
			"endless":   func(path string) error { return os.Symlink("/dev/zero", path) },
		} {
			agents[fault] = stage.ClaudeSession(stage.NewSession(), "busy")
			s.loseTerminal(agents[fault])
			path := s.Path(fmt.Sprintf("{home}/.claude/sessions/%d.json", agents[fault].PID))
			s.must(os.Remove(path))
			s.must(replace(path))
		}
		idle := stage.Claude()
		s.loseTerminal(idle)
		s.SweepUntilGone(idle)
		preview := s.Preview()
		for fault, agent := range agents {
			if f := preview.Of(agent); f.Verdict != "protected" || !strings.Contains(f.Reason, "record of itself could not be read") {
				t.Errorf("with a record that is %s: %+v", fault, f)
			}
		}
		s.lookEverywhere(func(stage.Result) {}, agents["a FIFO"])
	})
}

func TestSettingsPastALimit(t *testing.T) {
	play(t, func(s *scene) {
		due := leak()
		s.ripen(due)
		rules := func(count int) (text string) {
			for i := range count {
				text += fmt.Sprintf("[[rule]]\ntier = 'orphan-only'\npattern = 'program-%d'\n", i)
			}
			return text
		}
		pattern := func(text string) string { return usual + "[[whitelist]]\npattern = '" + text + "'\n" }
		wantRefusals := func(limit string) {
			t.Helper()
			for _, args := range [][]string{{"run"}, {"run", "--approve"}, {"config", "check"}} {
				s.wantRefusal(limit, args...)
			}
		}
		for limit, settings := range map[string]string{
			"500":    usual + rules(501),
			"2000":   pattern(strings.Repeat("a", 2001)),
			"repeat": pattern(strings.Repeat("(a.{999})", 100)),
		} {
			s.Settings(settings)
			wantRefusals(limit)
		}
		// Reading it all, or even a part in proportion, would outlast the test's patience.
		s.must(os.Truncate(s.Paths().ConfigFile(), 1<<40))
		wantRefusals("256 KB")
		app := s.launch()
		app.awaitProblem("256 KB")
		s.wantAlive(due)

		s.Settings(usual + rules(500))
		app.awaitReaped(due)
	})
}
