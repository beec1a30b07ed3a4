package faults

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/test/stage"
)

// unreadable gives an actor a program file that may be run but not read. Linux then lets nobody look into the process.
func (s *scene) unreadable(a *stage.Actor) {
	s.t.Helper()
	a.Exe = s.Mkdir("{dir}/closed/"+stage.NewSession()) + "/" + a.Args[0]
	if result := s.Run("install", "-m", "111", s.Program("actor"), a.Exe); result.Code != 0 {
		s.t.Fatal(result)
	}
}

func TestAProcessThatCannotBeRead(t *testing.T) {
	play(t, func(s *scene) {
		s.Settings(eager)
		// The whole tree is spared for one member, who may have a client or a terminal.
		member, root := stage.Program("helper").With(s.unreadable), leak().With(s.unreadable)
		tree := leak().With(func(a *stage.Actor) { a.Children = []*stage.Actor{member} })
		s.Orphan(tree, root)
		job := stage.Program("ruby seed.rb")
		agent := stage.Codex(stage.Detached(job)).With(func(a *stage.Actor) { a.Args = []string{"codex"} }).With(s.unreadable)
		s.Start(stage.Terminal(agent))

		s.reapOne()
		s.Reap("run", "--approve")
		s.wantVerdict(tree, "protected", "could not be read")
		s.wantRefusal("protected", "kill", "--yes", strconv.Itoa(tree.PID))
		s.wantAlive(tree, root, agent)
	})
}

// holdAtExit keeps a process from ending, as a request to a dead disk would, by tracing it and never letting it go on.
func (s *scene) holdAtExit(a *stage.Actor) (release func()) {
	s.t.Helper()
	seized, released := make(chan unix.Errno), make(chan struct{}, 2)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_, _, failure := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(a.PID), 0, unix.PTRACE_O_TRACEEXIT, 0, 0)
		seized <- failure
		<-released
		_ = unix.PtraceInterrupt(a.PID) // only a process that is stopped can be let go
		_, _ = unix.Wait4(a.PID, nil, unix.WALL, nil)
		_ = unix.PtraceDetach(a.PID)
	}()
	if failure := <-seized; failure != 0 {
		s.t.Skipf("this system forbids tracing: %v", failure)
	}
	release = func() { released <- struct{}{} }
	s.t.Cleanup(release)
	return release
}

func TestAProcessThatCannotBeKilled(t *testing.T) {
	play(t, func(s *scene) {
		stuck, other := leak(), leak()
		s.ripen(stuck, other)
		release := s.holdAtExit(stuck)
		if said := s.Reap("run"); !stuck.Alive() || other.Alive() || !strings.Contains(said, "could not be stopped") {
			t.Fatalf("reap run said:\n%s", said)
		}
		// It is not tried again at every sweep, which would fill the history and hold up the rest.
		later := s.launch().reapOne()
		s.wantRecordedOnce(stuck, other, later)
		s.wantVerdict(stuck, "kill-ready", "outlived an attempt")
		if records := recordsOf(s.history(), stuck); records[0].Survivors() != 1 || s.treesInTotals() != 2 {
			t.Errorf("the totals count %d trees, and its record is %+v", s.treesInTotals(), records)
		}
		release()
		s.Until("it to end", func() bool { return !stuck.Alive() })
	})
}

// With hidepid, a user sees no process that they may not look into: not PID 1, and not even all of their own.
func TestProcWithHidepid(t *testing.T) {
	for _, option := range []string{"hidepid=1", "hidepid=2"} {
		t.Run(option, func(t *testing.T) {
			playInNamespace(t, func(s *scene) {
				s.Settings(eager)
				hidden := stage.Claude(leak(), stage.ToolShell("npm run dev", stage.DevServer()), stage.Detached(stage.Program("ruby seed.rb")))
				s.Start(stage.Terminal(hidden.With(s.unreadable)))
				s.mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, option)
				if result := s.Run("cat", fmt.Sprintf("/proc/%d/stat", hidden.PID)); result.Code == 0 {
					t.Fatal("the agent is not hidden, so this shows nothing")
				}
				s.wantRecordedOnce(s.reapOne())
				s.Reap("run", "--approve")
				s.wantAlive(hidden)
			})
		})
	}
}

