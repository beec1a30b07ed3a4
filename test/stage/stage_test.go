package stage

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

func lookUp(t *testing.T, a *Actor) *proc.Process {
	t.Helper()
	p, err := scan.Lookup(a.PID)
	if err != nil {
		t.Fatalf("%v: %v", a, err)
	}
	return p
}

func TestKillingAnOwnerLeavesItsLeaks(t *testing.T) {
	t.Parallel()
	w := New(t)
	server, vite, browser, job := MCPServer(), DevServer(), HeadlessBrowser(), Program("yes")
	claude := Claude(server, ToolShell("npm run dev", vite), browser, Detached(job))
	terminal, client := Terminal(claude), Program("firefox").With(func(a *Actor) { a.ClientOf = vite.Leaf() })
	w.Start(terminal, client)

	if p := lookUp(t, server); p.Parent != claude.PID || p.TTY == 0 || p.UID != w.UID || p.UID == 0 {
		t.Errorf("the server is %+v, want a child of %v on its terminal", p, claude)
	}
	record, err := os.ReadFile(fmt.Sprintf("%s/.claude/sessions/%d.json", w.Home, claude.PID))
	if err != nil || !strings.Contains(string(record), `"pid":`+strconv.Itoa(claude.PID)) {
		t.Errorf("the session record is %q: %v", record, err)
	}
	connection, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(vite.Leaf().Port))
	if err != nil {
		t.Fatal(err)
	}
	connection.Close()

	w.Kill(claude)
	w.CloseTerminal(terminal)
	for _, a := range slices.Concat(server.Tree(), vite.Tree(), browser.Tree(), job.Tree()) {
		if !a.Alive() {
			t.Errorf("%v ended with its owner", a)
		}
	}
	if adopter := lookUp(t, server).Parent; adopter != 1 && adopter != w.keeper.Process.Pid {
		t.Errorf("process %d adopted the orphan", adopter)
	}
	w.Kill(browser, server.Leaf())
	w.Until("helpers and wrappers to follow", func() bool { return !browser.Leaf().Alive() && !server.Alive() })
}

func TestClosingEndsEverything(t *testing.T) {
	t.Parallel()
	w := New(t)
	stopped, lined := Program("stopped"), Program("lined", Program("child"))
	w.Start(stopped, &Actor{Args: []string{"forker"}, Role: Fork, IgnoresTerm: true}, &Actor{Args: []string{"sleep", "600"}, Role: Real})
	w.Signal(stopped, syscall.SIGSTOP)
	line := w.Line(lined)
	w.Background(w.Command(line[0], line[1:]...))
	w.Await(lined)
	w.Until("copies to be forked", func() bool { return len(w.Living()) > 8 })

	living := w.Living()
	w.Close()
	if slices.ContainsFunc(living, stop.Alive) {
		t.Error("a process outlived its world")
	}
	if _, err := os.Stat(w.Dir); err == nil {
		t.Error("the folder outlived its world")
	}
}

func TestAWorldEndsWithAKilledTestBinary(t *testing.T) {
	t.Parallel()
	w := New(t)
	if os.Getenv("STAGE_DOOMED") != "" {
		server := MCPServer()
		w.Start(server)
		fmt.Println(server.Leaf().PID, server.Leaf().Start, w.Dir)
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	doomed := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	doomed.Env = append(os.Environ(), "STAGE_DOOMED=1")
	_, err := doomed.StdinPipe()
	w.must(err)
	stdout, err := doomed.StdoutPipe()
	w.must(err)
	w.must(doomed.Start())
	var id proc.ID
	var dir string
	_, err = fmt.Fscan(bufio.NewReader(stdout), &id.PID, &id.Start, &dir)
	w.must(err)
	w.must(doomed.Process.Kill())
	_ = doomed.Wait()
	w.Until("its world to end", func() bool {
		_, err := os.Stat(dir)
		return err != nil && !stop.Alive(id)
	})
}

func TestCommandsAreConfinedAndSeeNothingOfTheTest(t *testing.T) {
	t.Setenv("CLAUDE_PID", "1")
	w := New(t)
	w.Env = append(w.Env, "AGENT_REAPER_PROJECT=/")
	env := w.Run("env").Stdout
	if strings.Contains(env, "CLAUDE") || strings.Count(env, "AGENT_REAPER_PROJECT") != 1 || !strings.Contains(env, "AGENT_REAPER_PROJECT="+w.Dir+"\n") {
		t.Errorf("the environment is\n%s", env)
	}
	if got := w.Run("sh", "-c", "reap version && exit 7"); got.Code != 7 || got.Stdout == "" {
		t.Errorf("a shell that runs reap: %v", got)
	}
}
