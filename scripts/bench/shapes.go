package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/app/control"
	"agentreaper/engine/store"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

// shapes times the loads that have been slow, one at a time.
func (b *bench) shapes() {
	if !b.canStage(b.size + b.findings) {
		return
	}
	b.previewWithRules()
	if b.canShowApp("the app under each load") {
		b.appWithAgents()
		b.appAtRest()
		b.writesWithFinished()
	}
}

func (b *bench) previewWithRules() {
	w := b.workstation(b.size-dayTabs, 1)
	defer w.Close()
	w.Start(browser(dayTabs))
	b.heading("reap preview at %d processes, %d of them with command lines of 1 KB", b.countProcesses(), dayTabs)
	with := func(rules int) trial {
		preview := b.running(w.World, "reap", "preview")
		return func() time.Duration {
			w.Settings(nothingDue + menuRules(rules))
			preview() // the first command after a change of the settings stores them
			return preview()
		}
	}
	times := b.medians(with(0), with(20), with(200))
	for i, name := range []string{"20 rules", "200 rules"} {
		slowed := ratio(times[i+1], times[0])
		b.judge(name, fmt.Sprintf("%s  %5.2f × with none", span(times[i+1]), slowed), "at most 1.30 ×", slowed <= 1.3)
	}
}

func (b *bench) appWithAgents() {
	w := stage.NewWithAccount(b)
	defer w.Close()
	b.heading("The app among %d other processes, with working agents", b.fill(w, b.size))
	d, started := b.launch(w), 0
	for _, row := range []struct {
		agents, rules int
		limit         float64
	}{{3, 0, 0.08}, {3, 20, 0.15}, {10, 0, 0.15}, {30, 0, 0.25}} {
		d.Quit()
		for ; started < row.agents; started++ {
			w.Start(stage.Terminal(workingAgent(started)))
		}
		w.Settings(menuRules(row.rules))
		d.Launch()
		name := fmt.Sprint(row.agents, " agents")
		if row.rules > 0 {
			name += fmt.Sprint(" and ", row.rules, " rules")
		}
		used := b.judgeApp(name, d, row.limit)
		if row.agents == 30 {
			b.judgeMemory(used)
		}
	}
}

func (b *bench) appAtRest() {
	w := b.workstation(b.size-dayTabs, 1)
	defer w.Close()
	w.Start(browser(dayTabs))
	b.heading("The app at %d processes, with no agent at work", b.countProcesses())
	w.Settings(nothingDue + menuRules(200))
	d := b.launch(w.World)
	b.judgeApp("200 rules", d, 0.1)
	d.Quit()

	w.Settings(nothingDue)
	if release, err := holdSockets(18_000); err != nil {
		b.leaveOut("the app among 18,000 sockets", err.Error())
	} else {
		d.Launch()
		b.judgeApp("18,000 unrelated sockets", d, 0.15)
		d.Quit()
		release()
	}

	leak(w.World, servers(b.findings-1)...)
	d.Launch()
	b.judgeApp(fmt.Sprint(b.findings, " findings"), d, 0.15)
}

func holdSockets(count int) (release func(), _ error) {
	var held []int
	release = func() {
		for _, fd := range held {
			_ = unix.Close(fd) // nothing was sent
		}
	}
	for len(held) < count {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			release()
			return nil, err
		}
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
		held = append(held, pair[:]...)
	}
	return release, nil
}

// writesWithFinished gives each change of state a sweep of its own, so that each is stored.
func (b *bench) writesWithFinished() {
	const finished, changes = 500, 4
	w := stage.NewWithAccount(b)
	defer w.Close()
	w.Settings(`interval = "1s"`)
	claude := stage.ClaudeSession(stage.NewSession(), "busy")
	w.Start(stage.Terminal(claude))
	d := b.launch(w)
	record, flip := w.Path(fmt.Sprintf("{home}/.claude/sessions/%d.json", claude.PID)), strings.NewReplacer(`"busy"`, `"idle"`, `"idle"`, `"busy"`)
	// The least leaves out the change during which the database empties its log.
	perChange := func() (least int) {
		d.AwaitSweeps(1)
		for i := range changes {
			before := b.procField(d.App.PID, "io", "wchar")
			text, err := os.ReadFile(record)
			b.must(err)
			w.WriteFile(record, flip.Replace(string(text)))
			d.AwaitSweeps(2)
			if written := b.procField(d.App.PID, "io", "wchar") - before; i == 0 || written < least {
				least = written
			}
		}
		return least
	}
	withNone := perChange()
	db := store.At(w.Paths().Data)
	b.must(addFinished(db, w.Project, finished))
	b.must(db.Close())
	withMany := perChange()
	b.heading("Written for one change of an agent's state")
	b.show("with no finished agents", fmt.Sprintf("%7d bytes", withNone))
	b.judge(fmt.Sprint("with ", finished), fmt.Sprintf("%7d bytes", withMany), "as with none", float64(withMany) <= noise*float64(withNone))
}

// judgeApp watches an app that has just been launched, and returns what it holds at the end. limit is in percent of a core.
func (b *bench) judgeApp(what string, d *desktop.Desktop, limit float64) footprint {
	// The app reads a process again until it is five seconds old. Opening the menu brings the sweep that does so forward.
	time.Sleep(5 * time.Second)
	swept := d.Send(control.Ask).LastSweep
	d.Event(desktop.Item{}, "opened")
	b.await("a sweep", func() bool { return d.Send(control.Ask).LastSweep.After(swept) })
	time.Sleep(time.Second)
	before := b.footprintOf(d.App.PID)
	time.Sleep(b.window())
	after := b.footprintOf(d.App.PID)
	share := 100 * ratio(after.cpu-before.cpu, b.window())
	b.judge(what, fmt.Sprintf("%7.3f%% of a core", share), fmt.Sprintf("at most %g%%", limit), share <= limit)
	return after
}
