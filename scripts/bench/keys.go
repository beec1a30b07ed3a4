package main

import (
	"bytes"
	"io"
	"sync"
	"time"

	"github.com/creack/pty"
)

// terminal collects what a program draws.
type terminal struct {
	mu    sync.Mutex
	drawn []byte
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawn = append(t.drawn, output...)
	return len(output), nil
}

// hasDrawn reports whether a word has been drawn.
func (t *terminal) hasDrawn(word string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Contains(t.drawn, []byte(word))
}

func (t *terminal) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawn = nil
}

// keys times Tab in the TUI, until the other tab's heading reaches the terminal.
func (b *bench) keys() {
	w := b.workstation(b.size, leaksAmong(b.size))
	defer w.Close()
	press, quit := b.openTUI(w)
	defer quit()
	b.heading("A key in the TUI (Tab), at %d processes", b.countProcesses())
	b.within("idle", b.medians(press)[0], instant)
	sweeps := w.Command("sh", "-c", "while reap run; do sleep 0.2; done")
	w.Background(sweeps)
	go func() { _ = sweeps.Wait() }()
	b.duringSweep(w, func() { b.within("during a sweep's grace period", b.medians(press)[0], instant) })
}

func (b *bench) openTUI(w *scene) (press trial, quit func()) {
	cmd := w.Command("reap", "agents", "top")
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	b.must(err)
	w.Background(cmd)
	var screen terminal
	go func() {
		_, _ = io.Copy(&screen, master) // it ends with an error, when the program does
		_ = cmd.Wait()
	}()

	headings, tab := [2]string{"STATE", "VERDICT"}, 0
	awaitTab := func() time.Time {
		return b.await("the TUI to draw "+headings[tab], func() bool { return screen.hasDrawn(headings[tab]) })
	}
	press = func() time.Duration {
		time.Sleep(breather)
		screen.forget()
		began := time.Now()
		_, err := master.WriteString([2]string{"\t", "\x1b[Z"}[tab]) // Tab, and Shift-Tab to come back
		b.must(err)
		tab = 1 - tab
		return awaitTab().Sub(began)
	}
	awaitTab()
	return press, func() { _ = master.Close() } // which hangs up on it
}
