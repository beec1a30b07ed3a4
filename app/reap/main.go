// Reap is Agent Reaper's command line.
package main

import (
	"os"

	"agentreaper/app/cli"
)

func main() { os.Exit(cli.Run(os.Args)) }
