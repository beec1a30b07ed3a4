package guard_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/store"
	"agentreaper/test/stage"
)

func TestDescendantsThatDetachAreCaught(t *testing.T) {
	w := newWorld(t)
	ownSession := stage.Daemon("own-session")
	forkedTwice := stage.Daemon("forked-twice").With(func(a *stage.Actor) { a.Dir = "{home}/elsewhere" })
	unmarked := stage.Program("unmarked").With(func(a *stage.Actor) { a.CleanEnv = true })
	root := stage.Program("stack", ownSession, &stage.Actor{Args: []string{"middle"}, Role: stage.Leave, Children: []*stage.Actor{forkedTwice, unmarked}})
	bystander := stage.Daemon("forked-twice")
	guard := w.guardTree(root, patient)
	w.Start(bystander)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectGone(root.Tree()...)
	w.expectAlive(bystander)
}

func TestATreeThatIgnoresTermIsKilled(t *testing.T) {
	w := newWorld(t)
	root := tree()
	for _, a := range root.Tree() {
		a.IgnoresTerm = true
	}
	guard := w.guardTree(root, "--grace-ms", "200")
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(128 + int(syscall.SIGKILL))
	w.expectGone(root.Tree()...)
}

func (w world) awaitStopped(pid int, stopped bool) {
	w.t.Helper()
	w.Until("a process to stop or continue", func() bool {
		p, err := scan.Lookup(pid)
		return err == nil && p.Stopped == stopped
	})
}

func TestAStoppedTreeEndsByTerm(t *testing.T) {
	w := newWorld(t)
	root := tree()
	guard := w.guardTree(root, patient)
	for _, a := range root.Tree() {
		w.Signal(a, syscall.SIGSTOP)
		w.awaitStopped(a.PID, true)
	}
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectGone(root.Tree()...)
}

func TestATreeThatKeepsForkingLeavesNothing(t *testing.T) {
	w := newWorld(t)
	forker := func() *stage.Actor {
		return &stage.Actor{Args: []string{"forker"}, Role: stage.Fork, IgnoresTerm: true, Setsid: true}
	}
	guard := w.guardTree(stage.Program("stack", forker(), forker()), "--grace-ms", "300")
	w.Until("copies to be forked", func() bool { return len(w.Living()) > 8 })
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	if living := w.Living(); len(living) > 0 {
		t.Errorf("%v survived", living)
	}
}

func TestCleanUpThatTermStartsIsLeftToFinish(t *testing.T) {
	w := newWorld(t)
	guard := w.guardScript(`trap 'sh -c "sleep 0.3 && echo saved > state"; exit 7' TERM; echo ready; while :; do sleep 0.05; done`, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(7)
	if state := w.read("state"); state != "saved\n" {
		t.Errorf("the state is %q", state)
	}
}

func TestAChildForkedWithALastBreathIsCaught(t *testing.T) {
	w := newWorld(t)
	heir := stage.Program("heir")
	input, keep, err := os.Pipe()
	w.must(err)
	defer keep.Close()
	cmd := w.script(`trap '`+strings.Join(w.Line(heir), " ")+` & read go; exit 0' TERM; echo ready; while :; do sleep 0.05; done`, patient)
	cmd.Stdin = input
	guard := w.launch(cmd)
	guard.awaitOutput("ready")
	w.Signal(guard.Actor, syscall.SIGTERM)
	w.Await(heir)
	w.must(input.Close(), keep.Close())
	guard.expectExit(0)
	w.expectGone(heir)
}

func TestSharedDaemonsAndWindowsAreSpared(t *testing.T) {
	w := newWorld(t)
	multiplexer := stage.Daemon("tmux", stage.Program("job-in-a-pane"))
	keys := stage.Daemon("ssh-agent")
	window := stage.Program("/opt/google/chrome/chrome", stage.Program("/opt/google/chrome/chrome --type=renderer"))
	headless, server := stage.HeadlessBrowser(), stage.DevServer()
	headless.CleanEnv = false
	root := stage.Program("stack", multiplexer, keys, window, headless, server)
	guard := w.guardTree(root, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectAlive(slices.Concat(multiplexer.Tree(), keys.Tree(), window.Tree())...)
	w.expectGone(slices.Concat(headless.Tree(), server.Tree(), []*stage.Actor{root})...)
}

func TestTheCommandItselfIsNeverSpared(t *testing.T) {
	w := newWorld(t)
	keys := stage.Program("ssh-agent -D")
	guard := w.guardTree(keys, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectGone(keys)
}

func TestAChildThatTheGuardWasBornWithIsLeft(t *testing.T) {
	w := newWorld(t)
	elder := stage.Program("tee log")
	cmd := w.Command("sh", "-c", strings.Join(w.Line(elder), " ")+" & read go; exec reap guard -- true")
	input, err := cmd.StdinPipe()
	w.must(err)
	guard := w.launch(cmd)
	w.Await(elder)
	w.must(input.Close())
	guard.expectExit(0)
	w.expectAlive(elder)
}

func TestGuardsNest(t *testing.T) {
	w := newWorld(t)
	root := tree()
	outer := w.guardTree(root, patient, "--", "reap", "guard", "--init")
	w.Signal(outer.Actor, syscall.SIGTERM)
	outer.expectExit(terminated)
	w.expectGone(root.Tree()...)
}

func TestTmpdirIsPrivateAndIsRemoved(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("{project}/keep/file", "kept")
	result := w.Finish(w.script(`cd "$TMPDIR" && ls -ld . && mkdir -p a/b && ln -s {project}/keep a/link && chmod 0 a/b a`, "--tmpdir"))
	w.expectResult(result, 0, "drwx------")
	if left, _ := filepath.Glob(w.Tmp + "/*"); len(left) > 0 || w.read("keep/file") != "kept" {
		t.Errorf("left %v, and the file behind a link holds %q", left, w.read("keep/file"))
	}
}

func TestOnlyAKilledGuardLeavesItsWitness(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: terminated, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			guard := w.guardScript("echo $" + proc.GuardVariable + " ready; exec " + strings.Join(w.Line(tree()), " "))
			witness := strings.Fields(guard.output.String())[0]
			if id, _ := proc.GuardOf(witness); id != guard.ID {
				t.Errorf("%s does not name %v", witness, guard.ID)
			}
			w.Signal(guard.Actor, signal)
			guard.expectExit(status)
			if _, err := os.Stat(witness); (err == nil) != (signal == syscall.SIGKILL) {
				t.Errorf("looking for the witness: %v", err)
			}
		})
	}
}

