package verdict

import (
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

func endsOfA(kind proc.FileKind) (writer, reader proc.Descriptor) {
	return proc.Descriptor{Kind: kind, Link: proc.Connected, Handle: 11, Peer: 10}, proc.Descriptor{Kind: kind, Link: proc.Connected, Handle: 10, Peer: 11}
}

func TestDetachedMembersOfAPipelineAreOneTree(t *testing.T) {
	for name, leftItsGroup := range map[string]bool{"vite | tee": false, "setsid vite | tee": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			writer, reader := endsOfA(proc.Pipe)
			shell := w.orphan("sh")
			w.end(shell)
			server := w.orphan("vite", withStdio(null, writer), commandOf(deadAgent))
			if !leftItsGroup {
				server.Group = shell.Group
			}
			tee := w.orphan("tee out.log", withStdio(reader, logFile), func(p *proc.Process) { p.Group, p.EnvHidden = shell.Group, true })
			ruling := w.settle()
			expect(t, ruling, tee, "offered suspected")
			if len(ruling.Findings) != 1 || ruling.Findings[0].Name != "vite" {
				t.Errorf("findings: %+v", ruling.Findings)
			}
		})
	}
}

func TestATreeThatCollectsADetachedJobsOutputWaitsForTheJob(t *testing.T) {
	for name, start := range map[string]func(*world) *proc.Process{
		"a server":     leakedServer,
		"a dev server": func(w *world) *proc.Process { return w.start(deadTask(w), "vite") },
	} {
		for _, kind := range []proc.FileKind{proc.Pipe, proc.Unix} {
			t.Run(name, func(t *testing.T) {
				w := newWorld()
				w.policy.Automation = ReapAll
				writer, reader := endsOfA(kind)
				collector := start(w)
				holding(reader)(collector)
				job := w.orphan("python train.py", withStdio(null, writer))
				ruling := w.settle()
				expect(t, ruling, collector, "offered suspected")
				if f := findingWith(ruling.Findings, collector); f.InReapAll || !strings.Contains(f.Reason, "train.py") {
					t.Errorf("in Reap Now for all: %t. %s", f.InReapAll, f.Reason)
				}
				if w.asked[job.PID]&proc.Descriptors != 0 {
					t.Error("all of the job's descriptors were read, where its stdio would do")
				}
				w.end(job)
				if got := outcome(w.settle(), collector); !strings.HasPrefix(got, "reaped") {
					t.Errorf("after the job has ended: %s", got)
				}
			})
		}
	}
}

func TestAJobThatWritesThroughItsOwnFilterKeepsTheCollector(t *testing.T) {
	writer, reader := endsOfA(proc.Pipe)
	toFilter := proc.Descriptor{Kind: proc.Pipe, Link: proc.Connected, Handle: 21, Peer: 20, Writes: true}
	fromJob := proc.Descriptor{Kind: proc.Pipe, Link: proc.Connected, Handle: 20, Peer: 21}
	w := newWorld()
	collector := leakedServer(w)
	holding(reader)(collector)
	w.start(w.orphan("python train.py", withStdio(null, toFilter)), "tee train.log", withStdio(fromJob, writer))
	expect(t, w.settle(), collector, "offered suspected")
}

func TestAJobThatAServersLivingShellLeftKeepsItOutOfReapNowForAll(t *testing.T) {
	writer, reader := endsOfA(proc.Unix)
	w := newWorld()
	collector := leakedServer(w)
	holding(reader)(collector)
	w.start(collector, "bash", withStdio(null, writer))
	job := w.orphan("python train.py", withStdio(null, writer))
	if f := findingWith(w.settle().Findings, collector); f.InReapAll || !strings.Contains(f.Reason, "train.py") {
		t.Errorf("in Reap Now for all: %t. %s", f.InReapAll, f.Reason)
	}
	w.end(job)
	if f := findingWith(w.settle().Findings, collector); !f.InReapAll {
		t.Errorf("after the job has ended: %s", f.Reason)
	}
}

func TestAPipeToNoJobOfItsOwnDoesNotKeepAServer(t *testing.T) {
	writer, reader := endsOfA(proc.Pipe)
	w := newWorld()
	w.orphan("python older.py", withStdio(null, writer), commandOf(deadAgent))
	heir := leakedServer(w)
	holding(reader)(heir)
	expect(t, w.settle(), heir, "reaped severed")

	w = newWorld()
	driver := leakedServer(w)
	holding(reader)(driver)
	w.orphan("chrome_crashpad_handler", withStdio(null, writer))
	expect(t, w.settle(), driver, "reaped severed")
}

func TestWhatMayBeLeftOnPurposeIsOfferedByItself(t *testing.T) {
	fifo := proc.Descriptor{Kind: proc.Pipe, Path: project + "/events"}
	for said, start := range map[string]func(*world) *proc.Process{
		"the named pipe events": func(w *world) *proc.Process { return w.orphan("cat events", commandOf(deadAgent), holding(fifo)) },
		"suspended": func(w *world) *proc.Process {
			return w.orphan("python train.py", commandOf(deadAgent), func(p *proc.Process) { p.Stopped = true })
		},
		"by itself": func(w *world) *proc.Process { return w.orphan("chromium --headless https://example.com/") },
	} {
		w := newWorld()
		job := start(w)
		w.sweep(time.Second)
		if f := findingWith(w.settle().Findings, job); f.Verdict != KillReady || f.InReapAll || !strings.Contains(f.Reason, said) {
			t.Errorf("%s: %s, in Reap Now for all: %t. %s", said, f.Verdict, f.InReapAll, f.Reason)
		}
	}
}
