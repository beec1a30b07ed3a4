package shield

import (
	"slices"
	"strings"
)

// tool plays one builtin or program, given the words after its name.
type tool func(*shell, []text) status

// toolNamed is the list of all that is played. It returns nil for anything else.
func toolNamed(name string) tool {
	switch name {
	case "kill":
		return (*shell).kill
	case "pkill":
		return (*shell).pkill
	case "killall":
		return signaller((*shell).killall)
	case "kill-port":
		return signaller((*shell).killPort)
	case "fuser":
		return (*shell).fuser

	case "pgrep":
		return finder("pgrep", (*shell).pgrep)
	case "pidof":
		return finder("pidof", (*shell).pidof)
	case "ps":
		return finder("ps", (*shell).ps)
	case "lsof":
		return finder("lsof", (*shell).lsof)
	case "ss":
		return finder("ss", (*shell).ss)
	case "netstat":
		return finder("netstat", (*shell).netstat)

	case "grep":
		return filter(grep)
	case "egrep", "rg":
		return filter(grep, "-E")
	case "fgrep":
		return filter(grep, "-F")
	case "awk", "gawk", "mawk":
		return (*shell).awk
	case "sed":
		return neverFails(filter(sed))
	case "cut":
		return neverFails(filter(cut))
	case "tr":
		return neverFails(filter(tr))
	case "head":
		return neverFails(filter(head))
	case "tail":
		return neverFails((*shell).tail)
	case "sort":
		return neverFails(filter(sortLines))
	case "uniq":
		return neverFails(filter(uniq))
	case "paste":
		return neverFails(filter(paste))
	case "wc":
		return neverFails(filter(countLines))

	case "xargs":
		return (*shell).xargs
	case "sh", "bash", "zsh", "dash", "ksh":
		return (*shell).innerShell
	case "npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun":
		return (*shell).packageRunner
	}
	if flags, isWrapper := wrapperFlags(name); isWrapper {
		return func(s *shell, words []text) status { return s.wrapper(name, flags, words) }
	}
	return builtinNamed(name)
}

// options are a tool's arguments, read as getopt reads them.
type options struct {
	given    map[byte][]string // the values of each flag, which are empty for one that takes none
	operands []string
}

// grammar says how to read a tool's arguments.
type grammar struct {
	// short has a letter for each flag that is played, with a colon after one that takes a value.
	short string
	// long pairs the long flags with their letters: "full=f exact=x".
	long string
	// inOrder says that the first operand ends the flags, as it does for all of macOS's tools.
	inOrder bool
}

// read fails for a flag that is not played.
func (g grammar) read(args []string) (o options, ok bool) {
	o.given = map[byte][]string{}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			o.operands, args = append(o.operands, args...), nil
			continue
		case len(arg) < 2 || arg[0] != '-':
			o.operands = append(o.operands, arg)
			if g.inOrder {
				o.operands, args = append(o.operands, args...), nil
			}
			continue
		case arg[1] == '-':
			name, value, _ := strings.Cut(arg[2:], "=")
			_, letter, found := strings.Cut(" "+g.long, " "+name+"=")
			if !found {
				return o, false
			}
			arg = "-" + letter[:1] + value
		}
		for letters := arg[1:]; letters != ""; {
			letter, value := letters[0], ""
			letters = letters[1:]
			if letter == ':' || strings.IndexByte(g.short, letter) < 0 {
				return o, false
			}
			switch takesValue := strings.Contains(g.short, string(letter)+":"); {
			case takesValue && letters != "":
				value, letters = letters, ""
			case takesValue && len(args) > 0:
				value, args = args[0], args[1:]
			case takesValue:
				return o, false
			}
			o.given[letter] = append(o.given[letter], value)
		}
	}
	return o, true
}

// has reports whether any of these flags was given.
func (o options) has(letters string) bool {
	return slices.ContainsFunc([]byte(letters), func(letter byte) bool { return o.given[letter] != nil })
}

// value is that of the last use of a flag.
func (o options) value(letter byte) string {
	if all := o.given[letter]; all != nil {
		return all[len(all)-1]
	}
	return ""
}

// list returns the items of a flag whose values are separated by commas or spaces.
func (o options) list(letter byte) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(o.given[letter], " "), ",", " "))
}
