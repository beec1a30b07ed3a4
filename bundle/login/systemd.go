package login

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/engine/config"
)

// Unit is the name of the systemd user unit.
const Unit = "agent-reaper.service"

// unitVariable tells the app that the unit started it, and will start it again after a crash.
const unitVariable = "AGENT_REAPER_UNIT"

func unit(executable string, paths config.Paths) string {
	command := unitWord(executable)
	if strings.ContainsAny(executable, `"'\$`) { // systemd takes these in an argument, but not in a program's path
		command = `/bin/sh -c 'exec "$$0"' ` + strings.ReplaceAll(command, "$", "$$")
	}
	// The manager does not see the shell's variables, and the app must use the same folders as `reap`.
	return `[Unit]
Description=Agent Reaper, which stops what AI coding agents leave running
` + mark + `=true
` + fmt.Sprintf("StartLimitIntervalSec=%.0f\nStartLimitBurst=%d", restartWindow.Seconds(), 1+maxRestarts) + `

[Service]
ExecStart=` + command + `
Environment=` + unitWord("XDG_CONFIG_HOME="+filepath.Dir(paths.Settings)) + `
Environment=` + unitWord("XDG_DATA_HOME="+filepath.Dir(paths.Data)) + `
Environment=` + unitVariable + `=1
Restart=on-failure
RestartSec=10
# An editor or terminal opened from the menu outlives the app.
KillMode=process

[Install]
WantedBy=default.target
`
}

func unitWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(text) + `"`
}

// WantsLink is the link that enables the unit, the same one that `systemctl --user enable` makes.
func (e Entry) WantsLink() string {
	return filepath.Join(filepath.Dir(e.File()), "default.target.wants", Unit)
}

// wantedBy returns the links that enable the unit, under any target.
func (e Entry) wantedBy() []string {
	folder := filepath.Dir(e.File())
	targets, _ := os.ReadDir(folder) // no folder, no links
	var links []string
	for _, target := range targets {
		link := filepath.Join(folder, target.Name(), Unit)
		if _, err := os.Lstat(link); err == nil && strings.HasSuffix(target.Name(), ".wants") {
			links = append(links, link)
		}
	}
	return links
}

func (e Entry) unwant() (err error) {
	for _, link := range e.wantedBy() {
		err = errors.Join(err, os.Remove(link))
	}
	return err
}
