package login

import (
	"strings"

	"agentreaper/engine/config"
)

// DesktopFile is the name of the desktop entry, in the applications menu and in the autostart folder.
const DesktopFile = "agent-reaper.desktop"

// DesktopEntry is the text of the desktop entry that starts executable. A desktop may not have the shell's variables,
// and the app must use the same folders as `reap`.
func DesktopEntry(executable string, paths config.Paths) string {
	// An argument is escaped twice: once inside its quotes, and once as a value of the file.
	escaper := strings.NewReplacer("\n", `\n`, `\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`)
	var words []string
	for _, word := range append(paths.Variables(), executable) {
		words = append(words, `"`+escaper.Replace(word)+`"`)
	}
	command := strings.Join(words, " ")
	if len(words) > 1 || strings.Contains(executable, "%") { // GLib looks for the program before it reads %% as %
		command = "/usr/bin/env " + command
	}
	return `[Desktop Entry]
Type=Application
Name=Agent Reaper
Comment=Stop what AI coding agents leave running
Exec=` + command + `
Icon=agent-reaper
Terminal=false
StartupNotify=false
Categories=System;Monitor;
` + mark + "=true\n"
}

// switchedOff reports whether a desktop's own settings have disabled an autostart entry, which they do by editing it.
func switchedOff(entry string) bool {
	for line := range strings.Lines(entry) {
		switch strings.Join(strings.Fields(line), "") {
		case "Hidden=true", "X-GNOME-Autostart-enabled=false", "X-MATE-Autostart-enabled=false":
			return true
		}
	}
	return false
}
