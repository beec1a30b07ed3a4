package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// standIn puts a script of a name first on the app's PATH, and returns a wait for it to have noted some text.
func (d *rig) standIn(name, script string) (await func(text string)) {
	log := d.Path("{home}/" + name + ".log")
	d.Must(os.Chmod(d.WriteFile("{home}/bin/"+name, "#!/bin/sh\nexec >>"+log+"\n"+script+"\n"), 0o700))
	return func(text string) {
		d.Until(name+" to get "+text, func() bool {
			noted, _ := os.ReadFile(log)
			return strings.Contains(string(noted), text)
		})
	}
}

func TestAPortCanBeOpenedCopiedStoppedAndStartedAgain(t *testing.T) {
	d := fullDesktop(t, "")
	opened, copied, ran := d.standIn("xdg-open", `echo "$@"`), d.standIn("xclip", "cat"), d.standIn("xterm", `shift; "$@"`)
	for i, variable := range d.Env {
		d.Env[i] = strings.Replace(variable, "PATH=", d.Path("PATH={home}/bin:"), 1)
	}
	d.Env = append(d.Env, "DISPLAY=:none", "TERMINAL=xterm")
	d.Program("reap")
	dev, server := stage.ToolShell("echo $((6 * 7))", stage.DevServer()), stage.MCPServer()
	claude := stage.Claude(server, dev, stage.Detached(stage.Program("indexer")))
	d.Start(stage.Terminal(claude))
	d.Launch()
	port := fmt.Sprint(":", dev.Leaf().Port)

	d.AwaitItem("Agents", "○ idle", "indexer", "Stop…")
	d.Click("Ports (1)", port+" · vite", "Open in Browser")
	opened("http://localhost" + port + "/")
	d.Click("Agents", "○ idle", "vite · "+port, "Copy Command")
	copied("echo $((6 * 7))")
	d.AwaitItem("Ports", port, "Stop…", "Claude Code (PID")
	d.Click("Ports", port, "Stop…", "Stop vite")
	d.awaitGone(dev)
	d.wantAlive(claude, server.Leaf())
	d.AwaitItem("Ports", "Nothing of yours listens")
	d.Click("Recently Reaped", "vite · shop · "+port, "Start Again")
	ran("\n42\n")
}
