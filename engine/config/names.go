package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// maxBlocks is how many blocks of one kind a file may hold.
const maxBlocks = 500

const (
	ruleBlock      = "rule"
	whitelistBlock = "whitelist"
	agentBlock     = "agent"
	serverBlock    = "server"
	daemonBlock    = "shared_daemon"
)

// ruleKeys are those of a rule, but for its thresholds.
var ruleKeys = []string{"tier", "pattern", "listed_as", "project", "worktrees"}

var blockNames = []string{ruleBlock, whitelistBlock, agentBlock, serverBlock, daemonBlock}

// keysOf lists the keys of each block, and under "", those of the top of a file.
var keysOf = func() map[string][]string {
	names := map[string][]string{
		ruleBlock:      slices.Clone(ruleKeys),
		whitelistBlock: {"pattern", "project", "worktrees", "until"},
		agentBlock:     {"type", "program", "pattern"},
		serverBlock:    {"program", "pattern", "kind", "name"},
		daemonBlock:    {"program", "pattern", "name"},
	}
	for _, k := range keys(new(settings.Settings), new(verdict.Rule)) {
		names[""] = append(names[""], k.name)
		if k.tier != "" {
			names[ruleBlock] = append(names[ruleBlock], k.name)
		}
	}
	return names
}()

func checkBlockName(name string, doubleBrackets bool, count int) error {
	switch {
	case !slices.Contains(blockNames, name):
		return unknown("section", name, blockNames)
	case !doubleBrackets:
		return fmt.Errorf("write [[%s]], with two brackets on each side", name)
	case count > maxBlocks:
		return fmt.Errorf("a file may hold %d [[%s]] sections at most", maxBlocks, name)
	}
	return nil
}

func checkKey(blockName, key string) error {
	switch {
	case slices.Contains(keysOf[blockName], key):
		return nil
	case slices.Contains(keysOf[""], key):
		return fmt.Errorf("%s is inside a [[%s]] here: move it above the first [[section]]", key, blockName)
	case slices.Contains(blockNames, key):
		return fmt.Errorf("write each %s as a section of its own, under a line [[%[1]s]]", key)
	}
	for _, other := range blockNames {
		if slices.Contains(keysOf[other], key) {
			return fmt.Errorf("%s does not belong here, but in a section such as [[%s]]", key, other)
		}
	}
	return unknown("key", key, keysOf[blockName])
}

// respell forgives letter case, stray spaces and the choice between a hyphen and an underscore.
func respell(name, joiner string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, other := range []string{"-", "_", " "} {
		name = strings.ReplaceAll(name, other, joiner)
	}
	return name
}

// unknown names the nearest right spelling, or all of them if none is near.
func unknown[T ~string](what, given string, known []T) error {
	given = words.Clip(given, 40)
	score := func(name T) int {
		if len(given) > 2 && (strings.Contains(string(name), given) || strings.Contains(given, string(name))) {
			return min(2, distance(given, string(name)))
		}
		return distance(given, string(name))
	}
	nearest := slices.MinFunc(known, func(a, b T) int {
		return cmp.Or(score(a)-score(b), distance(given, string(a))-distance(given, string(b)))
	})
	if score(nearest) <= max(2, len(nearest)/2) && score(nearest) < len(given) {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, given, nearest)
	}
	names := make([]string, len(known))
	for i, name := range known {
		names[i] = string(name)
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, given, strings.Join(names, ", "))
}

// distance is the number of bytes to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
