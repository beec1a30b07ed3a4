package config

import (
	"cmp"
	"fmt"
	"time"

	"agentreaper/engine/verdict"
)

// Load returns the defaults with both files laid over them. A missing file is fine; any other fault is a *Problem.
func Load(paths Paths) (Settings, error) {
	l, err := loadFiles(paths)
	if err != nil {
		return Settings{}, err
	}
	return l.finish(), nil
}

// loader gathers settings from one document after another.
type loader struct {
	home       string
	settings   Settings
	thresholds verdict.Rule
	entries    []Entry // the whitelist as it was written
	newLines   []int   // of the programs that the catalogue has not checked yet
}

// defaultThresholds apply to a rule when neither it nor the top of a file sets its tier's threshold.
func defaultThresholds() verdict.Rule {
	return verdict.Rule{OldAfter: 2 * time.Hour, HeavyMemory: 2000 << 20, CPUPercent: 85, CPUSample: 20 * time.Second, Keep: 3}
}

func newLoader(home string) *loader {
	return &loader{home: home, settings: Defaults(), thresholds: defaultThresholds()}
}

func loadFiles(paths Paths) (*loader, error) {
	l := newLoader(paths.Home)
	for _, path := range paths.files() {
		doc, err := readDocument(path)
		if err == nil {
			err = l.add(doc)
		}
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *loader) add(doc document) error {
	problem := doc.top.each(l.setTop)
	for i := 0; problem == nil && i < len(doc.blocks); i++ {
		switch b := doc.blocks[i]; b.name {
		case ruleBlock:
			problem = l.addRule(b)
		case whitelistBlock:
			problem = l.addExemption(b, doc.path)
		default:
			problem = l.addProgram(b)
		}
	}
	if problem == nil {
		problem = l.checkPrograms()
	}
	if problem == nil {
		return nil
	}
	problem.Path = doc.path
	return problem
}

// each stops at the first field that read refuses.
func (b *block) each(read func(field) error) *Problem {
	for _, f := range b.fields {
		if err := read(f); err != nil {
			return &Problem{Line: f.line, Cause: fmt.Errorf("%s: %w", f.key, err)}
		}
	}
	return nil
}

// finish comes after both files, because the second may change a threshold that the first one's rules rely on.
func (l *loader) finish() Settings {
	for i := range l.settings.Whitelist {
		entry := &l.settings.Whitelist[i]
		entry.Project = followLinks(entry.Project)
	}
	for i := range l.settings.Rules {
		rule := &l.settings.Rules[i]
		rule.Project = followLinks(rule.Project)
		rule.OldAfter = cmp.Or(rule.OldAfter, l.thresholds.OldAfter)
		rule.HeavyMemory = cmp.Or(rule.HeavyMemory, l.thresholds.HeavyMemory)
		rule.CPUPercent = cmp.Or(rule.CPUPercent, l.thresholds.CPUPercent)
		rule.CPUSample = cmp.Or(rule.CPUSample, l.thresholds.CPUSample)
		rule.Keep = cmp.Or(rule.Keep, l.thresholds.Keep)
	}
	return l.settings
}

func (l *loader) setTop(f field) (err error) {
	switch s := &l.settings; f.key {
	case "interval":
		s.Interval, err = f.duration(time.Second, day)
	case "quarantine":
		s.Quarantine, err = f.duration(time.Second, 30*day)
	case "quarantine_severed":
		s.QuarantineSevered, err = f.duration(time.Second, 30*day)
	case "term_grace":
		s.TermGrace, err = f.duration(100*time.Millisecond, 5*time.Minute)
	case "reap_automatically":
		s.Automation, err = oneOf(f, verdict.ReapNothing, verdict.ReapProven, verdict.ReapAll)
	case "surplus_keep":
		s.SurplusKeep, err = f.whole(1, 10000)
	case "forensics":
		s.Forensics, err = oneOf(f, NoDump, StackDump, CoreDump)
	case "icon_only":
		s.IconOnly, err = f.boolean()
	case "notify_approvals":
		s.NotifyApprovals, err = f.boolean()
	case "notify_reaped":
		s.NotifyReaped, err = f.boolean()
	case "notify_agents":
		s.NotifyAgents, err = f.boolean()
	case "idle_cpu_percent":
		s.IdleCPUPercent, err = f.percent(0.1, 100)
	case "idle_scans":
		s.IdleScans, err = f.whole(1, 1000)
	default:
		_, err = setThreshold(&l.thresholds, f)
	}
	return err
}

// setThreshold also returns the one tier that uses the threshold. No range holds zero, which stands for "not set".
func setThreshold(rule *verdict.Rule, f field) (tier verdict.Tier, err error) {
	switch f.key {
	case "old_after":
		rule.OldAfter, err = f.duration(time.Second, 365*day)
		return verdict.OldProcess, err
	case "heavy_memory_mb":
		megabytes, err := f.whole(1, 10_000_000)
		rule.HeavyMemory = uint64(megabytes) << 20
		return verdict.HeavyMemory, err
	case "high_cpu_percent":
		rule.CPUPercent, err = f.percent(1, 100_000)
		return verdict.HighCPU, err
	case "high_cpu_sample":
		rule.CPUSample, err = f.duration(time.Second, day)
		return verdict.HighCPU, err
	default:
		rule.Keep, err = f.whole(1, 10000)
		return verdict.Dedupe, err
	}
}
