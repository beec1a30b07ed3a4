package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"agentreaper/engine/catalog"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// require checks that the block has at least one of the keys.
func (b *block) require(keys ...string) *settings.Problem {
	if slices.ContainsFunc(keys, func(key string) bool { return b.index(key) >= 0 }) {
		return nil
	}
	return &settings.Problem{Line: b.line, Cause: fmt.Errorf("this [[%s]] has no %s", b.name, strings.Join(keys, " or "))}
}

func (l *loader) addRule(b block, path string) *settings.Problem {
	var rule verdict.Rule
	problem := b.each(func(f field) (err error) {
		switch f.key {
		case "tier":
			rule.Tier, err = oneOf(f, verdict.AlwaysKill, verdict.OrphanOnly, verdict.OldProcess, verdict.HeavyMemory,
				verdict.HighCPU, verdict.Dedupe)
		case "pattern":
			rule.Pattern, err = f.narrowPattern()
		case "project":
			rule.Project, err = f.folder(l.home)
		case "worktrees":
			err = onOff(&rule.Worktrees).read(f)
		case "listed_as":
			rule.Name = verdict.NameInRule(f.value)
		}
		return err
	})
	if problem = cmp.Or(problem, b.require("tier"), b.require("pattern"), b.checkWorktrees()); problem != nil {
		return problem
	}
	problem = b.each(func(f field) error {
		if slices.Contains(ruleKeys, f.key) {
			return nil
		}
		threshold := keyNamed(&l.settings, &rule, f.key)
		if threshold.tier != rule.Tier { // ignoring it would kill sooner than its author expects
			return fmt.Errorf("only the tier %s uses it, and this rule's is %s. To set it for all rules, "+
				"move it above the first [[section]]", threshold.tier, rule.Tier)
		}
		return threshold.read(f)
	})
	if pattern := rule.Pattern.String(); rule.Tier == verdict.AlwaysKill && filepath.Base(path) == choicesName {
		if subject := settings.SubjectOf(pattern); subject != pattern {
			rule.Chosen = subject
		}
	}
	l.settings.Rules = append(l.settings.Rules, rule)
	return problem
}

func (l *loader) addExemption(b block, path string) *settings.Problem {
	var exemption verdict.Exemption
	entry := settings.Entry{File: path, Line: b.line}
	problem := b.each(func(f field) (err error) {
		switch f.key {
		case "pattern":
			entry.Pattern = f.value
			exemption.Pattern, err = f.protectingPattern()
		case "project":
			exemption.Project, err = f.protectedFolder(l.home, path)
		case "worktrees":
			err = onOff(&exemption.Worktrees).read(f)
		case "until":
			exemption.Until, err = f.moment()
		}
		return err
	})
	entry.Project, entry.Worktrees, entry.Until = exemption.Project, exemption.Worktrees, exemption.Until
	l.settings.Whitelist, l.settings.Entries = append(l.settings.Whitelist, exemption), append(l.settings.Entries, entry)
	return cmp.Or(problem, b.require("pattern", "project"), b.checkWorktrees())
}

func (b *block) checkWorktrees() *settings.Problem {
	if b.index("worktrees") < 0 || b.index("project") >= 0 {
		return nil
	}
	return &settings.Problem{Line: b.field("worktrees").line, Cause: errors.New("worktrees: it widens a project, and this section has none")}
}

// protectedFolder refuses a path with a slip that it cannot mend, but only in the file that people write. In choices.toml
// it is the true name of a folder that has been deleted since.
func (f field) protectedFolder(home, path string) (string, error) {
	folder, err := f.folder(home)
	if err != nil {
		return "", err
	}
	folder, err = intended(folder)
	if filepath.Base(path) == choicesName {
		return folder, nil
	}
	return folder, err
}

func (l *loader) addProgram(b block) *settings.Problem {
	var addition catalog.Addition
	var untyped *settings.Problem
	compile := field.narrowPattern
	switch b.name {
	case agentBlock:
		addition.Kind, untyped = catalog.Agent, b.require("type")
	case serverBlock:
		addition.Kind = catalog.MCPServer
	default:
		addition.Kind, compile = catalog.SharedDaemon, field.protectingPattern // it only protects, so it may be broad
	}
	problem := b.each(func(f field) (err error) {
		switch f.key {
		case "type", "name":
			addition.Name, err = f.name()
		case "program":
			addition.Program, err = f.name()
			if strings.ContainsAny(addition.Program, dashes) {
				return errDash
			}
			err = cmp.Or(CheckTyping(addition.Program), err)
		case "pattern":
			pattern, err := compile(f)
			if err != nil {
				return err
			}
			if pattern.MatchString("") { // the catalogue's own refusal would quote it
				return errors.New("it matches every command line")
			}
			addition.Pattern = pattern.String()
		case "kind":
			addition.Kind, err = oneOf(f, catalog.MCPServer, catalog.LanguageServer, catalog.Worker, catalog.DevServer,
				catalog.Watcher, catalog.Database)
		}
		return err
	})
	if addition.Kind == catalog.Agent {
		addition.Name = strings.ToLower(addition.Name)
	}
	l.settings.Programs, l.newLines = append(l.settings.Programs, addition), append(l.newLines, b.line)
	return cmp.Or(problem, untyped, b.require("program", "pattern"))
}

// checkPrograms gives a line to what the catalogue would refuse later, such as a bare interpreter.
func (l *loader) checkPrograms() *settings.Problem {
	lines, added := l.newLines, l.settings.Programs[len(l.settings.Programs)-len(l.newLines):]
	l.newLines = nil
	refusal := func(last int) error {
		_, err := catalog.New(added[:last+1])
		return err
	}
	if len(added) == 0 || refusal(len(added)-1) == nil {
		return nil
	}
	first := sort.Search(len(added), func(i int) bool { return refusal(i) != nil })
	err := refusal(first)
	return &settings.Problem{Line: lines[first], Cause: cmp.Or(errors.Unwrap(err), err)}
}
