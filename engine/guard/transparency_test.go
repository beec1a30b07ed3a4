package guard_test

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/scan"
	"agentreaper/test/stage"
)

func TestStreamsArgumentsAndStatusPassThrough(t *testing.T) {
	w := newWorld(t)
	cmd := w.Command("reap", "guard", "sh", "-c", `cat; printf '[%s]' "$@" >&2; exit 42`, "sh", "--init", "", "a b", "--", "-V")
	cmd.Stdin = strings.NewReader("in\x00put")
	if got, want := w.Finish(cmd), (stage.Result{Stdout: "in\x00put", Stderr: "[--init][][a b][--][-V]", Code: 42}); got != want {
		t.Errorf("got %v\nwant %v", got, want)
	}
	w.expectResult(w.Finish(w.script("kill -USR1 $$")), 128+int(syscall.SIGUSR1), "")
}

func TestTheCommandLeadsItsGroupOnlyIfItWouldHaveWithNoGuard(t *testing.T) {
	for _, leads := range []bool{true, false} {
		t.Run(strconv.FormatBool(leads), func(t *testing.T) {
			w := newWorld(t)
			root := stage.Program("stack")
			cmd := w.Command("reap", append([]string{"guard", "--"}, w.Line(root)...)...)
			cmd.SysProcAttr.Setpgid = leads
			guard := w.launch(cmd)
			w.Await(root)
			group, err := syscall.Getpgid(root.PID)
			guards, guardsErr := syscall.Getpgid(guard.PID)
			w.must(err, guardsErr)
			if group == guards || (group == root.PID) != leads {
				t.Errorf("%v is in group %d, and the guard in %d", root, group, guards)
			}
		})
	}
}

func TestTheCommandMayStartASession(t *testing.T) {
	w := newWorld(t)
	script := `use POSIX; setsid() > 0 or die $!; $| = 1; $SIG{WINCH} = sub { exit 7 }; print "ready"; sleep 1 while 1`
	guard := w.launch(w.Command("reap", "guard", "--", "perl", "-e", script))
	guard.awaitOutput("ready")
	w.Signal(guard.Actor, syscall.SIGWINCH)
	guard.expectExit(7)
}

func TestAnOrphanWithNoMarkerIsCaughtByItsGroup(t *testing.T) {
	w := newWorld(t)
	result := w.Finish(w.script("env -i sleep 600 >/dev/null 2>&1 & echo $!"))
	pid, err := strconv.Atoi(strings.TrimSpace(result.Stdout))
	w.must(err)
	if p, err := scan.Lookup(pid); err == nil && !p.Zombie {
		t.Errorf("%d survived", pid)
	}
}

func TestTheCommandsNameIsMaskedInMessages(t *testing.T) {
	w := newWorld(t)
	w.expectResult(w.Run("reap", "guard", "--", "TOKEN=swordfish", "srv"), 127, "cannot run TOKEN=***: ")
	w.expectResult(w.Run("reap", "guard", "--", "srv --password swordfish"), 127, "cannot run srv --password ***: ")
}

func TestABadCommandExitsAsInAShell(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{dir}/bin/unrunnable", "exit 0")
	w.must(os.Chmod(w.WriteFile("{dir}/bin/no-interpreter", "exit $1"), 0o700))
	w.expectResult(w.Run("reap", "guard", "--", "no-such-command"), 127, "cannot run no-such-command: command not found")
	w.expectResult(w.Run("reap", "guard", "--", "./missing"), 127, "no such file")
	w.expectResult(w.Run("reap", "guard", "--", ""), 127, "not found")
	w.expectResult(w.Run("reap", "guard", "--", "unrunnable"), 126, "permission denied")
	w.expectResult(w.Run("reap", "guard", "--", "{project}"), 126, "permission denied")
	w.expectResult(w.Run("reap", "guard", "--", "no-interpreter", "5"), 5, "")
}

func TestOtherSignalsAreForwarded(t *testing.T) {
	w := newWorld(t)
	signals := map[string]syscall.Signal{
		"USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2, "QUIT": syscall.SIGQUIT, "ALRM": syscall.SIGALRM,
		"WINCH": syscall.SIGWINCH, "ABRT": syscall.SIGABRT, "PIPE": syscall.SIGPIPE,
	}
	w.expectForwarded(w.guardTrapping(signals), signals)
}

