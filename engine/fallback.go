package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/mask"
	"agentreaper/engine/patterns"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// fallback is what is stored of the last settings that could be read. It lets a person look and stop things while the
// settings are broken, and holds no secret.
type fallback struct {
	Whitelist []fallbackEntry    `json:"whitelist"`
	Programs  []catalog.Addition `json:"programs"`
}

type fallbackEntry struct {
	Pattern   string `json:"pattern,omitzero"`
	Project   string `json:"project,omitzero"`
	Worktrees bool   `json:"worktrees,omitzero"`
	Until     int64  `json:"until,omitzero"` // Unix seconds
}

func fallbackOf(s settings.Settings) (f fallback) {
	for _, exemption := range s.Whitelist {
		entry := fallbackEntry{Project: exemption.Project, Worktrees: exemption.Worktrees, Until: max(exemption.Until.Unix(), 0)}
		if exemption.Pattern != nil {
			entry.Pattern = withoutSecrets(exemption.Pattern.String())
		}
		f.Whitelist = append(f.Whitelist, entry)
	}
	for _, program := range s.Programs {
		// A wider pattern could take more for an agent, and so stop more.
		if wider := withoutSecrets(program.Pattern); wider == program.Pattern || program.Kind != catalog.Agent {
			program.Pattern = wider
			f.Programs = append(f.Programs, program)
		}
	}
	return f
}

// withoutSecrets widens a pattern to match any text in place of each secret.
func withoutSecrets(pattern string) string {
	if mask.Pattern(pattern) == pattern {
		return pattern
	}
	compiles := func(pattern string) bool { _, err := regexp.Compile(pattern); return err == nil }
	// Each alternative is masked by itself, or a secret at the end of one would take the next with it.
	for i, char := range pattern {
		if char == '|' && compiles(pattern[:i]) {
			return withoutSecrets(pattern[:i]) + "|" + withoutSecrets(pattern[i+1:])
		}
	}
	// A secret may have taken a bracket with it. The start of the pattern still matches all that the whole did.
	wider := strings.ReplaceAll(mask.Pattern(pattern), mask.Hidden, ".*")
	for !compiles(wider) {
		wider = wider[:len(wider)-1]
	}
	return wider
}

// rememberSettings ignores failures: an older fallback is better than a look that fails.
func (e *Engine) rememberSettings() {
	if e.settings.problem != nil {
		return
	}
	now := e.settings.fallback
	last, err := e.store.fallback.Get()
	if err == nil && (!slices.Equal(last.Whitelist, now.Whitelist) || !slices.Equal(last.Programs, now.Programs)) {
		_ = e.store.fallback.Update(func(f *fallback) error { *f = now; return nil })
	}
}

// Whitelist adds an entry to the user's whitelist. A stop that a person asks for then spares it even if the settings are broken.
func (e *Engine) Whitelist(entry settings.Entry) error {
	if err := config.CheckApp(e.Paths); err != nil {
		return err
	}
	if err := config.Whitelist(e.Paths, entry); err != nil {
		return err
	}
	if _, err := e.Settings(); err == nil {
		e.rememberSettings()
		return nil
	}
	added := fallbackEntry{withoutSecrets(entry.Pattern), entry.Project, entry.Worktrees, max(entry.Until.Unix(), 0)}
	return e.store.fallback.Update(func(f *fallback) error { f.Whitelist = append(f.Whitelist, added); return nil })
}

// fallBack returns the settings to look by while the files are broken. They have no rules.
func (e *Engine) fallBack(cause error) (s userSettings, err error) {
	s = userSettings{Settings: settings.Defaults(), fallback: e.settings.fallback}
	if e.settings.catalog != nil {
		s.Settings = e.settings.Settings // a running app goes on notifying as it did
	}
	if last, err := e.store.fallback.Get(); err == nil && len(last.Whitelist)+len(last.Programs) > 0 {
		s.fallback = last
	}
	s.Rules, s.Whitelist, s.Entries, s.Programs = nil, nil, nil, s.fallback.Programs
	for _, entry := range s.fallback.Whitelist {
		exemption := verdict.Exemption{Project: entry.Project, Worktrees: entry.Worktrees}
		if entry.Pattern != "" {
			// It compiled before it was stored. If it has been damaged since, the entry covers more.
			if pattern, err := patterns.Compile(entry.Pattern); err == nil {
				exemption.Pattern = pattern
			}
		}
		if entry.Until != 0 {
			exemption.Until = time.Unix(entry.Until, 0)
		}
		s.Whitelist = append(s.Whitelist, exemption)
	}
	whitelist := "the last whitelist that could be read"
	if len(s.Whitelist) == 0 {
		whitelist += ", which is empty"
	}
	s.problem = fmt.Errorf("nothing is reaped unasked until the settings are fixed, and a stop that you ask for goes by %s: %w", whitelist, cause)

	// A new catalogue would cost the scanner all that it remembers.
	if e.settings.catalog != nil && slices.Equal(s.Programs, e.settings.Programs) {
		s.catalog = e.settings.catalog
	} else if s.catalog, err = catalog.New(s.Programs); err != nil {
		s.catalog, err = catalog.New(nil)
	}
	return s, err
}
