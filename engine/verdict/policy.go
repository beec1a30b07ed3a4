package verdict

import (
	"regexp"
	"time"

	"agentreaper/engine/proc"
)

// Automation says which kill-ready trees a sweep stops without asking.
type Automation string

// The values of reap_automatically.
const (
	ReapNothing Automation = "nothing"
	ReapProven  Automation = "proven"
	ReapAll     Automation = "all"
)

// Tier is the condition under which a rule applies to a tree that matches it.
type Tier string

// The six tiers.
const (
	AlwaysKill  Tier = "always-kill"
	OrphanOnly  Tier = "orphan-only"
	OldProcess  Tier = "old-process"
	HeavyMemory Tier = "heavy-memory"
	HighCPU     Tier = "high-cpu"
	Dedupe      Tier = "dedupe"
)

// Rule is one of the user's rules, with its thresholds filled in.
type Rule struct {
	Tier    Tier
	Pattern *regexp.Regexp
	Project string // if set, only trees that work under this folder

	OldAfter    time.Duration
	HeavyMemory uint64 // bytes
	CPUPercent  float64
	CPUSample   time.Duration
	Keep        int
}

// Exemption is one entry of the whitelist. A tree is exempt if it meets every part that is set.
type Exemption struct {
	Pattern *regexp.Regexp
	Project string
	Until   time.Time
}

// Covers reports whether the entry applies to the tree of members, whatever the time.
func (e Exemption) Covers(members []*proc.Process) bool {
	t := newTree(members)
	matches := func(p *proc.Process) bool { return e.Pattern.MatchString(p.UnmaskedLine()) }
	return (e.Project == "" || t.worksUnder(e.Project)) && (e.Pattern == nil || t.find(matches) != nil)
}

// Policy is the user's part in a verdict.
type Policy struct {
	Quarantine        time.Duration
	QuarantineSevered time.Duration
	Automation        Automation
	SurplusKeep       int
	Rules             []Rule
	Whitelist         []Exemption
}
