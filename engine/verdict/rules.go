package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/mask"
	"agentreaper/engine/patterns"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

const (
	// A rule is held for approval if it matches more than broadRule trees, or if its victim has come back
	// comebackLimit times in a row, each within comebackWindow.
	broadRule      = 50
	comebackLimit  = 3
	comebackWindow = time.Minute
	comebackMemory = 24 * time.Hour
)

// ruleMatches finds the rules that a process matches, when that is first asked. One whose command has not been read
// matches none.
type ruleMatches struct {
	patterns  *patterns.Set // nil if there are no rules
	positions map[*proc.Process][]int
}

func (m ruleMatches) positionsOf(p *proc.Process) []int {
	if m.patterns == nil || !p.Knows(proc.Command) {
		return nil
	}
	positions, asked := m.positions[p]
	if !asked {
		positions = m.patterns.Matching(p.Args)
		m.positions[p] = positions
	}
	return positions
}

func (m ruleMatches) any(p *proc.Process) bool { return len(m.positionsOf(p)) > 0 }

func (m ruleMatches) of(rule int) func(*proc.Process) bool {
	return func(p *proc.Process) bool { return slices.Contains(m.positionsOf(p), rule) }
}

// comeback is how often a tree's program has come straight back, this tree included.
type comeback struct {
	key   string
	count int
}

// prepareRules carries the comebacks over, and reads the commands that the rules are matched against.
func (j *judge) prepareRules() {
	for key, past := range j.Memory.Comebacks {
		if j.Snapshot.Now.Sub(time.Unix(past.Stopped, 0)) < comebackMemory {
			j.next.Comebacks[key] = past
		}
	}
	if len(j.Policy.Rules) == 0 {
		return
	}
	all := make([]patterns.Matcher, len(j.Policy.Rules))
	for i, rule := range j.Policy.Rules {
		all[i] = rule.Pattern
	}
	j.rules, j.keptCopies = ruleMatches{patterns.NewSet(all), map[*proc.Process][]int{}}, map[int][]proc.ID{}
	named := map[string]bool{}
	isNamed := func(name string) bool {
		if _, asked := named[name]; !asked {
			named[name] = slices.ContainsFunc(j.Policy.Rules, func(rule Rule) bool { return strings.Contains(rule.Pattern.String(), name) })
		}
		return named[name]
	}
	// Reading every command would double the cost of a look. Only a detached tree that works where a rule applies can become
	// a candidate, and one under an app or a daemon is read in full if it turns out to be a suspect. Elsewhere a match is only
	// listed as protected.
	mayBeCandidate := func(t *tree) bool { return t.detached && !IsHost(t.root()) && len(t.members) > 1 }
	for _, t := range j.forest {
		if mayBeCandidate(t) {
			j.need(proc.Folder, t.root())
		}
	}
	j.fetch()
	ruled := map[string]bool{}
	// A tree's folder is its root's, unless that may be only a launcher.
	mayBeRuled := func(t *tree) bool {
		root := t.root()
		if _, asked := ruled[root.Cwd]; !asked {
			alone := newTree(t.members[:1])
			ruled[root.Cwd] = slices.ContainsFunc(j.Policy.Rules, func(rule Rule) bool { return rule.appliesWhere(alone, j.Repositories) })
		}
		return ruled[root.Cwd] || mayLaunch(root)
	}
	for _, t := range j.forest {
		wanted := mayBeCandidate(t) && mayBeRuled(t)
		for _, p := range t.members {
			if wanted || isNamed(p.Name) {
				j.need(proc.Command, p)
			}
		}
	}
	j.fetch()
}

// applyRules gives a tree the basis of the first rule whose condition it meets.
func (j *judge) applyRules(t *tree) bool {
	if t.find(j.rules.any) == nil {
		return false
	}
	for i := range j.Policy.Rules {
		rule := &j.Policy.Rules[i]
		match := t.find(j.rules.of(i))
		if match == nil || !rule.isAbout(t, j.Repositories) {
			continue
		}
		if why, met := j.meets(t, i, match); met {
			t.basis, t.ruledBy = ByRule, rule
			switch {
			case rule.Chosen != "":
				t.reason = "You chose Always Reap These for this program."
			case slices.Contains(t.head(), match):
				t.reason = fmt.Sprintf("Your %s rule matches it%s.", rule.Tier, why)
			default:
				t.reason = fmt.Sprintf("Your %s rule matches %s, which it runs%s.", rule.Tier, nameOf(match), why)
			}
			j.countComeback(t)
			return true
		}
	}
	return false
}

