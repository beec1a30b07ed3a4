package verdict

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// A sign is done to a process before each sweep, as a kernel would show it.
type sign func(*world, *proc.Process)

func wrote(p *proc.Process, bytes uint64) {
	p.Counters.Written, p.Counters.WriteCalls = p.Counters.Written+bytes, p.Counters.WriteCalls+1
}

// change edits a descriptor that the process may share with its parent, and opens it first if need be.
func change(p *proc.Process, file proc.Descriptor, edit func(*proc.Descriptor)) {
	for i := range p.Files {
		if own := &p.Files[i]; own.FD > 2 && own.Path == file.Path && own.Remote == file.Remote && own.Link == file.Link {
			edit(own)
			return
		}
	}
	holding(file)(p)
}

var signs = map[string]sign{
	"timers":    func(_ *world, p *proc.Process) { p.CPU += 100 * time.Millisecond; wrote(p, 8) },
	"light CPU": func(_ *world, p *proc.Process) { p.CPU += 450 * time.Millisecond },
	"spinning":  func(_ *world, p *proc.Process) { p.CPU += 15 * time.Second },
	"a log": func(_ *world, p *proc.Process) {
		change(p, logFile, func(f *proc.Descriptor) { f.Size += 100; wrote(p, 100) })
	},
	"a runaway log": func(_ *world, p *proc.Process) {
		change(p, logFile, func(f *proc.Descriptor) { f.Size += 2 * runawayLog; wrote(p, 2*runawayLog) })
	},
	"a download": func(_ *world, p *proc.Process) {
		change(p, proc.Descriptor{Kind: proc.Regular, Writes: true, Path: "/model.bin", Inode: 4}, func(f *proc.Descriptor) { f.Size += 100 })
	},
	"files on a disk": func(_ *world, p *proc.Process) { p.Counters.Stored += 4096 },
	"files in memory": func(_ *world, p *proc.Process) { wrote(p, 500) },
	"traffic":         func(_ *world, p *proc.Process) { change(p, outgoing, func(f *proc.Descriptor) { f.Moved += 100 }) },
	"traffic on a Mac": func(_ *world, p *proc.Process) {
		change(p, outgoing, func(f *proc.Descriptor) { f.Counted = false; p.Counters.SystemCalls++ })
	},
	"brief children": func(_ *world, p *proc.Process) { p.Counters.Collected++ },
}

// live gives a sign every 15 s for so many minutes, and returns the last ruling. It ends early if a sweep would stop p.
func (w *world) live(minutes int, p *proc.Process, give sign) (ruling Ruling) {
	for range 4 * minutes {
		give(w, p)
		if ruling = w.sweep(15 * time.Second); findingWith(ruling.Stop, p) != nil {
			break
		}
	}
	return ruling
}

func nothing(*world, *proc.Process) {}

func TestEachRowExcusesOnlyItsOwnNoise(t *testing.T) {
	const cpu, logs, traffic = "timers, light CPU, spinning, ", "a log, a runaway log, ", "traffic, traffic on a Mac, "
	for name, test := range map[string]struct {
		build   func(*world) *proc.Process
		excused string
	}{
		"a server with both signs":    {leakedServer, cpu + logs + traffic},
		"a server that was only seen": {func(w *world) *proc.Process { return seenAsServer(w, "codex", "tickets") }, cpu},
		"a server by name alone":      {func(w *world) *proc.Process { return w.orphan("fit-mcp", severed) }, "timers, "},
		"a server's helper":           {func(w *world) *proc.Process { return w.start(leakedServer(w), "esbuild --service") }, "timers, files in memory, "},
		"a pool worker":               {func(w *world) *proc.Process { return w.orphan("node /node_modules/tinypool/process.js", severed) }, cpu},
		"Python's": {func(w *world) *proc.Process {
			return w.orphan("python|-c|from multiprocessing.spawn import x", severed)
		}, "timers, "},
		"an agent": {func(w *world) *proc.Process { return w.orphan("codex", installed, hungUp) }, cpu + logs},
		"an idle agent": {func(w *world) *proc.Process {
			return w.orphan("claude", hungUp, func(p *proc.Process) { p.Record = &agents.Record{Runs: []string{"r"}, Status: agents.Idle} })
		}, cpu + logs + traffic},
		"a dev server":             {deadDevServer, "timers, light CPU, "},
		"what a killed guard left": {func(w *world) *proc.Process { return w.orphan("job", withEnv(proc.GuardVariable, killedGuard(w))) }, "timers, "},
	} {
		for what, give := range signs {
			w := newWorld()
			p := test.build(w)
			got := outcome(w.live(17, p, give), p)
			switch excused := strings.Contains(", "+test.excused, ", "+what+", "); {
			case excused != strings.HasPrefix(got, "reaped"):
				t.Errorf("%s with %s: %s", name, what, got)
			// A dev server with a connection has no proof, so that its traffic is work.
			case !excused && got != "offered suspected" && (name != "a dev server" || got != "working"):
				t.Errorf("%s with %s: %s, and not offered", name, what, got)
			}
		}
	}
}

