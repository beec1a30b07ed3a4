//go:build containers

package containers

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/test/stage"
)

func TestAKilledAgentsContainerIsStoppedAndItsTwinSpared(t *testing.T) {
	d := newDock(t, "")
	doomed, twin := d.server(), d.server()
	claude := d.agent(doomed)
	d.agent(twin)
	d.Kill(claude)
	d.SweepUntil("the container to stop", func() bool { return !d.runs(doomed) })
	d.want(true, twin)
	d.wantText(d.Reap("why", doomed.pid()), "Stopped container")
}

func TestTheTieOutlivesTheClient(t *testing.T) {
	d := newDock(t, "")
	server := d.server()
	d.agent(server)
	d.Kill(server.Actor) // as when an agent restarts its server
	if f := d.finding(server); f.Verdict != "quarantined" || f.Basis != "severed" || f.Kind != "container" {
		t.Errorf("%+v", f)
	}
	d.wantText(d.Reap("why", server.pid()), "That client has died")
	d.SweepUntil("the container to stop", func() bool { return !d.runs(server) })
	d.wantText(d.Reap("logs", "--json"), server.id())
}

func TestTheEngineIsFoundAsTheClientFindsIt(t *testing.T) {
	for name, choose := range map[string]func(*dock, box){
		"flag": func(d *dock, b box) { b.Args = slices.Insert(b.Args, 1, "-H", "unix://"+d.socket) },
		"context": func(d *dock, _ box) {
			d.run("context", "create", "desktop", "--docker", "host=unix://"+d.socket)
			d.WriteFile("{home}/.docker/config.json", `{"currentContext": "desktop"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDock(t, "")
			d.Env = slices.DeleteFunc(d.Env, func(entry string) bool { return strings.HasPrefix(entry, "DOCKER_HOST=") })
			server := d.server()
			choose(d, server)
			d.Kill(d.agent(server))
			d.SweepUntil("the container to stop", func() bool { return !d.runs(server) })
		})
	}
}

func TestTwinsOfOneMomentAreNeverGuessedAt(t *testing.T) {
	d := newDock(t, `reap_automatically = "all"`)
	doomed, twin := d.server(), d.server()
	claude := stage.Claude(doomed.Actor)
	d.Start(stage.Terminal(claude), stage.Terminal(stage.Claude(twin.Actor)))
	d.awaitRunning(doomed, twin)
	d.Reap("run")
	d.Kill(claude)
	d.outlastQuarantine("--approve")
	d.want(true, twin)
	// On a slow machine the two may have started far enough apart to be told apart.
	if d.runs(doomed) {
		d.wantText(d.Preview().Of(doomed.Actor).Reason, "could not be identified")
		result := d.Run("reap", "kill", "--yes", doomed.pid())
		d.wantText(result.Stdout, "may still be running")
		if result.Code != 1 {
			t.Errorf("%v", result)
		}
		d.want(true, twin)
	}
}

func TestTheUsersOwnContainersAreLeftAlone(t *testing.T) {
	d := newDock(t, `reap_automatically = "all"`)
	earlier, server, later, detached := d.server(), d.server(), d.server(), d.client("-di --rm")
	d.Start(stage.Terminal(earlier.Actor))
	d.awaitRunning(earlier)
	time.Sleep(time.Second)
	claude := stage.Claude(server.Actor, detached.Actor)
	d.Start(stage.Terminal(claude))
	d.awaitRunning(server, detached)
	time.Sleep(time.Second)
	d.Start(stage.Terminal(later.Actor))
	d.awaitRunning(later)
	d.awaitTie(server)

	d.Kill(claude, earlier.Actor, later.Actor)
	d.SweepUntil("the container to stop", func() bool { return !d.runs(server) })
	d.outlastQuarantine("--approve")
	d.want(true, earlier, later, detached)
}

func TestAContainerThatMayBeWantedIsOnlyOffered(t *testing.T) {
	for name, test := range map[string]struct {
		flags, then, reason string
	}{
		"kept":      {"-i", "", "not started with --rm"},
		"published": {"-i --rm -p 8099:80", "", "publishes a port"},
		"no input":  {"--rm", "", "cannot be seen"},
		"exec":      {"-i --rm", "exec -d ID sleep 9999", "runs a command"},
		"followed":  {"-i --rm", "logs -f ID", "another command is using"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDock(t, `reap_automatically = "all"`)
			server := d.client(test.flags)
			claude := d.agent(server)
			args := strings.Fields(strings.Replace(test.then, "ID", server.id(), 1))
			if name == "exec" {
				d.run(args...)
			} else if test.then != "" {
				d.Background(d.Command(d.docker, args...))
			}
			for _, dies := range []*stage.Actor{claude, server.Actor} {
				d.Kill(dies)
				d.outlastQuarantine("--approve")
				if f := d.finding(server); f.Verdict != "kill-ready" || f.Automatic {
					t.Fatalf("after the end of %v: %+v", dies, f)
				}
			}
			d.wantText(d.finding(server).Reason, test.reason)
			d.wantText(d.Reap("kill", "--yes", server.pid()), "Stopped container")
			d.want(false, server)
		})
	}
}

func TestARestartedContainerIsSomebodyElses(t *testing.T) {
	d := newDock(t, `reap_automatically = "all"`)
	server := d.server()
	claude := d.agent(server)
	d.Kill(claude, server.Actor)
	d.run("restart", "-t", "0", server.id())
	d.outlastQuarantine("--approve")
	d.want(true, server)
	if f := d.finding(server); f.Verdict != "" {
		t.Errorf("%+v", f)
	}
}

func TestTheUsersChoicesHoldForContainers(t *testing.T) {
	for name, test := range map[string]struct{ settings, spare, release string }{
		"whitelist":         {spare: "whitelist add PID", release: "whitelist remove PID"},
		"whitelist by name": {settings: "[[whitelist]]\npattern = 'wanted-box'"},
		"keep":              {spare: "do keep PID", release: "do release PID"},
		"pause":             {spare: "pause", release: "resume"},
		"nothing":           {settings: `reap_automatically = "nothing"`},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDock(t, test.settings)
			server := d.server()
			if name == "whitelist by name" {
				server = d.client("-i --rm --name wanted-box")
			}
			reap := func(line string) {
				if line != "" {
					d.Reap(strings.Fields(strings.Replace(line, "PID", server.pid(), 1))...)
				}
			}
			d.Kill(d.agent(server), server.Actor)
			reap(test.spare)
			d.outlastQuarantine()
			d.want(true, server)
			if name == "keep" {
				d.wantText(d.Reap("whitelist", "list"), "container")
			}
			d.Settings(stage.ShortWaits)
			reap(test.release)
			d.SweepUntil("the container to stop", func() bool { return !d.runs(server) })
		})
	}
}

func TestNoSecretOfAClientIsStored(t *testing.T) {
	const secret = "Hunter4821xyz"
	d := newDock(t, "")
	server := d.client("-i --rm -e DB_PASSWORD=" + secret)
	d.Kill(d.agent(server), server.Actor)
	shown := d.Reap("why", server.pid()) + d.Run("grep", "-rl", secret, d.Paths().Data).Stdout
	d.SweepUntil("the container to stop", func() bool { return !d.runs(server) })
	if shown += d.Reap("logs", "--json"); strings.Contains(shown, secret) || strings.Contains(shown, "state.db") {
		t.Error(shown)
	}
}
