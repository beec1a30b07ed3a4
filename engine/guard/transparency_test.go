package guard_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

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

func TestTheCommandLeadsItsOwnGroup(t *testing.T) {
	w := newWorld(t)
	root := stage.Program("stack")
	w.guardTree(root)
	if group, err := syscall.Getpgid(root.PID); group != root.PID {
		t.Errorf("%v is in group %d: %v", root, group, err)
	}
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
