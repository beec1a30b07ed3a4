package stop

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// server makes the file ready. At TERM it logs a line, notes that it got that far, and succeeds.
const server = `#!/usr/bin/perl
$SIG{TERM} = sub { select undef, undef, undef, 0.05; syswrite STDOUT, "bye\n"; open F, '>', 'graceful'; exit 0 };
open R, '>', 'ready'; sleep 60;`

// scene is a folder of files, and a command that runs there in a process group that holds nothing but what it starts.
type scene struct {
	folder   string
	snapshot *proc.Snapshot
	tree     []proc.ID
}

// detached has a command lead a session, as an agent's does, and asJob has it lead only a group, as a terminal's does.
var detached, asJob = syscall.SysProcAttr{Setsid: true}, syscall.SysProcAttr{Setpgid: true}

// play starts a command, and waits until it has made the file ready and every program in running has started.
func play(t *testing.T, how syscall.SysProcAttr, command string, files map[string]string, running ...string) scene {
	t.Helper()
	s := scene{folder: t.TempDir()}
	for name, text := range files {
		file := filepath.Join(s.folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text+"\n"), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("/bin/bash", "-c", command)
	cmd.Dir, cmd.SysProcAttr = s.folder, &how
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.folder, "npm_config_update_notifier=false"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, id := range s.tree {
			_ = Signal(id, syscall.SIGKILL)
		}
		_, _ = cmd.Process.Kill(), cmd.Wait()
	})
	scanner, err := scan.New("", catalog.BuiltIn())
	if err != nil {
		t.Fatal(err)
	}
	for limit := time.Now().Add(time.Minute); time.Now().Before(limit); time.Sleep(10 * time.Millisecond) {
		ready := s.has("ready")
		if s.snapshot, err = scan.Table(); err != nil || s.snapshot.ByPID(cmd.Process.Pid) == nil {
			t.Fatal("the command has ended", err)
		}
		tree := s.snapshot.Tree(s.snapshot.ByPID(cmd.Process.Pid), nil)
		s.tree = proc.IDs(tree)
		if ready && !slices.ContainsFunc(running, func(name string) bool { return s.find(name) < 0 }) {
			scanner.ReadAll(s.snapshot, proc.Command|proc.Folder|proc.Descriptors, tree)
			return s
		}
	}
	t.Fatal("the command did not get ready")
	return s
}

func (s scene) has(file string) bool { return exists(filepath.Join(s.folder, file)) }

// find returns the place in the tree of the first process with this name, or -1.
func (s scene) find(name string) int {
	return slices.IndexFunc(s.tree, func(id proc.ID) bool { return s.snapshot.Find(id).Name == name })
}

// stop gives a grace that no stop here should need, and fails if one does, or if a next step has been taken.
func (s scene) stop(t *testing.T, tree []proc.ID) Outcome {
	t.Helper()
	began := time.Now()
	outcome := stopTree(s.snapshot, tree, time.Minute)
	if took := time.Since(began); s.has("next") || len(outcome.Survivors) > 0 || took > time.Minute {
		t.Errorf("next step taken: %t; after %v: %+v", s.has("next"), took, outcome)
	}
	return outcome
}

func TestAStopDoesNotReachTheRestOfAProcessGroup(t *testing.T) {
	const waiting = "\n: >ready; sleep 60 & wait"
	for name, text := range map[string]string{
		"on exit":      "#!/bin/bash\ntrap 'kill 0' EXIT" + waiting,
		"on TERM":      "#!/bin/sh\ntrap 'trap - TERM; kill 0' TERM" + waiting,
		"in Perl":      "#!/usr/bin/perl\n$SIG{TERM} = sub { $SIG{TERM} = 'DEFAULT'; kill TERM => 0; };\nsystem ': >ready; exec sleep 60';",
		"by a wrapper": "#!/usr/bin/perl\n$SIG{TERM} = sub { kill TERM => $child };\n$child = fork or exec './inner'; wait;",
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"leftover": text, "inner": "#!/bin/bash\ntrap 'kill 0' EXIT" + waiting}
			s := play(t, detached, "tail -f /dev/null & ./leftover; wait", files, "tail", "sleep")
			job := s.tree[s.find("tail")]
			s.stop(t, slices.DeleteFunc(slices.Clone(s.tree[1:]), func(id proc.ID) bool { return id == job }))
			if !Alive(job) || hasPendingTerm(job.PID) {
				t.Error("the other job was signalled")
			}
		})
	}
}

