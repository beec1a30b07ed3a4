package migrate

import (
	"errors"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/verdict"
)

// tierList is one of the shell tool's arrays of patterns.
type tierList struct {
	name string
	tier verdict.Tier
	// Its installer wrote these for everyone. Evidence of ownership finds the same leaks, and leaves the look-alikes running.
	stock []string
}

// stockOfBoth are the patterns that its installer put in two lists.
var stockOfBoth = []string{`bun .*/\.bun/bin/omp`, `__omp_worker_`}

var tierLists = []tierList{
	{"ALWAYS_KILL", verdict.AlwaysKill, nil},
	{"ORPHAN_ONLY", verdict.OrphanOnly, append([]string{
		`claude --output-format stream-json`, `cursor-agent.*stream`, `codex.*--output-format`, `aider.*--stream`,
		`node.*mcp-server-`, `node.*@modelcontextprotocol/server-`,
	}, stockOfBoth...)},
	{"OLD_PROCESS", verdict.OldProcess, append([]string{
		`ms-playwright/chromium`, `puppeteer.*chromium`, `chrome-headless-shell`, `agent-browser/bin/agent-browser-`,
	}, stockOfBoth...)},
	{"HEAVY_MEMORY", verdict.HeavyMemory, nil},
	{"HIGH_CPU", verdict.HighCPU, nil},
	{"DEDUPE", verdict.Dedupe, nil},
}

var shellNumbers = []number{
	{"REAP_INTERVAL_SEC", 600, "interval", time.Second},
	{"DETACHED_GRACE_MINUTES", 15, "quarantine", time.Minute},
	{"TERM_GRACE_SEC", 3, "term_grace", time.Second},
	{"OLD_THRESHOLD_HOURS", 2, "old_after", time.Hour},
	{"HEAVY_MEMORY_MB", 2000, "heavy_memory_mb", 0},
	{"HIGH_CPU_PCT", 85, "high_cpu_percent", 0},
	{"HIGH_CPU_SAMPLE_SEC", 20, "high_cpu_sample", time.Second},
	{"DEDUPE_KEEP", 3, "dedupe_keep", 0},
}

// addShell converts the shell tool's config.sh.
func (c *conversion) addShell(source []byte) error {
	s := &script{conversion: c, variables: map[string]*variable{"HOME": {items: []item{{text: c.home}}, used: true}}}
	for _, list := range tierLists {
		s.variables[list.name] = &variable{list: true}
	}
	if err := s.read(source); err != nil {
		return err
	}
	for _, n := range shellNumbers {
		if v := s.take(n.name); len(v.items) > 0 {
			c.skip(v.line, n.name, c.setWhole(n, v.joined()))
		}
	}
	for _, list := range tierLists {
		for _, pattern := range s.take(list.name).items {
			c.skip(pattern.line, list.name, c.addPattern(list, pattern.text))
		}
	}
	if v := s.take("VERBOSE"); len(v.items) > 0 && v.joined() != "0" {
		c.skip(v.line, "VERBOSE", errors.New("every stop is recorded in full: see `reap logs --verbose`"))
	}
	s.skipUnused()
	return nil
}

// setWhole refuses a point: Bash has no fractions, and in 4.000 it may group thousands.
func (c *conversion) setWhole(n number, written string) error {
	if strings.Contains(written, ".") {
		return errors.New("it is not a whole number")
	}
	return c.setNumber(n, written)
}

func (c *conversion) addPattern(list tierList, extended string) error {
	if extended == "" || slices.Contains(list.stock, strings.TrimSpace(extended)) {
		return nil
	}
	if err := config.CheckTyping(extended); err != nil {
		return err
	}
	pattern, err := fromExtended(extended)
	if err != nil {
		return err
	}
	return c.draft.AddRule(list.tier, pattern)
}
