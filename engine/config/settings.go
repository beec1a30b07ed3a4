package config

import (
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/verdict"
)

// Forensics says which dump is taken of a process before it is stopped.
type Forensics string

// The values of the forensics setting.
const (
	NoDump    Forensics = "off"
	StackDump Forensics = "stack"
	CoreDump  Forensics = "core"
)

// Settings are the defaults, with config.toml and then choices.toml laid over them.
type Settings struct {
	verdict.Policy
	Interval  time.Duration
	TermGrace time.Duration
	Forensics Forensics
	Programs  []catalog.Addition

	IconOnly        bool
	NotifyApprovals bool
	NotifyReaped    bool
	NotifyAgents    bool

	// An agent that keeps no record is idle after IdleScans scans below IdleCPUPercent, with no other sign of work.
	IdleCPUPercent float64
	IdleScans      int
}
