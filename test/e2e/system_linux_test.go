package e2e

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"agentreaper/test/stage"
)

// asRoot makes a command run as root: the real one, or else the root of a new user namespace.
func asRoot(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	cmd.SysProcAttr.Credential = nil
	if os.Geteuid() == 0 {
		return cmd
	}
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Geteuid(), Size: 1}}
	trial := exec.Command("true")
	trial.SysProcAttr = cmd.SysProcAttr
	if trial.Run() != nil {
		t.Skip("this needs root, or a system that allows user namespaces")
	}
	return cmd
}

func TestRootIsRefused(t *testing.T) {
	w := parallelWorld(t, "")
	for _, line := range [][]string{{"reap", "preview"}, {"reap", "run"}, {"reap", "run", "--approve"}, {"agent-reaper"}} {
		result := w.Finish(asRoot(t, w.Command(line[0], line[1:]...)))
		if result.Code != 1 || !strings.Contains(result.Stderr, "root") {
			t.Errorf("%s as root: %v", line, result)
		}
	}
	if _, err := os.Stat(w.Paths().Data); err == nil {
		t.Error("root left files in the user's home")
	}
}

func TestOnlyTheProcessThatSystemdStartedIsAService(t *testing.T) {
	w := parallelWorld(t, "[[rule]]\ntier = 'always-kill'\npattern = '{dir}.*mcp-server-memory'\n")
	service := memoryServer()
	heir := memoryServer().With(func(a *stage.Actor) { a.Env = map[string]string{"SYSTEMD_EXEC_PID": "{parent}"} })
	w.Start(&stage.Actor{Role: stage.Real, Args: append([]string{"sh", "-c", `SYSTEMD_EXEC_PID=$$ exec "$@"`, "sh"}, w.Line(service)...)})
	w.Await(service)
	w.Orphan(heir)
	w.SweepUntilGone(heir)
	outlastQuarantine(w, "--approve")
	wantAlive(t, service)
}

func TestAReusedPIDInheritsNothing(t *testing.T) {
	t.Parallel()
	if !stage.InNamespace(t) {
		return
	}
	w := stage.New(t)
	const rule = "[[rule]]\ntier = 'always-kill'\npattern = 'indexer'\n"
	w.Settings(stage.ShortWaits + "reap_automatically = 'nothing'\n" + rule)
	first, task := stage.Program("indexer"), idleTask()
	claude := stage.Claude(task)
	w.Start(first, stage.Terminal(claude))
	w.Kill(claude)
	awaitKillReady(w, first, task)

	// One newcomer takes the PID of a tree that has served its quarantine, and another that of a dead agent.
	w.Kill(first)
	second, stranger := stage.Program("indexer"), stage.Claude()
	w.StartAs(first.PID, second)
	w.StartAs(claude.PID, stranger)
	w.Settings(stage.ShortWaits + rule)
	w.Reap("run")
	wantAlive(t, second, stranger)
	w.SweepUntilGone(task)
}
