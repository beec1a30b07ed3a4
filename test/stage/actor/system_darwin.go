package main

import (
	"errors"
	"time"

	"agentreaper/engine/proc"
)

// recordedStart is a process's start as Claude Code writes it in its session record.
func recordedStart(p *proc.Process) string { return p.Started.UTC().Format(time.ANSIC) }

// adoptOrphans has nothing to do: macOS gives every orphan to launchd.
func adoptOrphans() error { return nil }

func leadNamespace([]string) error { return errors.ErrUnsupported }