func (j *judge) meets(t *tree, position int, match *proc.Process) (why string, met bool) {
	switch rule := j.Policy.Rules[position]; rule.Tier {
	case AlwaysKill:
		return "", true
	case OrphanOnly:
		return "", slices.Contains(t.tops, match)
	case OldProcess:
		return ", and it is over " + words.Span(rule.OldAfter) + " old", j.Snapshot.Now.Sub(match.Started) > rule.OldAfter
	case HeavyMemory:
		return ", and it uses over " + words.Bytes(rule.HeavyMemory), t.memory() > rule.HeavyMemory
	case HighCPU:
		if t.was.At != 0 && t.now.Percent >= rule.CPUPercent {
			// The measurement covers the time since the last sample, so that is when it was first this busy.
			t.now.Hot = cmp.Or(t.was.Hot, t.was.At)
		}
		why = fmt.Sprintf(", and it has used over %.0f%% CPU for %s", rule.CPUPercent, words.Span(rule.CPUSample))
		return why, t.now.Percent >= rule.CPUPercent && j.hasLasted(t.now.Hot, rule.CPUSample)
	case Dedupe:
		kept := j.newestCopies(position)
		return fmt.Sprintf(", and it is not among the newest %d", rule.Keep), !slices.ContainsFunc(kept, t.holds)
	default:
		return "", false
	}
}

// newestCopies are those that a dedupe rule keeps. Protected copies count too. A match below another is the same copy.
func (j *judge) newestCopies(position int) []proc.ID {
	if kept, ok := j.keptCopies[position]; ok {
		return kept
	}
	rule, matches := j.Policy.Rules[position], j.rules.of(position)
	own := j.Snapshot.Own()
	j.need(proc.Command, own...)
	j.fetch()
	var copies []*proc.Process
	for _, p := range slices.Backward(own) {
		if matches(p) && !slices.ContainsFunc(j.ancestors(p), matches) {
			copies = append(copies, p)
		}
	}
	if rule.Project != "" {
		j.need(proc.Folder, copies...)
		j.fetch()
		copies = slices.DeleteFunc(copies, func(p *proc.Process) bool { return !rule.appliesWhere(newTree([]*proc.Process{p}), j.Repositories) })
	}
	j.keptCopies[position] = proc.IDs(copies[:min(rule.Keep, len(copies))])
	return j.keptCopies[position]
}

// ancestors are those of p within its tree, the nearest first.
func (j *judge) ancestors(p *proc.Process) []*proc.Process {
	var line []*proc.Process
	for ; !j.isRoot(p) && len(line) < len(j.Snapshot.Processes); line = append(line, p) {
		p = j.Snapshot.ParentOf(p)
	}
	return line
}

func (j *judge) countComeback(t *tree) {
	t.comeback.key = fmt.Sprintf("%s %s %s", t.ruledBy.Tier, mask.Pattern(t.ruledBy.Pattern.String()), nameOf(t.main()))
	past, ok := j.Memory.Comebacks[t.comeback.key]
	// A victim's stop is noted when the stop begins, in whole seconds.
	if gap := t.root().Started.Sub(time.Unix(past.Stopped, 0)); ok && gap > -time.Second && gap < comebackWindow {
		t.comeback.count = past.Count + 1
		j.next.Comebacks[t.comeback.key] = past
	}
}

// holdBroadRules holds for approval what a rule should not be trusted with.
func (j *judge) holdBroadRules(trees []*tree) {
	matched := map[*Rule]int{}
	for _, t := range trees {
		matched[t.ruledBy]++
	}
	for _, t := range trees {
		switch {
		case t.ruledBy == nil:
		case matched[t.ruledBy] > broadRule:
			t.held = fmt.Sprintf("the rule matches %d trees", matched[t.ruledBy])
		case t.comeback.count >= comebackLimit:
			t.held = "it keeps coming back"
		}
	}
}
