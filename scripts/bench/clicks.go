package main

import (
	"strings"
	"time"

	"agentreaper/app/view"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

const (
	// instant is how soon a click or a key must show.
	instant = 100 * time.Millisecond
	// breather lets a program finish with one input before the next.
	breather = 150 * time.Millisecond
)

// clicks times a click that changes a setting, until the panel can read its effect.
func (b *bench) clicks() {
	if !b.canShowApp("clicks in the tray") {
		return
	}
	w := b.workstation(b.size, leaksAmong(b.size))
	defer w.Close()
	b.heading("A click in the tray (Icon Only), at %d processes", b.countProcesses())
	click := b.timeClicks(b.launch(w.World))
	b.duringSweep(w, func() { b.within("during a sweep's grace period", b.medians(click)[0], instant) })
}

// timeClicks returns a plain click, for further trials.
func (b *bench) timeClicks(d *desktop.Desktop) trial {
	click := func(first func()) trial {
		return func() time.Duration {
			time.Sleep(breather)
			item, wasPlain := d.AwaitItem("Settings", "Icon Only"), d.Title() == view.AppName
			first()
			began := time.Now()
			d.Event(item, "clicked")
			return b.await("the title to change", func() bool { return (d.Title() == view.AppName) != wasPlain }).Sub(began)
		}
	}
	times := b.medians(click(func() {}), click(func() { d.Event(desktop.Item{}, "opened") }))
	b.within("idle", times[0], instant)
	b.within("during a scan", times[1], instant)
	return click(func() {})
}

// duringSweep measures while a sweep waits for a tree that ignores TERM, and so holds the sweep lock. Only that tree
// comes due. Something must be sweeping.
func (b *bench) duringSweep(w *scene, measure func()) {
	w.Settings(nothingDue + "interval = \"1s\"\nquarantine = \"1s\"\nterm_grace = \"1m\"\n[[rule]]\ntier = \"orphan-only\"\npattern = \"deaf-job\"\n")
	deaf := stage.Daemon("deaf-job").With(deafToTerm)
	w.Start(deaf)
	w.Until("a sweep to begin its stop", func() bool { return strings.Contains(w.Reap("logs"), "deaf-job") })
	measure()
	if !deaf.Alive() {
		b.Fatalf("bench: the sweep ended before the measurement did")
	}
	w.Kill(deaf)
}
