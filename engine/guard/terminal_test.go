package guard_test

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"agentreaper/engine/scan"
)

// session is a program on a terminal of its own.
type session struct {
	run
	keyboard *os.File
}

func (w world) onTerminal(cmd *exec.Cmd) session {
	w.t.Helper()
	keyboard, tty, err := pty.Open()
	w.must(err)
	defer tty.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	s := session{w.launch(cmd), keyboard}
	go io.Copy(s.output, keyboard) //nolint:errcheck // ends when the terminal is closed
	w.t.Cleanup(func() {
		_ = keyboard.Close()
		if w.t.Failed() {
			w.t.Logf("the terminal showed:\n%s", s.output)
		}
	})
	return s
}

// shell is an interactive shell, with a script called talk that answers each line that it reads.
func (w world) shell() session {
	w.t.Helper()
	w.WriteFile("{project}/talk", `trap 'echo interrupted.' INT; echo $$ $PPID > pids; echo listening.
while :; do read line || continue; [ "$line" = bye ] && exit 3; echo "heard $line."; done`)
	cmd := w.Command("bash", "--norc", "--noediting", "-i")
	cmd.Env = append(cmd.Env, "PS1=prompt> ")
	s := w.onTerminal(cmd)
	s.awaitOutput("prompt>")
	return s
}

// enter types keys, and waits for new output.
func (s session) enter(keys, answer string) {
	s.w.t.Helper()
	before := len(s.output.String())
	_, err := s.keyboard.WriteString(keys)
	s.w.must(err)
	s.w.Until(answer+" in answer to "+strconv.Quote(keys), func() bool { return strings.Contains(s.output.String()[before:], answer) })
}

func (w world) talker() (command, guard int) {
	w.t.Helper()
	first, second, _ := strings.Cut(strings.TrimSpace(w.read("pids")), " ")
	command, commandErr := strconv.Atoi(first)
	guard, guardErr := strconv.Atoi(second)
	w.must(commandErr, guardErr)
	return command, guard
}

func TestCtrlCCtrlZAndFgReachTheCommand(t *testing.T) {
	for name, line := range map[string]string{
		"alone":         "reap guard -- sh talk",
		"in a script":   "sh -c 'trap : INT; reap guard -- sh talk; exit $?'",
		"into a pipe":   "set -o pipefail; reap guard -- sh talk | cat",
		"nested guards": "reap guard -- reap guard -- sh talk",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.shell()
			s.enter(line+"\n", "listening.")
			command, _ := w.talker()
			for range 2 {
				s.enter("one\n", "heard one.")
				s.enter("\x1a", "Stopped")
				w.awaitStopped(command, true)
				s.enter("fg\n", "talk")
				w.awaitStopped(command, false)
			}
			s.enter("two\n", "heard two.")
			s.enter("\x03", "interrupted.")
			s.enter("bye\n", "prompt>")
			s.enter("echo status $?\n", "status 3")
		})
	}
}

func TestAJobInTheBackgroundWaitsForTheTerminal(t *testing.T) {
	w := newWorld(t)
	s := w.shell()
	s.enter("set -b; reap guard -- sh talk &\n", "Stopped")
	s.enter("fg\n", "talk")
	s.enter("one\n", "heard one.")
}

func TestCtrlZStopsACommandThatDoesNotHoldTheTerminal(t *testing.T) {
	w := newWorld(t)
	s := w.shell()
	s.enter("reap guard -- sh -c 'echo $$ $PPID > pids; echo up$?; exec sleep 600' < /dev/null\n", "up0")
	command, _ := w.talker()
	s.enter("\x1a", "Stopped")
	w.awaitStopped(command, true)
	s.enter("fg\n", "sleep")
	w.awaitStopped(command, false)
	s.enter("\x03", "prompt>")
	s.enter("echo status $?\n", "status 130")
}

func TestAGuardedServerLeavesTheTerminalToItsAgent(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/agent", `reap guard -- sh -c 'echo; exec sleep 600' < /dev/null | { read up; sh talk < /dev/tty; }`)
	s := w.shell()
	s.enter("sh agent\n", "listening.")
	s.enter("one\n", "heard one.")
	if strings.Contains(s.output.String(), "Stopped") {
		t.Error("the agent was stopped")
	}
}

func TestTheTerminalComesBackAsItWas(t *testing.T) {
	w := newWorld(t)
	// On macOS, leaving raw mode sets the flag pendin until the next read.
	w.WriteFile("{project}/script", `modes() { stty -a | sed 's/-pendin/pendin/'; }
before=$(modes)
reap guard -- ./missing
reap guard -- sh -c 'stty raw -echo; kill -KILL $$'
[ "$before" = "$(modes)" ] && exec sh talk`)
	s := w.shell()
	s.enter("sh script\n", "listening.")
	s.enter("one\n", "heard one.")
}

func TestCtrlZIsIgnoredWhereNobodyCouldTypeFg(t *testing.T) {
	w := newWorld(t)
	s := w.onTerminal(w.script(`echo ready; read line; echo "heard $line."`))
	s.awaitOutput("ready")
	s.enter("\x1aone\n", "heard one.")
}

