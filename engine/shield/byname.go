package shield

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
)

// longestName is how much of a program's name Linux keeps.
const longestName = 15

func (s *shell) readCommands() { s.machine.Read(proc.Command, s.machine.Snapshot.Processes...) }

// shortName is what a tool matches unless it is asked for the whole command line. macOS's tools go by the first argument.
func (s *shell) shortName(p *proc.Process) string {
	if s.Mac && len(p.Args) > 0 {
		return path.Base(p.Args[0])
	}
	return p.Name
}

func commandLine(p *proc.Process) string {
	if len(p.Args) == 0 {
		return p.Name
	}
	return strings.ReplaceAll(p.UnmaskedLine(), "\n", " ")
}

// isAncestor reports whether p is the agent, or above it.
func (s *shell) isAncestor(p *proc.Process) bool {
	above := s.machine.Agent
	for range deepestNesting {
		if above == nil || above == p {
			break
		}
		above = s.machine.Snapshot.ParentOf(above)
	}
	return above == p
}

// userIDs turns the users that a tool was given into numbers. It fails for a name that only the system could look up.
func (s *shell) userIDs(users []string) (ids []string, ok bool) {
	for _, user := range users {
		switch _, err := strconv.Atoi(user); {
		case err == nil:
			ids = append(ids, user)
		case user == s.Variables["USER"]:
			ids = append(ids, strconv.Itoa(s.machine.Snapshot.UID))
		case user == "root":
			ids = append(ids, "0")
		default:
			return nil, false
		}
	}
	return ids, true
}

// allows reports whether a list of numbers is empty, or holds this one.
func allows(list []string, number int) bool {
	return len(list) == 0 || slices.Contains(list, strconv.Itoa(number))
}

func (s *shell) pgrepGrammar() grammar {
	if s.Mac {
		return grammar{short: "afilnoqvxd:g:P:u:U:", inOrder: true}
	}
	return grammar{
		short: "aAcefilnoqvxd:g:O:P:s:u:U:Z:",
		long: "list-full=a ignore-ancestors=A count=c echo=e full=f ignore-case=i list-name=l newest=n oldest=o inverse=v exact=x " +
			"delimiter=d pgroup=g older=O parent=P session=s euid=u uid=U signal=Z",
	}
}

// search is the part that pgrep and pkill share.
func (s *shell) search(o options) (found []*proc.Process, ok bool) {
	users, ok := s.userIDs(slices.Concat(o.list('u'), o.list('U')))
	older, err := strconv.ParseFloat(o.value('O'), 64)
	noCriteria := len(o.operands) == 0 && !o.has("gOPsuUno")
	// Only macOS takes several patterns, and there a flag that follows the first is one more.
	if !ok || o.has("O") && err != nil || noCriteria || len(o.operands) > 1 && !s.Mac || o.has("n") && s.startedJob {
		return nil, false
	}
	matches, ok := compileAll(o.operands, dialect{extended: true, plainPOSIX: s.Mac, whole: o.has("x"), ignoreCase: o.has("i")})
	if !ok {
		return nil, false
	}
	subject := s.shortName
	if o.has("f") {
		subject = commandLine
	}
	if o.has("f") || s.Mac {
		s.readCommands()
	}
	skipsAncestors := o.has("A") || s.Mac && !o.has("a")
	parents, groups, sessions := o.list('P'), o.list('g'), o.list('s')
	found = s.where(func(p *proc.Process) bool {
		selected := allows(users, p.UID) && allows(parents, p.Parent) && allows(groups, p.Group) && allows(sessions, p.Session) &&
			(!o.has("O") || s.machine.Snapshot.Now.Sub(p.Started).Seconds() >= older) && (len(o.operands) == 0 || matches.MatchString(subject(p)))
		return selected != o.has("v") && (!skipsAncestors || !s.isAncestor(p))
	})
	byAge := func(a, b *proc.Process) int { return a.Compare(b.ID) }
	switch {
	case len(found) > 0 && o.has("n"):
		return []*proc.Process{slices.MaxFunc(found, byAge)}, true
	case len(found) > 0 && o.has("o"):
		return []*proc.Process{slices.MinFunc(found, byAge)}, true
	}
	return found, true
}