func (w world) guardTrapping(signals map[string]syscall.Signal, flags ...string) run {
	w.t.Helper()
	var script []string
	for name := range signals {
		script = append(script, "trap 'echo got "+name+".' "+name)
	}
	return w.guardScript(strings.Join(append(script, "echo ready; while :; do sleep 0.05; done"), "; "), flags...)
}

func (w world) expectForwarded(guard run, signals map[string]syscall.Signal) {
	w.t.Helper()
	for name, signal := range signals {
		w.Signal(guard.Actor, signal)
		guard.awaitOutput("got " + name + ".")
	}
}

func TestInitForwardsTheSignalsThatWouldEndTheTree(t *testing.T) {
	w := newWorld(t)
	signals := map[string]syscall.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP}
	guard := w.guardTrapping(signals, "--init")
	w.expectForwarded(guard, signals)
	w.Signal(guard.Actor, syscall.SIGUSR1)
	guard.expectExit(128 + int(syscall.SIGUSR1))
}

func TestInitOutlivesItsParent(t *testing.T) {
	w := newWorld(t)
	root := tree()
	guard := &stage.Actor{Args: append([]string{"reap", "guard", "--init", "--"}, w.Line(root)...), Role: stage.Real}
	parent := stage.Program("owner", guard)
	w.Start(parent)
	w.Await(root)
	w.Kill(parent)
	time.Sleep(300 * time.Millisecond)
	w.expectAlive(root.Tree()...)
	w.Kill(root)
	w.Until("the guard to exit", func() bool { return !guard.Alive() })
	w.expectGone(root.Tree()...)
}

func TestNohupCoversTheGuardAndTheCommand(t *testing.T) {
	w := newWorld(t)
	script := `trap "exit 9" USR1; kill -HUP $$; echo ready; while :; do sleep 0.05; done`
	guard := w.launch(w.Command("sh", "-c", `trap '' HUP; exec reap guard -- sh -c "$0"`, script))
	guard.awaitOutput("ready")
	w.Signal(guard.Actor, syscall.SIGHUP)
	w.Signal(guard.Actor, syscall.SIGUSR1)
	guard.expectExit(9)
}

func TestTheFarEndSeesTheCommandCloseAPipe(t *testing.T) {
	w := newWorld(t)
	stdin, feed, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	extra, third, extraErr := os.Pipe()
	w.must(inErr, outErr, extraErr)
	cmd := w.script("echo one; echo three >&3; exec sleep 600 <&- >&- 3>&-")
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = stdin, stdout, []*os.File{third}
	guard := w.launch(cmd)
	w.must(stdin.Close(), stdout.Close(), third.Close())
	for pipe, want := range map[*os.File]string{out: "one\n", extra: "three\n"} {
		w.must(pipe.SetReadDeadline(time.Now().Add(stage.Patience)))
		if got, err := io.ReadAll(pipe); string(got) != want || err != nil {
			t.Errorf("read %q, %v", got, err)
		}
	}
	w.Until("stdin to break", func() bool { _, err := feed.WriteString("x"); return err != nil })
	w.expectAlive(guard.Actor)
}

func TestALinkNamedJanitorIsGuard(t *testing.T) {
	w := newWorld(t)
	janitor := w.Path("{dir}/bin/janitor")
	w.must(os.Symlink(w.Program("reap"), janitor))
	version := strings.TrimPrefix(w.Reap("version"), "reap")
	for _, form := range []string{"version", "--version", "-V"} {
		w.expectResult(w.Run(janitor, form), 0, "janitor"+version)
		w.expectResult(w.Run("reap", "guard", form), 0, "reap"+version)
	}
	w.expectResult(w.Run(janitor, "--watch-path", ".", "--grace-ms", "500", "--poll-ms", "100", "--", "sh", "-c", "exit 3"), 3, "")
	w.expectResult(w.Run(janitor, "--", "version"), 127, "janitor: cannot run version")
	w.expectResult(w.Run(janitor), 2, "janitor --help")
}

func TestWrongUsageNamesItsCause(t *testing.T) {
	w := newWorld(t)
	for flag, cause := range map[string]string{
		"--timeout=soon": "not a length of time", "--timeout=0": "more than zero", "--max-memory=512": "size with a unit",
		"--grace-ms=-1": "--grace-ms", "--watch-pid=0": "1 or more", "--watch-path=": "is empty", "--heartbeat=": "is empty",
		"--heartbeat=beat": "need each other", "--heartbeat-timeout=1s": "need each other", "--unheard-of": "unknown flag",
	} {
		w.expectResult(w.Finish(w.script("exit 0", flag)), 2, cause)
	}
}
