package config

import (
	"slices"
	"time"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// key is a setting that stands at the top of a file.
type key struct {
	name string
	value
	help    string       // for the template
	heading string       // starts a new part of the template
	tier    verdict.Tier // the one tier that uses a threshold, which a rule of that tier may also set
}

// value connects a key to the variable that it sets.
type value struct {
	read func(field) error
	show func() string // as TOML
}

// keys is the one list of the settings. No threshold's range holds zero, which in a rule stands for "not set".
func keys(s *settings.Settings, r *verdict.Rule) []key {
	return []key{
		{heading: "Reaping", name: "reap_automatically", value: choice(&s.Automation, verdict.ReapNothing, verdict.ReapProven, verdict.ReapAll),
			help: `"nothing" asks first for everything; "all" also reaps doubtful jobs`},
		{name: "quarantine", value: span(&s.Quarantine, time.Second, 30*day), help: "how long a leftover waits before it can be reaped"},
		{name: "quarantine_severed", value: span(&s.QuarantineSevered, time.Second, 30*day), help: "the same, for a server whose only client is gone"},
		{name: "term_grace", value: span(&s.TermGrace, 100*time.Millisecond, 5*time.Minute), help: "from SIGTERM to SIGKILL"},
		{name: "interval", value: span(&s.Interval, time.Second, day), help: "between sweeps"},
		{name: "surplus_keep", value: count(&s.SurplusKeep, 10000, 1), help: "idle copies of one program that a live agent may keep"},
		{name: "forensics", value: choice(&s.Forensics, settings.NoDump, settings.StackDump, settings.CoreDump),
			help: `"stack" or "core" saves that dump before each stop`},
		{name: "shield", value: onOff(&s.Shield), help: "refuse a connected agent's command that would kill others' processes"},

		{heading: "Alarms", name: "runaway_memory", value: memoryLimit(&s.RunawayMemory), help: `for an agent's job that grows past this share, or a size such as "6G"`},
		{name: string(settings.StopRunaways), value: onOff(&s.StopRunaways), help: "stop such a job unasked, if it is one of an agent's commands"},

		{heading: "The menu bar", name: string(settings.IconOnly), value: onOff(&s.IconOnly)},
		{name: string(settings.NotifyApprovals), value: onOff(&s.NotifyApprovals), help: "when something waits for your approval"},
		{name: string(settings.NotifyReaped), value: onOff(&s.NotifyReaped), help: "when something was reaped"},
		{name: string(settings.NotifyAgents), value: onOff(&s.NotifyAgents), help: "when an agent needs you, or has finished"},
		{name: string(settings.NotifySound), value: onOff(&s.NotifySound), help: "play a sound when an agent needs you"},

		{heading: "When an agent that keeps no record of its own counts as idle", name: "idle_cpu_percent", value: percent(&s.IdleCPUPercent, 0.1, 100)},
		{name: "idle_scans", value: count(&s.IdleScans, 1000, 1)},

		{heading: "The thresholds of the rules below. A rule can also set its own.",
			name: "old_after", tier: verdict.OldProcess, value: span(&r.OldAfter, time.Second, 365*day)},
		{name: "heavy_memory_mb", tier: verdict.HeavyMemory, value: count(&r.HeavyMemory, 10_000_000, 1<<20)},
		{name: "high_cpu_percent", tier: verdict.HighCPU, value: percent(&r.CPUPercent, 1, 100_000), help: "100 is one core"},
		{name: "high_cpu_sample", tier: verdict.HighCPU, value: span(&r.CPUSample, time.Second, day)},
		{name: "dedupe_keep", tier: verdict.Dedupe, value: count(&r.Keep, 10000, 1)},
	}
}

// keyNamed is for a name that checkKey has accepted.
func keyNamed(s *settings.Settings, r *verdict.Rule, name string) key {
	all := keys(s, r)
	return all[slices.IndexFunc(all, func(k key) bool { return k.name == name })]
}
