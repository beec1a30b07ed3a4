// Reap is Agent Reaper's command line.
package main

import (
	"os"

	"agentreaper/app/cli"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
)

func main() {
	selfcheck.Child()
	stop.Thawer()
	os.Exit(cli.Run(os.Args))
}
