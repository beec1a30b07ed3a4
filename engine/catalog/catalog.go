package catalog

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"agentreaper/engine/agents"
)

//go:embed programs.txt
var programs string

// The sections of the table that are not kinds.
const (
	alias Kind = "alias" // another name of a program
	tool  Kind = "tool"  // its arguments are data, so they say nothing of what it is
	plain Kind = "plain" // an exception to another entry or to a naming convention
)

// entry is one line of the table. It is parsed only when its program is met, which keeps New cheap.
type entry struct {
	kind  Kind
	terms string // what follows the program's name
	agent string // the type of the agent in whose file it stands
	next  int32  // the previous entry for the same program, or 0
}

// family is a set of programs that is known by a part of their name or path.
type family struct{ part, name string }

// Catalog identifies programs. It never changes once made, so it is safe for concurrent use.
type Catalog struct {
	entries     []entry
	latest      map[string]int32
	prefixes    []family
	folders     []family
	additions   []addition
	addedAgents []string // the types among them

	// notable holds Notable's answers. Working them out for every process was an eighth of a quiet sweep.
	notable   map[string]bool
	notableMu sync.Mutex
}

// BuiltIn returns the catalogue without additions.
func BuiltIn() *Catalog {
	lines := strings.Count(programs, "\n") + 200
	c := &Catalog{entries: make([]entry, 1, lines), latest: make(map[string]int32, lines)}
	for _, agent := range agents.All() {
		c.read(agent.Programs, agent.Type)
	}
	c.read(programs, "")
	return c
}

// New returns the built-in catalogue with the user's additions.
func New(additions []Addition) (*Catalog, error) {
	c := BuiltIn()
	for i, given := range additions {
		added, err := compile(given)
		if err != nil {
			return nil, fmt.Errorf("catalogue addition %d (%q): %w", i+1, cmp.Or(given.Name, given.Program, given.Pattern), err)
		}
		c.additions = append(c.additions, added)
		if added.Kind == Agent && !slices.Contains(c.AgentTypes(), added.Name) {
			c.addedAgents = append(c.addedAgents, added.Name)
		}
	}
	return c, nil
}

func (c *Catalog) read(table, agent string) {
	var section Kind
	for line := range strings.Lines(table) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = Kind(line[1 : len(line)-1])
		default:
			c.index(section, line, agent)
		}
	}
}

func (c *Catalog) index(kind Kind, line, agent string) {
	name, terms, _ := strings.Cut(line, " ")
	switch {
	case name[0] == '/':
		c.folders = append(c.folders, family{name, terms})
		return
	case name[len(name)-1] == '*':
		c.prefixes = append(c.prefixes, family{name[:len(name)-1], name})
	}
	c.entries = append(c.entries, entry{kind, terms, agent, c.latest[name]})
	c.latest[name] = int32(len(c.entries) - 1)
}

// canonical is the name under which the table lists a program, or "" if it does not.
func (c *Catalog) canonical(name string) string {
	at := c.latest[name]
	if at == 0 {
		// postgres-16, clangd-19, php-fpm8.3.
		if bare := unversioned(name); bare != name && c.latest[bare] != 0 {
			return c.canonical(bare)
		}
		for _, f := range c.prefixes {
			if strings.HasPrefix(name, f.part) {
				return f.name
			}
		}
		return ""
	}
	if c.entries[at].kind == alias {
		return c.entries[at].terms
	}
	return name
}

// installedAt is the program whose own folder holds path, for those whose file has no telling name.
func (c *Catalog) installedAt(path string) string {
	for _, f := range c.folders {
		if strings.Contains(path, f.part) {
			return f.name
		}
	}
	return ""
}

// match is what the table says of a program with certain arguments.
type match struct {
	kind       Kind
	subcommand string
	agent      string
	conditions int

	channel, incidental, wrapper, headless, launcher, relay, job, display, bundled, guessed bool
}

// lookup returns the entry with the most conditions that args meet; of equals, the first in the table.
func (c *Catalog) lookup(program string, args []string) (best match, found bool) {
	for at := c.latest[program]; at != 0; at = c.entries[at].next {
		if m, ok := c.entries[at].match(args); ok && m.conditions >= best.conditions {
			best, found = m, true
		}
	}
	return best, found
}

func (e entry) match(args []string) (match, bool) {
	has := func(trait string) bool { return strings.Contains(e.terms, trait) }
	m, rest := match{
		kind: e.kind, agent: e.agent,
		channel: has("+channel"), incidental: has("+incidental"), wrapper: has("+wrapper"), headless: has("+headless"),
		launcher: has("+launcher"), relay: has("+relay"), job: has("+job"), display: has("+display"),
	}, args
	for term := range strings.FieldsSeq(e.terms) {
		var ok bool
		switch {
		case term[0] == '+':
			continue
		case term[0] == '-':
			ok = hasFlag(args, term)
		case term[0] == '^':
			ok = hasLetter(args, term[1])
		case term == "!":
			ok = len(args) == 0
		case term[0] == '~':
			ok = slices.Contains(args, term[1:])
		default:
			if rest, ok = cutSubcommand(rest, term); ok {
				m.subcommand += " " + term
			}
		}
		if !ok {
			return m, false
		}
		m.conditions++
	}
	return m, true
}

// kernelNameLimit is the length at which Linux cuts a name. macOS keeps one byte more.
const kernelNameLimit = 15

// Notable reports whether a process with this kernel name may be worth reading the command line of, although it is
// not detached. A name that may have been cut always is, since its lost end could be "-mcp".
func (c *Catalog) Notable(kernelName string) bool {
	const mostNames = 4096
	c.notableMu.Lock()
	defer c.notableMu.Unlock()
	answer, known := c.notable[kernelName]
	if !known {
		if c.notable == nil || len(c.notable) >= mostNames {
			c.notable = map[string]bool{}
		}
		answer = c.isNotable(kernelName)
		c.notable[kernelName] = answer
	}
	return answer
}

func (c *Catalog) isNotable(kernelName string) bool {
	if len(kernelName) >= kernelNameLimit {
		return true
	}
	whole := normal(kernelName)
	first, _, _ := strings.Cut(kernelName, " ")
	first = normal(first)
	for _, added := range c.additions {
		if added.pattern != nil || withoutExtension(normal(base(added.Program))) == withoutExtension(first) || normal(base(added.Program)) == whole {
			return true
		}
	}
	if among(first, "mainthread", "node-mainthread", "exe", "agent", "reap", "agent-reaper", "janitor", "wooster") {
		return true
	}
	return isVersion(first) || isGeneric(first) || isRuntime(first) || withoutExtension(first) != first || conventionalKind(first) != Unlisted ||
		c.hasNotableEntry(whole) || c.hasNotableEntry(first)
}

// MayRelay reports whether a process with this kernel name may be a tunnel.
func (c *Catalog) MayRelay(kernelName string) bool {
	for at := c.latest[c.canonical(normal(kernelName))]; at != 0; at = c.entries[at].next {
		if strings.Contains(c.entries[at].terms, "+relay") {
			return true
		}
	}
	return false
}

func (c *Catalog) hasNotableEntry(name string) bool {
	for at := c.latest[c.canonical(name)]; at != 0; at = c.entries[at].next {
		if kind := c.entries[at].kind; kind != tool && kind != App && kind != SharedDaemon {
			return true
		}
	}
	return false
}
