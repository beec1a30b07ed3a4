package verdict

import (
	"strconv"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

// lookAlikes come close to a proven leak, and stand beside the leaks that they resemble. The outcomes are model-labelled.
var lookAlikes = []struct {
	name, want string
	build      func(*world) *proc.Process
}{
	{"a server with a browser that could be reattached", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.orphan("playwright-mcp", severed), "chrome --headless --remote-debugging-port=9222")
	}},
	{"a server with a throwaway browser", "reaped severed", func(w *world) *proc.Process {
		return w.start(w.orphan("playwright-mcp", severed), "chrome --headless --remote-debugging-pipe")
	}},
	{"a pool worker that listens", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("python|-c|from multiprocessing.spawn import spawn_main", severed, holding(listener))
	}},
	{"a pool worker that does not", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("python|-c|from multiprocessing.spawn import spawn_main", severed)
	}},
	{"a task that runs containers", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "docker compose up")
	}},
	{"a task that follows their logs", "reaped abandoned", func(w *world) *proc.Process {
		return w.start(deadTask(w), "docker compose logs -f")
	}},
	{"a server in a container", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("docker run -i tickets", severed, serverOf(deadAgent))
	}},
	{"a task whose init would pass the signal on to a database", "shared-daemon", func(w *world) *proc.Process {
		task := deadTask(w)
		w.start(w.start(task, "dumb-init postgres"), "postgres")
		return task
	}},
	{"a server below an init", "reaped severed", func(w *world) *proc.Process {
		return w.start(w.orphan("tini mcp-server-git", severed, serverOf(deadAgent)), "mcp-server-git")
	}},
	{"a dev server in a deleted folder, while an agent that may own it runs", "offered suspected", func(w *world) *proc.Process {
		w.start(w.orphan("kitty"), "codex")
		return inDeletedFolder(w)
	}},
	{"a dev server in a deleted folder, with no such agent", "reaped abandoned", inDeletedFolder},
	{"a job whose marker names an init", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("job", commandOf(1))
	}},
	{"a job whose marker names an older program that no catalogue knows", "agent-lives", func(w *world) *proc.Process {
		return w.orphan("job", withEnv("OPENCODE_PID", strconv.Itoa(w.orphan("my-fork").PID)))
	}},
}

func deadTask(w *world) *proc.Process {
	return w.orphan(toolShell, leading, withStdio(null, logFile), commandOf(deadAgent))
}

func inDeletedFolder(w *world) *proc.Process {
	return w.orphan("vite", leading, withStdio(null, deadPipe), withEnv("CODEX_THREAD_ID", "t1"), func(p *proc.Process) { p.CwdDeleted = true })
}

func TestLookAlikesOfProvenLeaks(t *testing.T) {
	for _, scene := range lookAlikes {
		t.Run(scene.name, func(t *testing.T) {
			w := newWorld()
			p := scene.build(w)
			expect(t, w.settle(), p, scene.want)
		})
	}
}

func TestATaskThatWritesAFileOfItsOwnIsNotIdle(t *testing.T) {
	w := newWorld()
	lastWrite := epoch.Add(w.awake + 10*time.Minute)
	download := w.start(deadTask(w), "curl -O x", holding(proc.Descriptor{Kind: proc.Regular, Writes: true, Path: "/x", Modified: lastWrite}))
	expect(t, w.settle(), download, "offered suspected")
	expect(t, w.sweep(w.policy.Quarantine), download, "reaped abandoned")
}

func TestALoopIsNotNamedAfterItsCurrentStep(t *testing.T) {
	const loop = "until check; do sleep 5; done"
	w := newWorld()
	step := w.start(w.orphan("sh|-c|"+loop, commandOf(deadAgent)), "sleep 5")
	if f := findingWith(w.settle().Findings, step); f == nil || f.Name != loop {
		t.Errorf("finding: %+v", f)
	}
}
