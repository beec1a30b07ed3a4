package verdict

import (
	"path"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/patterns"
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
	Pattern patterns.Matcher
	Project string // if set, only trees that work under this folder
	// Worktrees widens Project to the same folder in every worktree of its repository.
	Worktrees bool
	// Name, if it is set, is the NameInRule of the only trees that it applies to.
	Name string
	// Chosen is the program of a rule that Always Reap These made. The user picked that, and never saw the pattern.
	Chosen string

	OldAfter    time.Duration
	HeavyMemory uint64 // bytes
	CPUPercent  float64
	CPUSample   time.Duration
	Keep        int
}

// Exemption is one entry of the whitelist. A tree is exempt if it meets every part that is set.
type Exemption struct {
	Pattern patterns.Matcher
	Project string
	// Worktrees widens Project to the same folder in every worktree of its repository.
	Worktrees bool
	Until     time.Time
}

// Repositories returns where a folder of a git worktree lies in the main worktree, and any other folder as it is. sure
// is false if that cannot be told. It may be nil.
type Repositories func(folder string) (inRepository string, sure bool)

// worksIn reports whether a tree works under project, in any worktree of its repository. Unless sure, that is a guess.
func (r Repositories) worksIn(t *tree, project string) (works, sure bool) {
	if r == nil {
		return false, true
	}
	sure = true
	for _, folder := range []string{t.folder(), t.root().Cwd} {
		if folder == "" {
			continue
		}
		inRepository, known := r(folder)
		if known && proc.IsUnder(inRepository, project) {
			return true, true
		}
		sure = sure && known
	}
	return false, sure
}

// NameInRule is a finding's name without the words that hold digits, such as a port, which differ from run to run.
func NameInRule(name string) string {
	program, rest, _ := strings.Cut(name, " ")
	operands := slices.DeleteFunc(strings.Fields(rest), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	return strings.Join(append([]string{program}, operands...), " ")
}

// isAbout reports whether a tree that has a matching member is what the rule was made for. A chosen rule is not about a
// tree that only mentions its program, runs it among others, or runs it in another folder.
func (r *Rule) isAbout(t *tree, repositories Repositories) bool {
	switch main := t.main(); {
	case r.Name != "" && r.Name != NameInRule(t.name()):
		return false
	case r.Chosen == "":
		return r.appliesWhere(t, repositories)
	case main.Name == "sleep" && t.find(func(p *proc.Process) bool { return p.Program.Compound }) != nil:
		return false // a pause between two commands says nothing of what they are
	default:
		return r.isChosen(main) && r.appliesWhere(newTree([]*proc.Process{main}), repositories)
	}
}

// isChosen allows for a path that begins at the worktree, but not for a namesake in another folder.
func (r *Rule) isChosen(p *proc.Process) bool {
	folder, isLonger := strings.CutSuffix(p.Program.Subject, "/"+r.Chosen)
	return p.Program.Subject == r.Chosen || isLonger && (folder == "." || path.IsAbs(folder) && proc.IsUnder(p.Cwd, folder))
}

func (r *Rule) appliesWhere(t *tree, repositories Repositories) bool {
	if r.Project == "" || t.worksUnder(r.Project) {
		return true
	}
	if !r.Worktrees {
		return false
	}
	works, _ := repositories.worksIn(t, r.Project)
	return works
}

// Covers reports whether the entry applies to the tree of members, whatever the time. A folder that may be one of its
// worktrees counts as one.
func (e Exemption) Covers(members []*proc.Process, repositories Repositories) bool {
	t := newTree(members)
	matches := func(p *proc.Process) bool { return e.Pattern.MatchString(p.UnmaskedLine()) }
	switch {
	case e.Pattern != nil && t.find(matches) == nil:
		return false
	case e.Project == "" || t.worksUnder(e.Project):
		return true
	case !e.Worktrees:
		return false
	}
	works, sure := repositories.worksIn(t, e.Project)
	return works || !sure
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