func (s *shell) pgrep(args []string) (printed string, found, ok bool) {
	o, ok := s.pgrepGrammar().read(args)
	if !ok {
		return "", false, false
	}
	processes, ok := s.search(o)
	lines := pidsOf(processes)
	for i, p := range processes {
		switch {
		case !s.Mac && o.has("a"), s.Mac && o.has("l") && o.has("f"):
			s.machine.Read(proc.Command, p)
			lines[i] += " " + commandLine(p)
		case o.has("l"):
			lines[i] += " " + s.shortName(p)
		}
	}
	switch {
	case o.has("q"):
		lines = nil
	case o.has("c"):
		lines = []string{strconv.Itoa(len(lines))}
	case o.has("d") && len(lines) > 0:
		lines = []string{strings.Join(lines, o.value('d'))}
	}
	return asLines(lines), len(processes) > 0, ok
}

// pkill leaves alone the children or the group of a PID that was given, but not those of one that was searched for.
func (s *shell) pkill(words []text) status {
	args, allKnown := values(words)
	if allKnown && unknownFrom(words...).foundBy == "" && namesOnlyPIDs("pgrep", withoutSignal(args, len(args))) {
		return either
	}
	return signaller((*shell).signalMatches)(s, words)
}

func (s *shell) signalMatches(args []string) (found, ok bool) {
	// macOS takes a signal only as the first argument.
	among := len(args)
	if s.Mac {
		among = 1
	}
	o, ok := s.pgrepGrammar().read(withoutSignal(args, among))
	if !ok || !s.Mac && o.has("alvd") {
		return false, false
	}
	processes, ok := s.search(o)
	if !onlyProbes(args) {
		s.signal("pkill", processes)
	}
	return len(processes) > 0, ok
}

func (s *shell) killall(args []string) (found, ok bool) {
	flags := grammar{short: "eIgqrvws:u:", long: "exact=e ignore-case=I process-group=g quiet=q regexp=r verbose=v wait=w signal=s user=u"}
	if s.Mac {
		flags = grammar{short: "emqvzc:u:", inOrder: true} // -s and -d only show what would be done
	}
	o, ok := flags.read(withoutSignal(args, len(args)))
	users, knowsUsers := s.userIDs(o.list('u'))
	names := append(o.operands, o.given['c']...)
	if !ok || !knowsUsers || len(names)+len(users) == 0 {
		return false, false
	}
	byPattern := o.has("rm")
	matches, ok := compileAll(names, dialect{extended: true, plainPOSIX: s.Mac, fixed: !byPattern, whole: !byPattern, ignoreCase: o.has("I")})
	if !ok {
		return false, false
	}
	byPath := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "/") })
	if s.Mac || byPath {
		s.readCommands()
	}
	processes := s.where(func(p *proc.Process) bool {
		return allows(users, p.UID) && (len(names) == 0 || s.isCalled(p, matches) || !s.Mac && byPath && slices.Contains(names, p.Exe))
	})
	if o.has("g") {
		named := processes
		processes = s.where(func(p *proc.Process) bool {
			return slices.ContainsFunc(named, func(other *proc.Process) bool { return other.Group == p.Group })
		})
	}
	if !onlyProbes(args) {
		s.signal("killall", processes)
	}
	return len(processes) > 0, true
}

// isCalled is killall's test. Where Linux has cut a name short, it finds the rest among the arguments.
func (s *shell) isCalled(p *proc.Process, matches *regexp.Regexp) bool {
	if s.Mac || len(p.Name) < longestName {
		return matches.MatchString(s.shortName(p))
	}
	s.machine.Read(proc.Command, p)
	return matches.MatchString(p.Name) || slices.ContainsFunc(p.Args, func(arg string) bool {
		return strings.HasPrefix(path.Base(arg), p.Name) && matches.MatchString(path.Base(arg))
	})
}

func (s *shell) pidof(args []string) (printed string, found, ok bool) {
	o, ok := grammar{short: "sxqzo:"}.read(args)
	if !ok || s.Mac || o.has("s") && s.startedJob {
		return "", false, false // macOS has no pidof of its own
	}
	s.readCommands()
	var pids []string
	for _, name := range o.operands {
		isNamed := func(file string) bool { return file != "" && (file == name || path.Base(file) == name) }
		named := pidsOf(s.where(func(p *proc.Process) bool {
			isScript := o.has("x") && len(p.Args) > 1 && isNamed(p.Args[1]) && strings.HasPrefix(path.Base(name), p.Name)
			return len(p.Args) > 0 && (isNamed(p.Args[0]) || isNamed(p.Exe) || isScript) && !slices.Contains(o.list('o'), strconv.Itoa(p.PID))
		}))
		slices.Reverse(named)
		if o.has("s") {
			named = named[:min(len(named), 1)]
		}
		pids = append(pids, named...)
	}
	if len(pids) == 0 || o.has("q") {
		return "", len(pids) > 0, true
	}
	return strings.Join(pids, " ") + "\n", true, true
}
