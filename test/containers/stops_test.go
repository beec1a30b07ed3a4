//go:build containers

package containers

import (
	"io"
	"net"
	"os"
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
	cmd := d.Command("reap", append([]string{"guard", "--grace", "1s", "--"}, own.Args...)...)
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

// relay puts a socket between the world and the engine. While hung is set, new connections get no answer.
func (d *dock) relay() (hung *atomic.Bool) {
	path, hung := d.Dir+"/relay.sock", new(atomic.Bool)
	listener, err := net.Listen("unix", path)
	if err != nil || os.Chown(path, d.UID, d.UID) != nil {
		d.t.Fatalf("listen on %s: %v", path, err)
	}
	d.t.Cleanup(func() { listener.Close() })
	pass := func(client net.Conn) {
		defer client.Close()
		if hung.Load() {
			_, _ = io.Copy(io.Discard, client)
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
	return hung
}

func TestWhileAnEngineHangsItsContainerIsNotHidden(t *testing.T) {
	d := newDock(t, "")
	hung := d.relay()
	server, plain := d.server(), stage.MCPServer()
	claude := d.agent(server)
	hung.Store(true)
	d.Kill(claude)
	d.Orphan(plain)
	d.SweepUntilGone(plain)
	d.outlastQuarantine()
	d.wantText(d.finding(server).Reason, "engine does not answer")

	result := d.Run("reap", "kill", "--yes", server.pid())
	if d.wantText(result.Stdout, "is still running"); result.Code != 1 {
		t.Errorf("%v", result)
	}
	hung.Store(false)
	d.outlastQuarantine()
	d.wantText(d.finding(server).Reason, "outlived an attempt")
	d.Reap("kill", "--yes", server.pid())
	d.want(false, server)
}
