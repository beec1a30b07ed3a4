package catalog

import "strings"

func throughPackageManager(from target) (target, bool) {
	rest := operands(from.args, npmFlags)
	if len(rest) > 2 && rest[0] == "workspace" {
		rest = rest[2:]
	}
	switch {
	case len(rest) == 0:
		return from, false
	case among(rest[0], "exec", "x", "dlx"):
		if run, ok := launch(operands(rest[1:], npmFlags), module); ok {
			return run, true
		}
	case among(rest[0], "run", "run-script"):
		rest = operands(rest[1:], npmFlags)
	}
	return projectTask(from, rest[min(1, len(rest)):]), true
}

// projectTask is a launcher's command line up to the name of the task, after which come args.
func projectTask(from target, args []string) target {
	name := base(from.path)
	for _, word := range from.args[:len(from.args)-len(args)] {
		name += " " + head(word, longestPath)
	}
	// A package manager does these itself, and bun runs its own tests.
	works := among(name[strings.IndexByte(name, ' ')+1:], "install", "i", "ci", "add", "update", "publish") || name == "bun test"
	return target{path: name, args: args, form: task, wrapper: !works}
}

func throughEnvironment(from target) (target, bool) {
	rest := operands(from.args, uvFlags)
	as := executable
	if len(rest) > 0 && rest[0] == "tool" {
		rest, as = operands(rest[1:], uvFlags), module
	}
	if len(rest) == 0 || !among(rest[0], "run", "uvx", "exec") {
		return from, false
	}
	command := operands(rest[1:], uvFlags)
	if base(from.path) == "pipx" || hasFlag(rest[:len(rest)-len(command)], "-m", "--module") {
		as = module
	} else if len(command) > 0 && withoutExtension(command[0]) != command[0] {
		as = script
	}
	return launch(command, as)
}

func throughBuild(from target) (target, bool) {
	rest, ok := cutSubcommand(from.args, "run")
	if !ok {
		return from, false
	}
	if base(from.path) == "go" {
		if rest = operands(rest, buildFlags); len(rest) > 0 && strings.Trim(rest[0], "./") != "" {
			return launch(rest, script)
		}
		return projectTask(from, rest[min(1, len(rest)):]), true
	}
	own := operands(rest, " --bin -p --package --example --features -F --manifest-path --profile --target ")
	for _, flag := range [...]string{"--bin", "--example", "--package", "-p"} {
		if name, _ := flagValue(rest, flag); name != "" {
			return target{path: name, args: own, form: module, wrapper: true}, true
		}
	}
	return projectTask(from, rest), true
}

func throughPrefix(from target) (target, bool) {
	name, valued := base(from.path), prefixFlags
	switch name {
	case "caffeinate":
		valued = " -t -w "
	case "setsid":
		valued = ""
	}
	rest := operands(from.args, valued)
	if strings.HasSuffix(name, "timeout") && len(rest) > 0 {
		rest = rest[1:]
	}
	for len(rest) > 0 && isAssignment(rest[0]) {
		rest = rest[1:]
	}
	return launch(rest, executable)
}
