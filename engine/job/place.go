package job

import (
	"path"
	"strings"

	"agentreaper/engine/proc"
)

// Place is where a job works.
type Place struct {
	Folder  string // empty if it cannot be read
	Deleted bool
	Checkout
	// Label names it for people: "shop/apps/web @ fix-login". No other place of the inventory has the same.
	Label string
}

// Name is the name of its repository, or empty.
func (c Checkout) Name() string {
	if c.Repository == "" {
		return ""
	}
	repository := c.Repository
	// A bare repository is often a hidden folder beside its worktrees.
	if strings.HasPrefix(path.Base(repository), ".") && c.Bare {
		repository = path.Dir(repository)
	}
	return strings.TrimSuffix(path.Base(repository), ".git")
}

// Label gives each place the shortest label that no other folder among them has.
func Label(places []*Place, home string) {
	folders := map[string]string{} // the first folder with each label
	alike := map[string]bool{}
	for _, p := range places {
		p.Label = p.shortLabel(home)
		if first, taken := folders[p.Label]; !taken {
			folders[p.Label] = p.Folder
		} else if first != p.Folder {
			alike[p.Label] = true
		}
	}
	for _, p := range places {
		if alike[p.Label] && p.Label != "" {
			p.Label = withTilde(p.Folder, home) + p.labelEnd()
		}
	}
}

func (p *Place) shortLabel(home string) string {
	switch {
	case p.Folder == "" || p.Folder == "/":
		return ""
	case p.Worktree == "" || p.Worktree == home:
		if p.Folder == home {
			return "~"
		}
		return path.Base(p.Folder) + p.labelEnd()
	default:
		return p.Name() + strings.TrimPrefix(p.Folder, p.Worktree) + p.labelEnd()
	}
}

func (p *Place) labelEnd() (end string) {
	switch {
	case p.Branch != "":
		end = " @ " + p.Branch
	case p.Worktree != p.Repository:
		end = " @ " + path.Base(p.Worktree)
	}
	if p.Deleted {
		end += " (deleted)"
	}
	return end
}

func withTilde(folder, home string) string {
	if len(home) > 1 && proc.IsUnder(folder, home) {
		return "~" + strings.TrimPrefix(folder, home)
	}
	return folder
}
