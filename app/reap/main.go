// Reap is Agent Reaper's command line.
package main

import (
	"os"
	"runtime/debug"

	"agentreaper/app/cli"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
)

func main() {
	selfcheck.Child()
	stop.Thawer()
	// Most commands are over in milliseconds, and never need a collection: this defers the first to 16 MB.
	debug.SetGCPercent(400)
	os.Exit(cli.Run(os.Args))
}