// sandboxed is a command line run by unshare, with its own user namespace and those that flags ask for.
func sandboxed(flags string, line ...string) *stage.Actor {
	return &stage.Actor{Role: stage.Real, Stdio: stage.Sockets, Args: append(strings.Fields("unshare --map-current-user "+flags), line...)}
}

// pidIn returns the PID that a process has written to a file, once it has.
func (s *scene) pidIn(path string) *stage.Actor {
	s.t.Helper()
	a := new(stage.Actor)
	s.Until(path+" to be written", func() bool {
		text, _ := os.ReadFile(s.Path(path))
		_, err := fmt.Sscan(string(text), &a.PID)
		return err == nil
	})
	return a
}

func TestProcessesInContainersAndSandboxes(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		s.Settings(eager)
		// The container's first process loses its parent, and has a dead agent's variables and dead sockets.
		launcher := sandboxed("--pid --fork", "sh", "-c", "read -r pid _ </proc/self/stat; echo $pid >{tmp}/first; exec sleep 1000")
		// The sandbox has a network of its own, where its clients cannot be seen.
		server := leak().With(func(a *stage.Actor) { a.Listen = "{home}/hub.sock" })
		s.Orphan(launcher, sandboxed("--net", s.Line(server)...))
		s.Await(server)
		first := s.pidIn("{tmp}/first")
		s.Kill(launcher)

		s.reapOne()
		s.Reap("run", "--approve")
		s.wantVerdict(first, "protected", "container")
		s.wantVerdict(server, "protected", "could not be read")
	})
}

// An agent may run reap from its sandbox, from where the owners and clients of other processes cannot be seen.
func TestReapRunsInASandbox(t *testing.T) {
	for _, flags := range []string{"--net", "--pid --fork --mount-proc"} {
		t.Run(flags, func(t *testing.T) {
			playInNamespace(t, func(s *scene) {
				s.Settings(eager)
				inUse, server := stage.ToolShell("npm run dev", stage.DevServer()), leak()
				s.Orphan(inUse, server)
				s.Start(stage.Terminal(&stage.Actor{Args: []string{"curl"}, ClientOf: inUse.Leaf()}))
				for range 3 {
					if result := s.Run("unshare", sandboxed(flags, s.Program("reap"), "run", "--approve").Args[1:]...); result.Code != 0 {
						t.Fatal(result)
					}
					time.Sleep(600 * time.Millisecond)
				}
				s.SweepUntilGone(server)
				s.wantAlive(inUse)
			})
		})
	}
}

func TestAStormOfForks(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		// Each loop forks as fast as it can, has one child at a time, and ends by itself.
		storm := func() *stage.Actor {
			return &stage.Actor{Role: stage.Real, Args: []string{"sh", "-c", `n=0; while [ $((n += 1)) -le 300000 ]; do (:); done`}}
		}
		app, due := s.launch(), leak()
		working, server := stage.Claude(stage.ToolShell("make", storm()), stage.ToolShell("make", storm())), leak()
		server.Children = []*stage.Actor{storm()}
		s.Start(stage.Terminal(working))
		first, began := s.pidIn("/proc/sys/kernel/ns_last_pid").PID, time.Now()
		s.Orphan(server, due)
		s.SweepUntilGone(due)
		s.Reap("kill", "--yes", strconv.Itoa(server.PID)) // with a busy job below it, it is only offered
		t.Logf("%.0f forks a second", float64(s.pidIn("/proc/sys/kernel/ns_last_pid").PID-first)/time.Since(began).Seconds())
		s.wantAlive(working)
		s.Kill(working.Children[0].Leaf(), working.Children[1].Leaf())
		app.awaitReaped()
		s.wantRecordedOnce(server, due)
	})
}
