//go:build !darwin || cgo

// Agent-reaper is Agent Reaper's menu-bar app. With nothing to show its icon, it runs on without one.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"agentreaper/app/crash"
	"agentreaper/app/live"
	"agentreaper/bundle/login"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
	"agentreaper/engine/version"
)

const usage = `Usage: agent-reaper [--version]

Agent Reaper's menu-bar app stops what AI coding agents leave running. Starting it again opens its preview.
The commands are in reap: see reap --help.
`

func main() {
	selfcheck.Child()
	stop.Thawer()
	os.Exit(start(os.Args[1:]))
}

func start(args []string) (exitCode int) {
	switch {
	case len(args) == 0:
	case len(args) == 1 && strings.HasPrefix(args[0], "-psn_"): // macOS may add this at a downloaded app's first launch
	case len(args) == 1 && args[0] == "--version":
		fmt.Println("agent-reaper", version.String())
		return 0
	case len(args) == 1 && (args[0] == "--help" || args[0] == "-h"):
		fmt.Print(usage)
		return 0
	case len(args) == 1 && args[0] == login.CrashedFlag:
		if err := afterCrash(); err != nil {
			log.Print(err)
			return 1
		}
		return 0
	default:
		fmt.Fprintf(os.Stderr, "agent-reaper: unknown argument %q\n\n%s", args[0], usage)
		return 2
	}
	app, err := live.New()
	if err != nil {
		fmt.Fprintln(os.Stderr, "agent-reaper:", err)
		if errors.Is(err, live.ErrRunning) {
			return 0
		}
		return 1
	}
	// Whatever reads the log may go away. The signal is caught, since an ignored one would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, app); err != nil {
		log.Print(err)
		return 1
	}
	return 0
}

// afterCrash keeps the report that arrives on stdin, and starts the app again.
func afterCrash() error {
	paths, pathsErr := config.UserPaths()
	executable, err := os.Executable()
	if err = errors.Join(engine.RefuseRoot(), pathsErr, err); err != nil {
		return err
	}
	if err = crash.Save(paths.Data, os.Stdin); err == nil {
		_, cause := crash.Last(paths.Data)
		log.Printf("the app crashed, and its report is in %s: %s", crash.File(paths.Data), cause)
	}
	return errors.Join(err, login.Restart(paths, executable))
}
