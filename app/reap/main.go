// Reap is Agent Reaper's command line.
package main

import (
	"os"

	"agentreaper/app/cli"
	"agentreaper/engine/selfcheck"
)

func main() {
	selfcheck.Child()
	os.Exit(cli.Run(os.Args))
}
