package config

import (
	"cmp"
	"fmt"
	"time"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// Load returns the defaults with both files laid over them. A file that was never there, or that the user has deleted,
// is fine. Any other fault is a *settings.Problem.
func Load(paths Paths) (settings.Settings, error) {
	docs, err := readDocuments(paths)
	if err != nil {
		return settings.Settings{}, err
	}
	l := newLoader(paths.Home)
	for _, doc := range docs {
		if err := l.add(doc); err != nil {
			return settings.Settings{}, err
		}
	}
	if faults, _ := reviewMisnamed(paths, docs); len(faults) > 0 {
		return settings.Settings{}, faults[0]
	}
	return l.finish(), nil
}

// loader gathers settings from one document after another.
type loader struct {
	home       string
	settings   settings.Settings
	thresholds verdict.Rule
	newLines   []int // of the programs that the catalogue has not checked yet
}

// defaultThresholds apply to a rule when neither it nor the top of a file sets its tier's threshold.
var defaultThresholds = verdict.Rule{OldAfter: 2 * time.Hour, HeavyMemory: 2000 << 20, CPUPercent: 85, CPUSample: 20 * time.Second, Keep: 3}

func newLoader(home string) *loader {
	return &loader{home: home, settings: settings.Defaults(), thresholds: defaultThresholds}
}

func (l *loader) add(doc document) error {
	problem := doc.top.each(func(f field) error { return keyNamed(&l.settings, &l.thresholds, f.key).read(f) })
	for i := 0; problem == nil && i < len(doc.blocks); i++ {
		switch b := doc.blocks[i]; b.name {
		case ruleBlock:
			problem = l.addRule(b, doc.path)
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
func (b *block) each(read func(field) error) *settings.Problem {
	for _, f := range b.fields {
		if err := read(f); err != nil {
			return &settings.Problem{Line: f.line, Cause: fmt.Errorf("%s: %w", f.key, err)}
		}
	}
	return nil
}

// finish comes after both files, because the second may change a threshold that the first one's rules rely on.
func (l *loader) finish() settings.Settings {
	var projects []string
	for _, entry := range l.settings.Whitelist {
		projects = append(projects, entry.Project)
	}
	for _, rule := range l.settings.Rules {
		projects = append(projects, rule.Project)
	}
	projects = resolveAll(projects)
	for i := range l.settings.Whitelist {
		l.settings.Whitelist[i].Project = projects[i]
	}
	for i := range l.settings.Rules {
		rule := &l.settings.Rules[i]
		rule.Project = projects[len(l.settings.Whitelist)+i]
		rule.OldAfter = cmp.Or(rule.OldAfter, l.thresholds.OldAfter)
		rule.HeavyMemory = cmp.Or(rule.HeavyMemory, l.thresholds.HeavyMemory)
		rule.CPUPercent = cmp.Or(rule.CPUPercent, l.thresholds.CPUPercent)
		rule.CPUSample = cmp.Or(rule.CPUSample, l.thresholds.CPUSample)
		rule.Keep = cmp.Or(rule.Keep, l.thresholds.Keep)
	}
	return l.settings
}