func TestOnlyStrongSignsMakeAJobWorkingAndAnySignMakesItsOfferSingle(t *testing.T) {
	for what, give := range signs {
		w := newWorld()
		w.policy.Automation = ReapAll
		job := w.orphan("job", commandOf(deadAgent))
		want := "offered suspected"
		switch what {
		case "timers":
			want = "reaped suspected"
		case "a log", "a download", "files on a disk", "traffic":
			want = "working"
		}
		if got := outcome(w.live(17, job, give), job); got != want {
			t.Errorf("%s: got %s, want %s", what, got, want)
		}
		if approved := w.judge(Intent{Purpose: ApproveAll}).Stop; len(approved) > 0 != (what == "timers") {
			t.Errorf("%s: approving all stopped %d", what, len(approved))
		}
	}
}

func TestWorkingLastsAQuarantineWhichCountsAsTheWait(t *testing.T) {
	w := newWorld()
	job := w.orphan("job", commandOf(deadAgent))
	w.live(1, job, signs["a log"])
	expect(t, w.live(14, job, nothing), job, "working")
	expect(t, w.live(1, job, nothing), job, "offered suspected")
}

func TestAFilesDateDoesNotStartThatTime(t *testing.T) {
	w := newWorld()
	lastWords := logFile
	lastWords.Size, lastWords.Modified = 10, epoch.Add(w.awake)
	job := w.orphan("job", commandOf(deadAgent), withStdio(null, lastWords))
	expect(t, w.sweep(time.Second), job, "working")
	expect(t, w.sweep(time.Second), job, "quarantined")
}

func TestADevServerThatIsOftenActiveIsOfferedAndReapedOnceItRests(t *testing.T) {
	w := newWorld()
	server := deadDevServer(w)
	var ruling Ruling
	for range 3 {
		w.live(1, server, signs["brief children"])
		ruling = w.live(5, server, nothing)
	}
	expect(t, ruling, server, "offered suspected")
	expect(t, w.live(11, server, nothing), server, "reaped abandoned")
}

func TestWhatCannotBeSeenIsOnlyOffered(t *testing.T) {
	for name, blind := range map[string]func(*world, *proc.Process){
		"unreadable counters": func(w *world, p *proc.Process) { w.unreadable[p.PID] = proc.Work },
		"a failed probe":      func(w *world, _ *proc.Process) { w.blind = proc.FileWrites },
		"a Unix connection": func(_ *world, p *proc.Process) {
			holding(proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, PeerPath: "/tmp/.s.PGSQL.5432"})(p)
		},
	} {
		w := newWorld()
		server := w.orphan("mcp-server-git", severed)
		blind(w, server)
		if got := outcome(w.live(16, server, nothing), server); got != "offered suspected" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestNoSettingOrRuleReapsACaution(t *testing.T) {
	for command, holds := range map[string]proc.Descriptor{
		"redis-server": null, "ssh -N -L 1:a:1 host": null, "podman compose up": null, "chrome --headless --remote-debugging-port=9222": null,
		"statsd": {Kind: proc.Datagram, Link: proc.Listening, Local: port}, "api": {Kind: proc.Unix, Link: proc.Listening, Path: "/tmp/api.sock"},
	} {
		for _, rules := range [][]Rule{nil, {{Tier: AlwaysKill, Pattern: regexp.MustCompile(".")}}} {
			w := newWorld()
			w.policy.Automation, w.policy.Rules = ReapAll, rules
			p := w.orphan(command, commandOf(deadAgent), holding(holds))
			ruling := w.settle()
			if f := findingWith(ruling.Findings, p); f.Verdict != KillReady || f.Automatic || f.InReapAll || f.Caution == "" {
				t.Errorf("%s with %d rules: %+v", command, len(rules), f)
			}
		}
	}
}

func TestARuleExcusesAllButWorkAndDoesNotRestartTheWait(t *testing.T) {
	w := newWorld()
	loop, build := w.orphan("job loop", commandOf(deadAgent)), w.orphan("job build", commandOf(deadAgent))
	w.burning = loop
	w.live(16, build, signs["a log"])
	w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: regexp.MustCompile("job")}}
	ruling := w.sweep(time.Second)
	expect(t, ruling, loop, "reaped rule")
	expect(t, ruling, build, "working")
}

func TestAReasonGivesWhatAPersonNeedsToDecide(t *testing.T) {
	w := newWorld()
	w.burning = w.orphan("train", commandOf(deadAgent))
	migration, served := w.orphan("psql", commandOf(deadAgent), holding(outgoing)), w.orphan("vite", commandOf(deadAgent), holding(listener), holding(accepted))
	w.clientPID = w.orphan("firefox").PID
	job := w.start(leakedServer(w), "ffmpeg")
	ruling := w.settle()
	for p, want := range map[*proc.Process]string{
		w.burning: "busy, with no output", migration: "connected to 127.0.0.1:5432", served: "firefox", job: "it also runs ffmpeg",
	} {
		if reason := findingWith(ruling.Findings, p).Reason; !strings.Contains(reason, want) {
			t.Errorf("%q does not say %q", reason, want)
		}
	}
}
