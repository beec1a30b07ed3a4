package verdict

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// fakeEngine is the one engine of a world.
type fakeEngine struct {
	containers []*proc.Container
	questions  int
}

func (*fakeEngine) SocketOf(p *proc.Process, _ catalog.Client) string {
	if len(p.Files) > 3 {
		return "/run/docker.sock"
	}
	return ""
}

func (e *fakeEngine) Since(_, _ string, _ time.Time) (found []proc.Container, _ error) {
	e.questions++
	for _, c := range e.containers {
		found = append(found, *c)
	}
	return found, nil
}

func (e *fakeEngine) Inspect(_, id string) (proc.Container, error) {
	e.questions++
	if i := slices.IndexFunc(e.containers, func(c *proc.Container) bool { return c.ID == id }); i >= 0 {
		return *e.containers[i], nil
	}
	return proc.Container{}, proc.ErrNoContainer
}

var toEngine = holding(proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, PeerPath: "/run/docker.sock"})

// created adds a container as `docker run -i --rm tickets` makes it.
func (w *world) created() *proc.Container {
	id := "c" + strconv.Itoa(len(w.engine.containers))
	c := &proc.Container{
		ID: id, Name: id, Image: "tickets", Created: epoch.Add(w.awake + 50*time.Millisecond), Run: "1", Running: true,
		OpenStdin: true, StdinOnce: true, AutoRemove: true,
	}
	w.engine.containers = append(w.engine.containers, c)
	return c
}

// boxed starts a server in a container.
func (w *world) boxed(parent *proc.Process) (*proc.Process, *proc.Container) {
	return w.start(parent, "docker run -i --rm tickets", withStdio(liveSocket, liveSocket), toEngine, toEngine), w.created()
}

func newDockerWorld() (w *world, dockerd, agent *proc.Process) {
	w = newWorld()
	return w, w.orphan("dockerd", func(p *proc.Process) { p.UID = 0 }), w.agent()
}

