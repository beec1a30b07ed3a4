// Package settings holds the user's settings as plain values. Package config reads and writes the files.
package settings

import (
	"fmt"
	"time"

	"agentreaper/engine/alarm"
	"agentreaper/engine/catalog"
	"agentreaper/engine/mask"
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
	// Entries is the whitelist as it is written, expired entries and all.
	Entries []Entry
	// Shield lets connected agents' hooks refuse a command that would signal others' processes.
	Shield bool

	RunawayMemory alarm.Limit
	StopRunaways  bool

	IconOnly        bool
	NotifyApprovals bool
	NotifyReaped    bool
	NotifyAgents    bool
	NotifySound     bool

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
		Shield:          true,
		Forensics:       NoDump,
		RunawayMemory:   alarm.Limit{Percent: 25},
		NotifyApprovals: true,
		NotifyReaped:    true,
		NotifyAgents:    true,
		IdleCPUPercent:  2,
		IdleScans:       3,
	}
}

// Switch is a setting that the menu turns on and off.
type Switch string

// The switches.
const (
	IconOnly        Switch = "icon_only"
	NotifyApprovals Switch = "notify_approvals"
	NotifyReaped    Switch = "notify_reaped"
	NotifyAgents    Switch = "notify_agents"
	NotifySound     Switch = "notify_sound"
	StopRunaways    Switch = "stop_runaways"
)

// Problem is a fault in a file.
type Problem struct {
	Path  string
	Line  int // 0 if the fault is not on one line
	Cause error
}

// Error is masked, since the cause may quote the file.
func (p *Problem) Error() string {
	cause := mask.Text(p.Cause.Error())
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s", p.Path, cause)
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, cause)
}

func (p *Problem) Unwrap() error { return p.Cause }
