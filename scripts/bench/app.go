package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"time"

	"agentreaper/app/control"
	"agentreaper/engine/settings"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

// canShowApp reports whether the app can be run on a desktop of its own. If not, it says what is left out.
func (b *bench) canShowApp(what string) bool {
	if runtime.GOOS != "linux" {
		b.leaveOut(what, "the app is only measured on Linux, where it can have a desktop of its own")
		return false
	}
	return b.has(desktop.BusProgram, what)
}

// has reports whether a program is installed. If not, it says what is left out.
func (b *bench) has(program, what string) bool {
	_, err := exec.LookPath(program)
	if err != nil {
		b.leaveOut(what, program+" is not installed")
	}
	return err == nil
}

// launch starts the app, with a panel, and waits until its menu is drawn.
func (b *bench) launch(w *stage.World) *desktop.Desktop {
	d := b.startDesktop(w)
	d.Launch()
	d.AwaitItem("Quit")
	return d
}

func (b *bench) startDesktop(w *stage.World) *desktop.Desktop {
	d := desktop.In(b, w)
	d.StartBus()
	d.StartPanel()
	return d
}

// window is how long the app is watched. A whole number of intervals holds the same number of sweeps, wherever it begins.
func (b *bench) window() time.Duration {
	interval := settings.Defaults().Interval
	return max(b.idle.Round(interval), interval)
}

// idleApp watches the app with default settings while nothing changes. Then its agent is killed.
func (b *bench) idleApp() {
	if !b.canShowApp("the idle app, and the time to reclaim") {
		return
	}
	w := stage.NewWithAccount(b)
	defer w.Close()
	server := stage.MCPServer()
	claude := stage.Claude(server)
	w.Start(stage.Terminal(claude), stage.Terminal(stage.Codex()))
	b.fill(w, b.size-2) // the bus and the app are to come
	d := b.launch(w)

	interval, window := settings.Defaults().Interval, b.window()
	b.heading("The idle app for %v: default settings, %d processes and two live agents, of which one keeps no record", window, b.countProcesses())
	d.AwaitSweeps(1)
	time.Sleep(time.Second)
	redraws, files, before := d.Redraws.Load(), b.lastWrites(w), b.footprintOf(d.App.PID)
	time.Sleep(window)
	after := b.footprintOf(d.App.PID)
	redraws = d.Redraws.Load() - redraws
	if last := d.Send(control.Ask).LastSweep; time.Since(last) > 2*interval {
		b.Fatalf("bench: the app was idle because it had not swept since %v", last)
	}

	share := 100 * ratio(after.cpu-before.cpu, window)
	b.judge("CPU", fmt.Sprintf("%7.3f%% of a core", share), "at most 0.05%", share <= 0.05)
	// The kernel does not count a write to a page that is dirty already, or to a tmpfs.
	written, touched := after.written-before.written, !maps.Equal(files, b.lastWrites(w))
	writes := fmt.Sprintf("%7d bytes", written)
	if touched {
		writes += ", a file changed"
	}
	b.judge("disk writes", writes, "none", written == 0 && !touched)
	b.judge("redraws", fmt.Sprintf("%7d", redraws), "none", redraws == 0)
	b.judgeMemory(after)

	b.heading("Time to reclaim a killed agent's MCP server")
	began := time.Now()
	w.Kill(claude)
	b.within("by the app, default settings", b.awaitGone(server).Sub(began), 35*time.Second)
}

func (b *bench) judgeMemory(used footprint) {
	b.judge("private memory", used.private.String(), "at most 8 MB", used.private <= 8)
	b.judge("resident memory", used.resident.String(), "at most 20 MB", used.resident <= 20)
}

// lastWrites gives the time at which each of the product's files was last changed.
func (b *bench) lastWrites(w *stage.World) map[string]int64 {
	entries, err := os.ReadDir(w.Paths().Data)
	b.must(err)
	times := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			times[entry.Name()] = info.ModTime().UnixNano()
		}
	}
	return times
}
