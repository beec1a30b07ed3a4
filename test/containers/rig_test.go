//go:build containers

package containers

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentreaper/test/stage"
)

// dock is a world whose docker talks to the test engine.
type dock struct {
	*stage.World
	t              *testing.T
	socket, docker string
	// script is what its containers run. It ignores TERM and the end of its input, and no other test's is the same.
	script string
	boxes  int
}

func newDock(t *testing.T, settings string) *dock {
	t.Helper()
	t.Parallel()
	return newLoneDock(t, settings)
}

// newLoneDock is newDock for a test that must run by itself. Every world sees the clients of the others, and asks their engines.
func newLoneDock(t *testing.T, settings string) *dock {
	t.Helper()
	engine := os.Getenv("AGENT_REAPER_TEST_ENGINE")
	if engine == "" {
		t.Fatal("run these tests under scripts/containers/with")
	}
	d := &dock{World: stage.New(t), t: t, socket: engine + "/docker.sock", docker: engine + "/bin/docker", script: "sleep 9999; true " + rand.Text()}
	d.Settings(stage.ShortWaits + settings)
	d.Env = append(d.Env, "DOCKER_HOST=unix://"+d.socket)
	return d
}

// box is a container, and the client that starts it.
type box struct {
	*stage.Actor
	idFile string
}

// client is `docker run` with these flags, on the sockets that an agent gives a server.
func (d *dock) client(flags string) box {
	d.boxes++
	idFile := d.Tmp + "/id-" + strconv.Itoa(d.boxes)
	args := slices.Concat([]string{d.docker, "run", "--cidfile", idFile, "--network", "host"}, strings.Fields(flags), []string{"tiny", "sh", "-c", d.script})
	return box{&stage.Actor{Args: args, Role: stage.Real, Stdio: stage.Sockets}, idFile}
}

func (d *dock) server() box { return d.client("-i --rm") }

func (b box) id() string {
	id, _ := os.ReadFile(b.idFile) // it is empty until the container has been created
	return string(id)
}

func (d *dock) run(args ...string) string {
	d.t.Helper()
	result := d.Run(d.docker, append([]string{"--host", "unix://" + d.socket}, args...)...)
	if result.Code != 0 {
		d.t.Fatalf("docker %s: %v", args, result)
	}
	return strings.TrimSpace(result.Stdout)
}

func (d *dock) runs(b box) bool {
	return b.id() != "" && strings.Contains(d.run("ps", "-q", "--no-trunc"), b.id())
}

func (d *dock) awaitRunning(boxes ...box) {
	for _, b := range boxes {
		d.Until("a container to run", func() bool { return d.runs(b) })
	}
}

// agent starts Claude Code with one server, and sweeps until that is tied to its container.
func (d *dock) agent(server box) *stage.Actor {
	claude := stage.Claude(server.Actor)
	d.Start(stage.Terminal(claude))
	d.awaitTie(server)
	return claude
}

func (d *dock) awaitTie(b box) {
	d.awaitRunning(b)
	d.SweepUntil("a tie", func() bool { return d.finding(b).Verdict != "" })
	d.Reap("run")
}

type finding struct {
	stage.Finding
	Protection string
	Containers []struct{ ID string }
}

// finding returns the one that holds a container, or the zero finding.
func (d *dock) finding(b box) finding {
	d.t.Helper()
	var preview struct{ Findings []finding }
	if err := json.Unmarshal([]byte(d.Reap("preview", "--json")), &preview); err != nil {
		d.t.Fatal(err)
	}
	for _, f := range preview.Findings {
		if slices.Contains(f.Containers, struct{ ID string }{b.id()}) {
			return f
		}
	}
	return finding{}
}

// outlastQuarantine sweeps, and approves all, for longer than any of the short waits.
func (d *dock) outlastQuarantine(args ...string) {
	for range 4 {
		d.Reap(append([]string{"run"}, args...)...)
		time.Sleep(600 * time.Millisecond)
	}
}

func (d *dock) want(running bool, boxes ...box) {
	d.t.Helper()
	for _, b := range boxes {
		if d.runs(b) != running {
			d.t.Errorf("the container of %v: running is %v\n%s%s", b.Actor, !running, d.Reap("preview"), d.Reap("logs"))
		}
	}
}

func (d *dock) wantText(text, wanted string) {
	d.t.Helper()
	if !strings.Contains(strings.Join(strings.Fields(text), " "), wanted) {
		d.t.Errorf("%q is missing from:\n%s", wanted, text)
	}
}

func (b box) pid() string { return strconv.Itoa(b.PID) }
