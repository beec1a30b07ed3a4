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

// Defaults are the settings of someone who has no files.
func Defaults() Settings {
	return Settings{
		Policy: verdict.Policy{
			Quarantine:        15 * time.Minute,
			QuarantineSevered: 30 * time.Second,
			Automation:        verdict.ReapProven,
			SurplusKeep:       20,
		},
		Interval:        15 * time.Second,
		TermGrace:       3 * time.Second,
		Forensics:       NoDump,
		NotifyApprovals: true,
		NotifyReaped:    true,
		NotifyAgents:    true,
		IdleCPUPercent:  2,
		IdleScans:       3,
	}
}

// defaultThresholds apply to a rule when neither it nor the top of a file sets its tier's threshold.
func defaultThresholds() verdict.Rule {
	return verdict.Rule{OldAfter: 2 * time.Hour, HeavyMemory: 2000 << 20, CPUPercent: 85, CPUSample: 20 * time.Second, Keep: 3}
}