func TestSweepsReapWhatAKilledGuardLeft(t *testing.T) {
	w := newWorld(t)
	w.Settings(stage.ShortWaits)
	root := tree()
	cmd := w.Command("reap", append([]string{"guard", "--"}, w.Line(root)...)...)
	guard := &stage.Actor{Args: cmd.Args, Role: stage.Real, Stdio: stage.Null}
	w.Start(stage.Program("owner", guard))
	w.Await(root)
	if finding := w.Preview().Of(root); finding.Basis != "" {
		t.Errorf("under a living guard: %+v", finding)
	}
	w.Kill(guard)
	if finding := w.Preview().Of(root); finding.Basis != "abandoned" {
		t.Errorf("after the guard was killed: %+v", finding)
	}
	w.SweepUntilGone(root)
}

func TestATeardownIsRecordedAndCleanedUpAfter(t *testing.T) {
	w := newWorld(t)
	w.expectResult(w.Finish(w.script("true")), 0, "")
	if _, err := os.Stat(w.Paths().Data); err == nil {
		t.Error("a teardown that stopped nothing made a history")
	}

	browser, server := stage.HeadlessBrowser(), stage.DevServer()
	stubborn := &stage.Actor{Args: []string{"db", "--token=hunter2hunter2"}, Listen: "{tmp}/db.sock", IgnoresTerm: true}
	root := stage.Program("stack", browser, server, stubborn)
	guard := w.guardTree(root, "--grace-ms", "200", "--watch-path", ".")
	w.must(os.Rename(w.Project, w.Project+".old"))
	guard.expectExit(terminated)
	if left, _ := filepath.Glob(w.Tmp + "/*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}

	history := store.At(w.Paths().Data)
	records, err := history.Recent(10)
	w.must(history.Close())
	if err != nil || len(records) != 1 {
		t.Fatalf("got %+v, %v", records, err)
	}
	r := records[0]
	last := r.Processes[slices.IndexFunc(r.Processes, func(p report.Process) bool { return p.ID == stubborn.ID })]
	if r.DecidedBy != "guard" || !r.Finished || !strings.Contains(r.Reason, "deleted or moved") || len(r.Processes) != len(root.Tree()) ||
		!slices.Equal(r.Ports, []int{server.Leaf().Port}) || len(r.Removed) != 2 || last.EndedBy != "KILL" || strings.Contains(last.Command, "hunter2") {
		t.Errorf("got %+v", r)
	}
}

func TestTheUsersOwnSharedDaemonsAreSpared(t *testing.T) {
	w := newWorld(t)
	w.Settings("[[shared_daemon]]\nprogram = \"my-cache\"\n")
	cache := stage.Daemon("my-cache")
	guard := w.guardTree(stage.Program("stack", cache), patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectAlive(cache)
}

func TestNoHomeSettingsOrTemporaryFolderIsNeeded(t *testing.T) {
	for name, spoil := range map[string]func(w world){
		"no home":       func(w world) { w.Env = []string{"PATH=/usr/bin:/bin", "TMPDIR=/nonexistent"} },
		"read-only":     func(w world) { w.Env = []string{"PATH=/usr/bin:/bin", "HOME=/", "TMPDIR=/"} },
		"broken config": func(w world) { w.Settings("interval = = ") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			spoil(w)
			keys := stage.Daemon("ssh-agent")
			root := stage.Program("stack", keys)
			guard := w.guardTree(root, patient)
			w.Signal(guard.Actor, syscall.SIGTERM)
			guard.expectExit(terminated)
			w.expectAlive(keys)
			if said := guard.output.String(); said != "" {
				t.Errorf("it said %q", said)
			}
		})
	}
}

func TestTunnelsAreStopped(t *testing.T) {
	w := newWorld(t)
	root := stage.Program("stack", stage.Daemon("ngrok http 3000"), stage.Daemon("cloudflared tunnel --url localhost:3000"))
	guard := w.guardTree(root, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	w.expectGone(root.Tree()...)
}

func TestADatabaseOutlastsTheGrace(t *testing.T) {
	w := newWorld(t)
	server := w.WriteFile("{project}/redis-server", `#!/bin/sh
trap 'sleep 0.5 && echo saved > state; exit' TERM; echo ready; while :; do sleep 0.05; done`)
	w.must(os.Chmod(server, 0o700))
	guard := w.guardScript("./redis-server & wait", "--grace-ms", "50")
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	if state := w.read("state"); state != "saved\n" {
		t.Errorf("the state is %q", state)
	}
}

func TestAStoppedShellDoesNotRunItsNextCommand(t *testing.T) {
	w := newWorld(t)
	guard := w.guardScript(`for n in $(seq 100); do sh -c 'sleep 600; echo > released' & done; echo ready; wait`, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(terminated)
	if w.read("released") != "" {
		t.Error("a release ran")
	}
}
