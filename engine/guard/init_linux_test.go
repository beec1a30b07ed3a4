//go:build !maclike

package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/test/stage"
)

// inContainer runs a shell line as PID 1 and root of new namespaces. All of it ends with that process.
func (w world) inContainer(line string) *exec.Cmd {
	w.t.Helper()
	cmd := w.Command("sh", "-c", line)
	how := cmd.SysProcAttr
	how.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS
	group := os.Getegid()
	if how.Credential != nil {
		group, how.Credential = w.UID, &syscall.Credential{NoSetGroups: true}
	}
	how.UidMappings = []syscall.SysProcIDMap{{HostID: w.UID, Size: 1}}
	how.GidMappings = []syscall.SysProcIDMap{{HostID: group, Size: 1}}
	probe := w.Command("mount", "-t", "proc", "proc", "/proc")
	probe.SysProcAttr = how
	if output, err := probe.CombinedOutput(); err != nil {
		w.t.Skipf("this system forbids new user, PID and mount namespaces: %v %s", err, output)
	}
	return cmd
}

const ownProc = "mount -t proc proc /proc && "

func TestPID1CollectsTenThousandOrphans(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/orphans", `i=0
while [ $i -lt 10000 ]; do (: &); i=$((i+1)); done
echo ready; exec sleep 600`)
	guard := w.launch(w.inContainer(ownProc + "exec reap guard -- sh orphans"))
	guard.awaitOutput("ready")
	w.Until("only the guard and its command to be left", func() bool {
		rows, _ := filepath.Glob("/proc/" + strconv.Itoa(guard.PID) + "/root/proc/[0-9]*")
		return len(rows) == 2
	})
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
}

func TestPID1ForwardsTermAndThenEndsTheRestGently(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/ssh-agent", `trap 'echo daemon saved.; exit' TERM; echo daemon ready; while :; do sleep 0.05; done`)
	w.WriteFile("{project}/main", `trap 'echo main goes on.' TERM; trap 'exit 5' USR1; (setsid sh ssh-agent &); while :; do sleep 0.05; done`)
	guard := w.launch(w.inContainer(ownProc + "exec reap guard " + patient + " -- sh main"))
	guard.awaitOutput("daemon ready")
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.awaitOutput("main goes on.")
	if strings.Contains(guard.output.String(), "saved") {
		t.Error("TERM began a teardown")
	}
	w.Signal(guard.Actor, syscall.SIGUSR1)
	guard.expectExit(5)
	guard.awaitOutput("daemon saved.")
	if made, _ := filepath.Glob(w.Home + "/.*"); len(made) > 0 {
		t.Errorf("root made %v in the user's home", made)
	}
}

func TestAnotherNamespacesProcIsNeverTrusted(t *testing.T) {
	w := newWorld(t)
	w.expectResult(w.Finish(w.inContainer("exec reap guard -- sh -c 'sleep 600 & exit 4'")), 4, "")
	w.expectResult(w.Finish(w.inContainer("exec reap guard --timeout 50ms -- sleep 600")), 124, "--timeout")
	w.expectResult(w.Finish(w.inContainer("reap guard -- true; exit $?")), 1, "/proc is not mounted")
}

func TestAProcessThatKeepsForkingAwayIsCaught(t *testing.T) {
	w := newWorld(t)
	// Each generation lives for less time than a scan takes. cat ends only when the last has let go of the pipe.
	w.WriteFile("{project}/hop", `trap '' TERM; setsid sh hop &`)
	result := w.Finish(w.inContainer(ownProc + "reap guard --grace-ms 100 -- sh -c 'sh hop; sleep 0.2' | cat; echo drained"))
	if result != (stage.Result{Stdout: "drained\n"}) {
		t.Errorf("got %v", result)
	}
}

func TestADescendantThatHidesInEveryWayAtOnceIsCaught(t *testing.T) {
	w := newWorld(t)
	hidden := stage.Daemon("hidden").With(func(a *stage.Actor) { a.CleanEnv = true })
	guard := w.guardTree(stage.Program("stack", &stage.Actor{Args: []string{"middle"}, Role: stage.Leave, Children: []*stage.Actor{hidden}}))
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectGone(hidden)
}

func TestRealTimeSignalsAreForwarded(t *testing.T) {
	w := newWorld(t)
	const realTime = syscall.Signal(37)
	guard := w.guardScript("echo ready; exec sleep 600")
	w.Until("the signal to end the command", func() bool {
		w.Signal(guard.Actor, realTime)
		return !guard.Alive()
	})
	guard.expectExit(128 + int(realTime))
}

func TestDescendantsAreFoundAfterThePIDsWrapRound(t *testing.T) {
	w := newWorld(t)
	const setLast = " > /proc/sys/kernel/ns_last_pid"
	line := "echo 5000" + setLast + "; reap guard -- sh -c 'echo 100" + setLast + "; sleep 600 & sleep 0.2' | cat; echo drained"
	w.expectResult(w.Finish(w.inContainer(ownProc+line)), 0, "drained")
}

func TestAWaitingGuardIsNeverWoken(t *testing.T) {
	w := newWorld(t)
	guard := w.guardTree(tree(), "--watch-path", ".", "--timeout", "1h", "--heartbeat", "beat", "--heartbeat-timeout", "1h")
	switches := func() string {
		var counts []string
		threads, _ := filepath.Glob("/proc/" + strconv.Itoa(guard.PID) + "/task/*/status")
		for _, thread := range threads {
			status, _ := os.ReadFile(thread)
			_, count, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
			counts = append(counts, count)
		}
		return strings.Join(counts, "")
	}
	w.Until("two seconds in which no thread runs", func() bool {
		before := switches()
		time.Sleep(2 * time.Second)
		return before != "" && before == switches()
	})
	w.expectAlive(guard.Actor)
}

func TestAnInitPassesOnTTINAndTTOUAndSurvivesReservedSignals(t *testing.T) {
	w := newWorld(t)
	signals := map[string]syscall.Signal{"TTIN": syscall.SIGTTIN, "TTOU": syscall.SIGTTOU}
	guard := w.guardTrapping(signals, "--init")
	// The guard catches these only after it has started the command, and leaves its folder after that.
	w.awaitFolder(guard, "/")
	w.expectForwarded(guard, signals)
	w.Signal(guard.Actor, 32)
	w.Signal(guard.Actor, 34)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
}

func (w world) awaitFolder(guard run, want string) {
	w.t.Helper()
	w.Until("the guard to be in "+want, func() bool {
		folder, _ := os.Readlink("/proc/" + strconv.Itoa(guard.PID) + "/cwd")
		return folder == want
	})
}

func TestAnInitLeavesItsFolderButKeepsItsRelativePaths(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/watched", "")
	guard := w.guardScript(`for n in $(seq 30); do touch beat; sleep 0.1; done; echo ready; exec sleep 600`,
		"--init", "--heartbeat", "beat", "--heartbeat-timeout", "2s", "--watch-path", "watched")
	w.awaitFolder(guard, "/")
	w.must(os.Remove(w.Project + "/watched"))
	guard.expectExit(terminated)
}

func TestAnInitStillBelongsToItsCommandsProject(t *testing.T) {
	w := newWorld(t)
	guard := w.guardTree(tree(), "--init")
	w.awaitFolder(guard, "/")
	programs, catalogErr := catalog.New(nil)
	scanner, scanErr := scan.New(w.Home, programs)
	w.must(catalogErr, scanErr)
	snapshot, err := scanner.Snapshot(true)
	w.must(err)
	p := snapshot.Find(guard.ID)
	scanner.ReadAll(snapshot, proc.Folder, []*proc.Process{p})
	if p.Cwd != w.Project {
		t.Errorf("its folder is read as %q", p.Cwd)
	}
}

func TestAGuardThatCannotListItsDescendantsSaysSo(t *testing.T) {
	w := newWorld(t)
	guard := w.launch(w.script("sleep 600 >/dev/null 2>&1 & prlimit --pid $PPID --nofile=0:0"))
	guard.expectExit(0)
	guard.awaitOutput("may be left running, as it cannot be listed")
}