func TestCtrlCReachesACommandWhoseStreamsAreRedirected(t *testing.T) {
	for name, line := range map[string]string{
		"into a pipe":         "reap guard --grace-ms 50 -- sh train | cat",
		"into a file":         "reap guard --grace-ms 50 -- sh train > log",
		"no input":            "reap guard --grace-ms 50 --init -- sh train < /dev/null",
		"its parent ends too": "perl -e 'fork ? sleep : exec @ARGV' reap guard " + patient + " -- sh train > log",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// The trap runs only once INT has ended the child too, and it outlasts the grace.
			w.WriteFile("{project}/train", `trap 'sleep 0.3 && echo saved > state; exit' INT; sh -c 'echo training. >&2; exec sleep 600'`)
			s := w.shell()
			s.enter(line+"\n", "training.")
			s.enter("\x03", "prompt>")
			w.Until("the work to be saved", func() bool { return w.read("state") == "saved\n" })
		})
	}
}

func TestIntStillEndsAGuardUnderAFullScreenAgent(t *testing.T) {
	w := newWorld(t)
	s := w.onTerminal(w.Command("sh", "-c", `stty raw; exec reap guard -- sh -c 'trap "" INT; echo ready; exec sleep 600' < /dev/null`))
	s.awaitOutput("ready")
	w.Signal(s.Actor, syscall.SIGINT)
	s.expectExit(terminated)
}

// idle is a command that says when it has begun, and then ends by any signal.
const idle = `sh -c 'echo up$?; exec sleep 600'`

func TestCtrlCEndsTheScriptOrLoopThatRanTheGuard(t *testing.T) {
	for name, c := range map[string]struct{ line, script string }{
		"bash":             {"bash script", "reap guard -- " + idle},
		"sh":               {"sh script", "reap guard -- " + idle},
		"with no input":    {"bash script", "reap guard -- " + idle + " </dev/null"},
		"nested guards":    {"bash script", "reap guard -- reap guard -- " + idle},
		"a loop at prompt": {"for n in 1; do reap guard -- " + idle + "; echo > next; done", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.WriteFile("{project}/script", c.script+"\necho > next")
			s := w.shell()
			s.enter(c.line+"\n", "up0")
			s.enter("\x03", "prompt>")
			s.enter("echo status $?\n", "status 130")
			if w.read("next") != "" {
				t.Error("the next step ran")
			}
		})
	}
}

func TestEachCtrlCReachesTheCommandAndItsScriptOnce(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/count", `use POSIX; $| = 1; sigaction(SIGINT, POSIX::SigAction->new(sub { $n++; syswrite STDOUT, "$ARGV[0] $n.\n" }));
if (@ARGV > 1) { fork or exec @ARGV[1..$#ARGV]; wait } else { print "listening.\n"; print "heard $_" while ($_ = <STDIN>) ne "bye\n" }
print "$ARGV[0] had $n.\n"`)
	s := w.shell()
	s.enter("perl count script reap guard -- perl count command\n", "listening.")
	for _, n := range []string{"1", "2", "3"} {
		s.enter("\x03", "script "+n+".")
		s.awaitOutput("command " + n + ".")
		s.enter("one\n", "heard one")
	}
	s.enter("bye\n", "script had 3.")
	s.awaitOutput("command had 3.")
}

func TestAnIntForTheCommandAloneDoesNotReachItsScript(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/script", `trap 'echo interrupted' INT; reap guard -- sh -c 'kill -INT $$'; echo "status $?."`)
	s := w.shell()
	s.enter("bash script\n", "status 130.")
	if strings.Contains(s.output.String(), "interrupted") {
		t.Error("the script was interrupted")
	}
}

func TestACommandSubstitutionCanReadTheTerminal(t *testing.T) {
	w := newWorld(t)
	s := w.shell()
	s.enter(`x=$(reap guard -- sh -c 'echo up$? >&2; head -1'); echo "got $x."`+"\n", "up0")
	s.enter("one\n", "got one.")
	s.enter("echo status $?\n", "status 0")
}

func TestSetsidRunsItsCommandToTheEnd(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("this system has no setsid")
	}
	w := newWorld(t)
	s := w.shell()
	s.enter("reap guard -- setsid sh -c 'exit 7'; echo status $?\n", "status 7")
	s.enter("reap guard -- setsid "+idle+"\n", "up0")
	s.enter("\x03", "prompt>")
	s.enter("echo status $?\n", "status 130")
}

func TestACommandThatSuspendsItselfSuspendsItsJob(t *testing.T) {
	for _, name := range []string{"TSTP", "STOP"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.shell()
			s.enter("reap guard -- sh -c 'kill -"+name+" $$; echo on$?' </dev/null\n", "Stopped")
			s.enter("fg\n", "on0")
		})
	}
}

func TestCtrlZSuspendsAJobWhoseCommandIsStoppedAlready(t *testing.T) {
	w := newWorld(t)
	s := w.shell()
	s.enter("reap guard -- sh -c 'echo $$ $PPID > pids; echo up$?; kill -STOP $$; echo on$?' </dev/null &\n", "up0")
	command, guard := w.talker()
	w.awaitStopped(command, true)
	s.enter("fg\n", "kill -STOP")
	w.Until("the job to have the terminal, or to be suspended", func() bool {
		p, err := scan.Lookup(guard)
		return err == nil && (p.Foreground || p.Stopped)
	})
	_, err := s.keyboard.WriteString("\x1a")
	w.must(err)
	s.awaitOutput("Stopped")
	s.enter("fg\n", "on0")
}