func stoppedContainers(ruling Ruling) (ids []string) {
	for _, f := range ruling.Stop {
		for _, c := range f.Containers {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func TestAServersContainerGoesOnlyOnTheTermsOfTheTable(t *testing.T) {
	for name, change := range map[string]func(*proc.Container){
		"":               func(*proc.Container) {},
		"not stdin once": func(c *proc.Container) { c.StdinOnce = false },
		"not removed":    func(c *proc.Container) { c.AutoRemove = false },
		"terminal":       func(c *proc.Container) { c.Terminal = true },
		"port":           func(c *proc.Container) { c.Publishes = true },
		"exec":           func(c *proc.Container) { c.Execs = 1 },
		"paused":         func(c *proc.Container) { c.Paused = true },
	} {
		for _, clientDies := range []bool{false, true} {
			w, _, agent := newDockerWorld()
			w.policy.Automation = ReapAll
			client, container := w.boxed(agent)
			w.sweep(time.Second)
			change(container)
			w.end(agent)
			if clientDies {
				w.end(client)
			}
			if got := outcome(w.sweep(time.Hour), client); got != "quarantined" {
				t.Errorf("%q, at first: %s", name, got)
			}
			want, ruling := "offered suspected", w.settle()
			if name == "" {
				want = "reaped severed"
			}
			if got := outcome(ruling, client); got != want || name == "" && !slices.Equal(stoppedContainers(ruling), []string{container.ID}) {
				t.Errorf("%q, client dead %v: %s, stopping %q", name, clientDies, got, stoppedContainers(ruling))
			}
		}
	}
}

func TestAClientIsTiedOnlyToTheOneContainerThatCanBeItsOwn(t *testing.T) {
	for name, test := range map[string]struct {
		stage func(w *world, agent *proc.Process) *proc.Process
		tied  string
	}{
		"an older twin": {func(w *world, agent *proc.Process) *proc.Process {
			w.created()
			w.awake += time.Second
			client, _ := w.boxed(agent)
			return client
		}, "c1"},
		"the user's later twin": {func(w *world, agent *proc.Process) *proc.Process {
			client, _ := w.boxed(agent)
			w.awake += time.Second
			w.boxed(w.orphan("kitty"))
			return client
		}, "c0"},
		"a later twin with no client to be seen": {func(w *world, agent *proc.Process) *proc.Process {
			client, _ := w.boxed(agent)
			w.awake += time.Minute
			w.created()
			return client
		}, ""},
		"a twin of the same moment": {func(w *world, agent *proc.Process) *proc.Process {
			w.boxed(w.agent())
			client, _ := w.boxed(agent)
			return client
		}, ""},
		"a twin but for its variables": {func(w *world, agent *proc.Process) *proc.Process {
			w.boxed(w.agent())
			client, own := w.boxed(agent)
			client.Args, own.Env = slices.Insert(client.Args, 2, "-e", "TEAM=a"), []string{"TEAM=a"}
			return client
		}, "c1"},
		"another's container while it still pulls": {func(w *world, agent *proc.Process) *proc.Process {
			w.created()
			return w.start(agent, "docker run -i --rm tickets", withStdio(liveSocket, liveSocket), toEngine)
		}, ""},
		"an engine whose clock is behind": {func(w *world, agent *proc.Process) *proc.Process {
			client, own := w.boxed(agent)
			w.awake += 3 * time.Second
			_, other := w.boxed(w.orphan("kitty"))
			own.Created, other.Created = own.Created.Add(-time.Second), other.Created.Add(-time.Second)
			return client
		}, ""},
	} {
		w, _, agent := newDockerWorld()
		client := test.stage(w, agent)
		w.sweep(time.Second)
		w.end(agent)
		ruling, want := w.settle(), "reaped severed"
		if test.tied == "" {
			want = "offered suspected"
		}
		if got := outcome(ruling, client); got != want || test.tied != "" && !slices.Equal(stoppedContainers(ruling), []string{test.tied}) {
			t.Errorf("%s: %s, stopping %q", name, got, stoppedContainers(ruling))
		}
	}
}

func TestOtherContainersOfAnAgent(t *testing.T) {
	for name, change := range map[string]func(*proc.Process, *proc.Container){
		"a command's": func(p *proc.Process, _ *proc.Container) { leading(p) },
		"a database":  func(_ *proc.Process, c *proc.Container) { c.Cmd = []string{"postgres"} },
	} {
		w, _, agent := newDockerWorld()
		client, container := w.boxed(agent)
		change(client, container)
		w.sweep(time.Second)
		w.end(client)
		living := outcome(w.settle(), client)
		w.end(agent)
		if ended := outcome(w.settle(), client); living != string(AgentLives) || ended != "offered suspected" {
			t.Errorf("%s: %s, and then %s", name, living, ended)
		}
		if stopped := w.judge(Intent{Purpose: ApproveAll}).Stop; len(stopped) > 0 {
			t.Errorf("%s goes with the rest", name)
		}
	}
}

func TestAnEngineIsAskedOnlyWhenItMustBe(t *testing.T) {
	w, dockerd, agent := newDockerWorld()
	wantSilence := func(when string) {
		t.Helper()
		w.engine.questions = 0
		w.settle()
		if w.engine.questions > 0 {
			t.Errorf("it was asked %s", when)
		}
	}
	wantSilence("with no client")
	w.boxed(w.orphan("kitty"))
	wantSilence("about the user's own client")
	w.awake += time.Minute
	client, _ := w.boxed(agent)
	w.sweep(time.Second)
	if !w.memory.HasTie(client.ID) {
		t.Fatal("no tie was made")
	}
	wantSilence("about a living agent's tied client")
	w.end(client)
	w.end(dockerd)
	wantSilence("after it had stopped, which could start it again")
}

func TestAReusedPIDSharesNothingWithAContainer(t *testing.T) {
	w, _, agent := newDockerWorld()
	client, container := w.boxed(agent)
	w.sweep(time.Second)
	w.end(client)
	newcomer := w.orphan("mcp-server-git", withStdio(deadSocket, deadSocket), func(p *proc.Process) { p.PID = client.PID })
	w.kept = []proc.ID{newcomer.ID}
	if ruling := w.settle(); len(ruling.Stop) != 1 || !slices.Equal(stoppedContainers(ruling), []string{container.ID}) {
		t.Errorf("%+v", ruling.Stop)
	}
}

func TestPodmanIsAskedOnlyWhileItIsServed(t *testing.T) {
	w := newWorld()
	client := w.start(w.agent(), "podman run -i --rm tickets", withStdio(liveSocket, liveSocket))
	w.created()
	w.sweep(time.Second)
	if w.engine.questions > 0 {
		t.Error("a connection would have started it")
	}
	w.orphan("podman system service", holding(proc.Descriptor{Kind: proc.Unix, Link: proc.Listening, Path: "/run/podman.sock"}))
	w.sweep(time.Second)
	if !w.memory.HasTie(client.ID) {
		t.Error("no tie was made")
	}
}

func TestADrainTakesTheContainerOfADeadClient(t *testing.T) {
	w, _, agent := newDockerWorld()
	client, container := w.boxed(agent)
	w.sweep(time.Second)
	w.end(agent)
	w.end(client)
	drain := Intent{Purpose: Drain, Owner: agent.ID}
	first := w.judge(drain)
	w.memory, w.awake = first.Memory, w.awake+2*time.Second
	if got := stoppedContainers(w.judge(drain)); len(first.Stop) > 0 || !slices.Equal(got, []string{container.ID}) {
		t.Errorf("%d at first, then %q", len(first.Stop), got)
	}
}