func TestATrapThatSignalsOnlyTheTreeStillRuns(t *testing.T) {
	s := play(t, detached, "trap ': >graceful; kill 0' EXIT; : >ready; sleep 60 & wait", nil, "sleep")
	if s.stop(t, s.tree); !s.has("graceful") {
		t.Error("the trap did not run")
	}
}

func TestOnlyASignalToTheOwnGroupIsTakenForOne(t *testing.T) {
	for code, want := range map[string]bool{
		"os.killpg(0, signal.SIGTERM)": true, "os.killpg(os.getpgrp(), 15)": true, "os.killpg(os.getpgid(0), 9)": true,
		"process.kill(0, 'SIGTERM')": true, "Process.kill('TERM', 0)": true, "kill TERM => 0;": true,
		"os.killpg(os.getpgid(child.pid), 15)": false, "os.kill(pid, 0)": false, "process.kill(pid, 0)": false,
		"Process.kill(0, pid)": false, "child.kill(0)": false, "os.kill(PID, 0)": false,
	} {
		if groupKill().MatchString(code) != want {
			t.Errorf("%s: want %t", code, want)
		}
	}
}

func TestTermFromAnAncestorRunsNoNextStep(t *testing.T) {
	const release = "\n: >ready; sleep 60\n: >next"
	for name, test := range map[string]struct {
		how          syscall.SysProcAttr
		pass, script string
	}{
		"to a session":          {detached, "kill TERM => -$child", "trap : TERM" + release},
		"to a terminal's job":   {asJob, "kill TERM => -$child; exit", "trap : HUP TERM" + release},
		"to the children first": {detached, "kill TERM => qx(cat pid); select undef, undef, undef, 0.3; kill TERM => -$child", "sh -c 'echo $$ >pid; : >ready; exec sleep 60'\n: >next"},
	} {
		t.Run(name, func(t *testing.T) {
			apart := "setpgrp"
			if test.how.Setsid {
				apart = "POSIX::setsid()"
			}
			s := play(t, test.how, "exec ./launcher", map[string]string{
				"launcher": "#!/usr/bin/perl\nuse POSIX (); $SIG{TERM} = sub { " + test.pass + " };\n$child = fork or do { " + apart + "; exec 'sh', '-c', './release; exit' }; wait;",
				"release":  "#!/bin/bash\n" + test.script,
			}, "sleep")
			if got := s.stop(t, s.tree).Ended[s.tree[0]]; test.how.Setsid && got != syscall.SIGTERM {
				t.Errorf("the launcher ended by %v", got)
			}
		})
	}
}

func TestARunnerStartsNoNextTask(t *testing.T) {
	manifest := func(scripts string) map[string]string {
		return map[string]string{"package.json": `{"scripts": {` + scripts + `}}`, "server": server, "Makefile": "all:\n\t./server\n\ttouch next"}
	}
	for name, test := range map[string]struct {
		command, scripts string
		want             syscall.Signal
	}{
		"after":   {"npm run dev", `"dev": "exec ./server", "postdev": "touch next"`, syscall.SIGKILL},
		"before":  {"npm run release", `"prerelease": "exec ./server", "release": "touch next"`, syscall.SIGKILL},
		"start":   {"npm start", `"start": "exec ./server", "poststart": "touch next"`, syscall.SIGKILL},
		"no next": {"npm run dev", `"dev": "exec ./server"`, syscall.SIGTERM},
		"make":    {"make", "", syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(test.command)[0]); err != nil || testing.Short() {
				t.Skip("it starts the real program")
			}
			s := play(t, detached, "exec "+test.command, manifest(test.scripts))
			if got := s.stop(t, s.tree).Ended[s.tree[0]]; got != test.want || !s.has("graceful") {
				t.Errorf("it ended by %v; the server shut down: %t", got, s.has("graceful"))
			}
		})
	}
}

func TestAProcessSubstitutionDoesNotSeeTheEndOfItsInput(t *testing.T) {
	for command, running := range map[string]string{
		"./server > >(cat; : >next)":                  "cat",
		"./server 2> >(cat; : >next); : >next":        "cat",
		"exec ./server 2> >(exec xargs touch next)":   "xargs",
		"exec ./server 2> >(cat | xargs touch next)":  "xargs",
		"./server /dev/null >(cat; : >next) | cat -u": "cat",
		"exec > >(cat; : >next); ./server; :":         "cat",
		"exec ./server > >(tee log; :)":               "tee",
	} {
		t.Run(command, func(t *testing.T) {
			s := play(t, detached, command, map[string]string{"server": server}, running)
			if s.stop(t, s.tree); strings.HasPrefix(command, "exec ./server") && !s.has("graceful") {
				t.Error("the server did not shut down")
			}
		})
	}
}
