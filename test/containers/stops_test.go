//go:build containers

package containers

import (
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"agentreaper/test/stage"
)

func TestGuardStopsItsCommandsContainer(t *testing.T) {
	d := newDock(t, "")
	own, other := d.server(), d.server()
	d.Start(stage.Terminal(other.Actor))
	d.awaitRunning(other)
	d.outlastQuarantine()
	cmd := d.Command("reap", append([]string{"guard", "--"}, own.Args...)...)
	guard := d.Background(cmd)
	d.awaitRunning(own)
	d.Signal(guard, syscall.SIGTERM)
	_ = cmd.Wait() // its status is that of the killed client
	d.want(false, own)
	d.want(true, other)
	d.wantText(d.Reap("logs", "--json"), own.id())
}

func TestStopAllStopsTheAgentsContainers(t *testing.T) {
	d := newDock(t, "")
	users, clientless, first, second := d.server(), d.client("-i"), d.server(), d.server()
	d.Start(stage.Terminal(users.Actor))
	d.awaitRunning(users)
	d.agent(clientless)
	d.Kill(clientless.Actor)
	d.outlastQuarantine()
	d.want(true, clientless)
	// No sweep has seen these two, and nothing tells their containers apart.
	d.Start(stage.Terminal(stage.Claude(first.Actor)), stage.Terminal(stage.Claude(second.Actor)))
	d.awaitRunning(first, second)
	d.wantText(d.Reap("stop-all", "--yes"), "Stopped 3 containers")
	d.want(false, clientless, first, second)
	d.want(true, users)
}

// relay stands between a world and the engine.
type relay struct {
	// While hung is set, new connections get no answer. While answer is, they get that.
	hung   atomic.Bool
	answer atomic.Pointer[string]
}

func (d *dock) relay() *relay {
	path, r := d.Dir+"/relay.sock", new(relay)
	listener, err := net.Listen("unix", path)
	if err != nil || os.Chown(path, d.UID, d.UID) != nil {
		d.t.Fatalf("listen on %s: %v", path, err)
	}
	d.t.Cleanup(func() { listener.Close() })
	pass := func(client net.Conn) {
		defer client.Close()
		if r.hung.Load() {
			_, _ = io.Copy(io.Discard, client)
		} else if answer := r.answer.Load(); answer != nil {
			_, _ = client.Read(make([]byte, 4096))
			_, _ = io.WriteString(client, "HTTP/1.0 200 OK\r\n\r\n"+*answer)
		} else if engine, err := net.Dial("unix", d.socket); err == nil {
			defer engine.Close()
			go func() { _, _ = io.Copy(engine, client) }()
			_, _ = io.Copy(client, engine)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go pass(client)
		}
	}()
	d.Env[len(d.Env)-1] = "DOCKER_HOST=unix://" + path
	return r
}

func TestWhileAnEngineHangsItsContainerIsNotHidden(t *testing.T) {
	d := newLoneDock(t, "")
	hung := &d.relay().hung
	server, plain := d.server(), stage.MCPServer()
	claude := d.agent(server)
	hung.Store(true)
	d.Kill(claude)
	d.Orphan(plain)
	d.SweepUntilGone(plain)
	d.outlastQuarantine()
	d.wantText(d.finding(server).Reason, "engine does not answer")

	result := d.Run("reap", "kill", "--yes", server.pid())
	d.wantText(result.Stdout, "is still running")
	if result.Code != 1 {
		t.Errorf("%v", result)
	}
	hung.Store(false)
	d.outlastQuarantine()
	d.wantText(d.finding(server).Reason, "outlived an attempt")
	d.Reap("kill", "--yes", server.pid())
	d.want(false, server)
}

func TestKillStopsALivingAgentsContainer(t *testing.T) {
	d := newDock(t, "")
	server, clientless := d.server(), d.client("-i")
	claude := d.agent(server)
	d.agent(clientless)
	d.Kill(clientless.Actor)
	d.wantText(d.Reap("top"), "docker run (")
	for _, b := range []box{server, clientless} {
		d.wantText(d.Run("reap", "kill", "--yes", b.pid()).Stderr, "is protected")
		d.wantText(d.Reap("kill", "--force", b.pid()), "Stopped container")
		d.want(false, b)
	}
	// Only a masked line is known of a client that has died, and its quoting is lost.
	d.wantText(d.Run("reap", "restart", "--dry-run", clientless.pid()).Stderr, "could not be kept whole")
	if !claude.Alive() {
		t.Error("the agent was stopped")
	}
}

// The test engine has no network to publish a port on, so here the relay says that it has.
func TestAPublishedPortIsItsContainers(t *testing.T) {
	d := newLoneDock(t, "")
	relay, server := d.relay(), d.server()
	listens := func(a *stage.Actor) { a.Listen = stage.AnyPort }
	forServer, forOther := stage.Daemon("docker-proxy").With(listens), stage.Daemon("docker-proxy").With(listens)
	d.Start(forServer, forOther)
	d.agent(server)
	const row = `{"Id":%q,"Names":["/%s"],"Image":"tiny","State":"running","Ports":[{"PublicPort":%d,"Type":"tcp"}],
		"Labels":{"com.docker.compose.project.working_dir":%q}}`
	relay.answer.Store(new(fmt.Sprintf("["+row+","+row+"]", server.id(), "tickets", forServer.Port, d.Project, "ab12", "shop-db", forOther.Port, d.Project)))

	ports, other := d.Reap("ports"), ":"+strconv.Itoa(forOther.Port)
	d.wantText(ports, fmt.Sprintf(":%d %d tickets", forServer.Port, server.PID))
	d.wantText(ports, other+" 0 shop-db")
	d.wantText(d.Reap("why", other), "container shop-db")
	d.wantText(d.Reap("why", ":"+strconv.Itoa(forServer.Port)), server.id()[:12])
	d.wantText(d.Run("reap", "kill", "--force", other).Stderr, "docker stop shop-db")
	if !forOther.Alive() {
		t.Error("the daemon that forwards the port was stopped")
	}
}
