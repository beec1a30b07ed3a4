package catalog

import (
	"slices"
	"strings"
)

// These bound the work on a huge command line. What names a program comes early.
const (
	mostArguments = 256
	longestPath   = 1024
	longestScript = 16 << 10
)

func head(text string, limit int) string { return text[:min(len(text), limit)] }

func base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func among(word string, words ...string) bool { return slices.Contains(words, word) }

// anyPart reports whether test, such as strings.HasSuffix, finds one of the parts in text.
func anyPart(test func(text, part string) bool, text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return test(text, part) })
}

// normal spells a file's name as the table does. It drops the dash of a login shell, the colon of a title, and what
// npm and Nix add to the name of the real executable.
func normal(name string) string {
	name = strings.TrimLeft(strings.ToLower(head(name, longestPath)), "-.")
	for _, suffix := range [...]string{":", ".exe", "-wrapped", ".appimage"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return strings.ReplaceAll(name, " ", "-")
}

func unversioned(name string) string { return strings.TrimRight(name, "0123456789.-") }

func isVersion(name string) bool {
	return strings.Contains(name, ".") && '0' <= name[0] && name[0] <= '9'
}

func withoutExtension(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot > 0 && among(name[dot+1:], "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "pyz", "rb", "php", "phar", "pl", "sh", "jar", "dll", "go", "lua") {
		return name[:dot]
	}
	return name
}

// splitTitle undoes what setting a title does to a command line: one string, padded with NULs or spaces.
func splitTitle(exe string, args []string) (_ []string, titled bool) {
	args = args[:min(len(args), mostArguments)]
	for len(args) > 0 && args[len(args)-1] == "" {
		args = args[:len(args)-1]
	}
	if len(args) == 0 {
		return []string{exe}, false
	}
	title := strings.TrimRight(head(args[0], longestScript), "\x00 ")
	// macOS shows what is left of the old arguments and variables after a title.
	isPath := strings.HasPrefix(title, "/") || strings.HasPrefix(title, ".") || title == base(exe)
	if len(args) > 1 && (isPath || !strings.Contains(title, " ")) {
		return args, false
	}
	end := programEnd(exe, title)
	split := []string{title[:end]}
	for word := range strings.FieldsSeq(title[end:]) {
		if split = append(split, word); len(split) == mostArguments {
			break
		}
	}
	return split, len(split) > 1
}

// programEnd finds where the program's path, which may hold spaces, ends in a title.
func programEnd(exe, title string) int {
	beforeFlags, _, _ := strings.Cut(title, " -")
	if name := base(exe); name != "" {
		if strings.HasPrefix(title+" ", name+" ") {
			return len(name)
		}
		if at := strings.Index(beforeFlags+" ", "/"+name+" "); at >= 0 && title[0] == '/' && !strings.Contains(title[:at+1], " /") {
			return at + 1 + len(name)
		}
	}
	if at := strings.LastIndex(beforeFlags, ".app/Contents/MacOS/"); at >= 0 && title[0] == '/' && !strings.Contains(title[:at], " /") {
		bundle, name := base(title[:at]), at+len(".app/Contents/MacOS/")
		if strings.HasPrefix(title[name:]+" ", bundle+" ") {
			return name + len(bundle)
		}
		word, _, _ := strings.Cut(title[name:], " ")
		return name + len(word)
	}
	word, _, _ := strings.Cut(title, " ")
	return len(word)
}

// lineOf joins the start of a command line.
func lineOf(args []string) string {
	var line strings.Builder
	for i, arg := range args {
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(head(arg, longestScript))
		if line.Len() > longestScript {
			break
		}
	}
	return line.String()
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func isAssignment(arg string) bool {
	name, _, ok := strings.Cut(head(arg, longestPath), "=")
	return ok && name != "" && !strings.ContainsAny(name, "/- ")
}

// flagValue returns the value of --flag=value or --flag value.
func flagValue(args []string, flag string) (value string, found bool) {
	for i, arg := range args {
		switch rest, ok := strings.CutPrefix(arg, flag); {
		case arg == "--":
			return "", false
		case ok && rest == "" && i+1 < len(args) && !isFlag(args[i+1]):
			return args[i+1], true
		case ok && rest == "":
			return "", true
		case ok && rest[0] == '=':
			return rest[1:], true
		}
	}
	return "", false
}

func hasFlag(args []string, flags ...string) bool {
	for _, flag := range flags {
		if value, found := flagValue(args, flag); found && value != "false" {
			return true
		}
	}
	return false
}

// cutSubcommand returns what follows word, if that is the first operand. An argument after a flag may be the flag's
// value, so it is passed over; after a flag that takes a prompt or a name, it is never the subcommand.
func cutSubcommand(args []string, word string) (rest []string, found bool) {
	previous := ""
	for i, arg := range args {
		switch {
		case arg == word && !among(previous, "-p", "--print", "--prompt", "-m", "--model", "--name", "--profile", "--mode", "--resume", "-C"):
			return args[i+1:], true
		case arg == "--", !isFlag(arg) && (!isFlag(previous) || strings.Contains(head(previous, longestPath), "=")):
			return nil, false
		}
		previous = arg
	}
	return nil, false
}

// operands drops the leading flags. Those in valued, a list with a space around each, take the next argument too.
func operands(args []string, valued string) []string {
	for len(args) > 0 && isFlag(args[0]) {
		if args[0] == "--" {
			return args[1:]
		}
		if len(args) > 1 && listed(valued, args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func listed(list, word string) bool {
	return len(word) < len(list) && strings.Contains(list, " "+word+" ")
}

// isChannel reports whether a program, started with args, only serves its stdin and stdout.
func isChannel(m match, args []string) bool {
	if m.kind == tool || m.kind.protects() {
		return false
	}
	transport, _ := flagValue(args, "--transport")
	switch {
	case m.kind == Worker, transport == "stdio", m.kind == MCPServer && m.incidental:
		return true
	case servesNetwork(m.kind, args):
		return false
	case m.channel, m.kind == MCPServer, m.kind == LanguageServer, hasFlag(args, "--stdio"):
		return true
	case m.kind != Agent:
		return false
	}
	input, _ := flagValue(args, "--input-format")
	mode, _ := flagValue(args, "--mode")
	_, acp := cutSubcommand(args, "acp")
	return acp || input == "stream-json" || mode == "rpc" || hasFlag(args, "--acp", "--experimental-acp")
}

func servesNetwork(kind Kind, args []string) bool {
	for i, arg := range args {
		flag, value, joined := strings.Cut(head(arg, longestPath), "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch flag {
		case "--port", "-port", "--http", "-http", "--sse", "--streamable-http", "--http-port", "--sse-port", "--tcp", "--ws", "--socket", "--sdk-url":
			return true
		case "--listen", "-listen":
			if !strings.HasPrefix(value, "stdio") {
				return true
			}
		case "--transport", "-transport", "-t", "--mode":
			if isNetworkTransport(value) {
				return true
			}
		case "-p":
			if kind != Agent && isNumber(head(value, longestPath)) {
				return true
			}
		}
		if kind == MCPServer && !isFlag(arg) && (i == 0 || !isFlag(args[i-1])) && isNetworkTransport(arg) {
			return true
		}
	}
	return false
}

func isNetworkTransport(word string) bool {
	return among(strings.ToLower(head(word, 20)), "http", "sse", "streamable-http", "streamable_http", "streamablehttp", "streamable", "httpstream", "http-stream", "ws", "websocket", "tcp")
}
