package main

import (
	"agentreaper/app/desktop"
	"agentreaper/app/view"
)

// terminal is the preview on Linux: `reap`, in a terminal window.
type terminal struct{ reap string }

func (t terminal) Show() error {
	return desktop.InTerminal("sh", "-c", `"$0" agents top --findings || { printf '\nPress Enter to close. '; read -r _; }`, t.reap)
}

// Update does nothing, as `reap` looks for itself.
func (terminal) Update(view.State) {}

// edit prefers the desktop's editor. Many desktops know none for TOML.
func (t terminal) edit(path string) error {
	if desktop.HasDisplay() && desktop.Launch("xdg-open", path) == nil {
		return nil
	}
	return desktop.InTerminal("sh", "-c", `"$0" config || { printf '\nPress Enter to close. '; read -r _; }`, t.reap)
}
