package stop

import (
	"bufio"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// shell starts script in a group of its own, waits for its first line, and returns its tree as a scan then sees it.
func shell(t *testing.T, script string) (*proc.Snapshot, []proc.ID) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir = t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	snapshot, err := scan.Table()
	if err != nil {
		t.Fatal(err)
	}
	scanner, err := scan.New("", catalog.BuiltIn())
	if err != nil {
		t.Fatal(err)
	}
	// A stop is given these facts, which show what each runs, and who reads whose output.
	tree := snapshot.Tree(snapshot.ByPID(cmd.Process.Pid), nil)
	scanner.ReadAll(snapshot, proc.Command|proc.Folder|proc.Descriptors, tree)
	return snapshot, proc.IDs(tree)
}

func treeOf(snapshot *proc.Snapshot, ids []proc.ID) (tree Tree) {
	for _, id := range ids {
		p := *snapshot.ByPID(id.PID)
		p.ID = id
		tree.Members = append(tree.Members, &p)
	}
	return tree
}

func stopTree(snapshot *proc.Snapshot, tree []proc.ID, grace time.Duration) Outcome {
	return All(snapshot, []Tree{treeOf(snapshot, tree)}, grace)[0]
}

func TestKillFollowsOnlyIfTermIsIgnored(t *testing.T) {
	for script, test := range map[string]struct {
		grace time.Duration
		want  syscall.Signal
	}{
		"echo; exec sleep 60":               {time.Minute, syscall.SIGTERM},
		"trap '' TERM; echo; exec sleep 60": {50 * time.Millisecond, syscall.SIGKILL},
	} {
		snapshot, tree := shell(t, script)
		if outcome := stopTree(snapshot, tree, test.grace); outcome.Ended[tree[0]] != test.want || Alive(tree[0]) {
			t.Errorf("%s: %+v", script, outcome)
		}
	}
}

func TestASlowRoundDoesNotLeaveAProcessUnkilled(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for longer than a KILL is given")
	}
	snapshot, tree := shell(t, "trap '' TERM; echo; exec sleep 60")
	stall := sync.OnceFunc(func() { time.Sleep(killWait + longestPause) })
	outcome := TearDown([]Tree{treeOf(snapshot, tree)}, 0, func() [][]*proc.Process { stall(); return nil })[0]
	if len(outcome.Survivors) > 0 || outcome.Ended[tree[0]] != syscall.SIGKILL {
		t.Errorf("%+v", outcome)
	}
}

func TestAChildForkedWithItsParentsLastBreathGoesToo(t *testing.T) {
	snapshot, tree := shell(t, "trap 'sleep 60 & exit' TERM; echo; while :; do :; done")
	outcome := stopTree(snapshot, tree, 5*time.Second)
	if len(outcome.Ended) != 2 || len(outcome.Survivors) != 0 {
		t.Errorf("%+v", outcome)
	}
}

func TestAChildThatWasNotNamedIsSpared(t *testing.T) {
	snapshot, tree := shell(t, "sleep 60 & echo; wait")
	t.Cleanup(func() { _ = Signal(tree[1], syscall.SIGKILL) })
	stopTree(snapshot, tree[:1], time.Minute)
	if Alive(tree[0]) || !Alive(tree[1]) {
		t.Errorf("parent alive: %t, child alive: %t", Alive(tree[0]), Alive(tree[1]))
	}
}

func TestAStaleIdentityIsNotSignalled(t *testing.T) {
	snapshot, tree := shell(t, "echo; exec sleep 60")
	stale := []proc.ID{{PID: tree[0].PID, Start: tree[0].Start - 1}}
	if outcome := stopTree(snapshot, stale, 0); len(outcome.Ended) != 0 || !Alive(tree[0]) {
		t.Errorf("%+v", outcome)
	}
}
