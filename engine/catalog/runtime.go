package catalog

import "strings"

// The flags that take a value, for each program that runs others.
const (
	nodeFlags   = " -r --require --import --loader --experimental-loader -C --conditions --env-file --title --watch-path --inspect-port --max-old-space-size --disable-warning --tsconfig --project -P --preload --cwd --config -c --import-map --filter --ignore --include --exclude "
	npmFlags    = " -p --package --prefix -C --dir --cwd -w --workspace --filter -F --registry --cache --loglevel --userconfig --node-options "
	uvFlags     = " --from --with -w --with-editable --with-requirements --python -p --directory --project --package --extra --group --env-file --index --index-url --default-index --extra-index-url --cache-dir --config-file --spec --pip-args -C -n --name -e --environment "
	javaFlags   = " -cp -classpath --class-path -p --module-path --add-opens --add-exports --add-modules --add-reads --patch-module "
	buildFlags  = " -tags -ldflags -gcflags -C -mod -exec "
	prefixFlags = " -u --unset -C --chdir -n -s --signal -k --kill-after -w -e -o -c -t -f "
)

// step reads the arguments of an interpreter or launcher, and returns what it runs.
type step func(from target) (target, bool)

// SendsByWriting reports whether a runtime sends on its sockets with write calls, which Linux counts. Most use send.
func SendsByWriting(exe string) bool { return among(unversioned(base(exe)), "node", "nodejs") }

func stepFor(name string) step {
	if strings.HasPrefix(name, "python3.") {
		name = "python"
	}
	switch unversioned(name) {
	case "node", "nodejs", "ts-node", "ts-node-esm", "vite-node", "babel-node":
		return throughNode
	case "tsx":
		return throughTsx
	case "bun":
		return throughBun
	case "deno":
		return throughDeno
	case "python", "pythonw", "pypy":
		return throughPython
	case "ruby", "jruby", "perl", "php", "lua", "luajit", "rscript":
		return throughInterpreter
	case "java":
		return throughJava
	case "dotnet", "mono":
		return throughDotnet
	case "npm", "npm-cli", "pnpm", "yarn", "yarnpkg":
		return throughPackageManager
	case "npx", "npx-cli", "pnpx", "bunx":
		return func(from target) (target, bool) { return launch(operands(from.args, npmFlags), module) }
	case "uvx":
		return func(from target) (target, bool) { return launch(operands(from.args, uvFlags), module) }
	case "uv", "pipx", "poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "conda", "bundle", "bundler":
		return throughEnvironment
	case "go", "cargo":
		return throughBuild
	case "env", "nohup", "setsid", "nice", "time", "timeout", "gtimeout", "stdbuf", "caffeinate", "exec", "command", "cross-env", "corepack", "disclaimer":
		return throughPrefix
	}
	return nil
}

// isRuntime reports whether a program's name says nothing of what it is doing.
func isRuntime(name string) bool { return IsShell(name) || stepFor(name) != nil }

// resolve follows interpreters and launchers to what they run.
func resolve(run target) target {
	const deepest = 8
	for range deepest {
		step := stepFor(run.runtimeName())
		if step == nil {
			break
		}
		next, ok := step(run)
		if !ok {
			break
		}
		next.path = head(next.path, longestScript)
		next.wrapper, next.watched = next.wrapper || run.wrapper, next.watched || run.watched
		run = next
	}
	return run
}

// runtimeName is the name by which the target could be an interpreter or a launcher. The user's own env.js is none.
func (t target) runtimeName() string {
	name := normal(base(t.path))
	switch bare := withoutExtension(name); {
	case t.form == task || t.form == inline:
		return ""
	case t.form == module:
		return normal(packageName(t.path))
	case bare == "cli" && npmPackage(t.path) == "tsx":
		return "tsx"
	case bare == name || among(unversioned(bare), "npm-cli", "npx-cli", "pnpm", "yarn"):
		return bare
	}
	return ""
}

func runs(args []string, as form) (target, bool) {
	if len(args) == 0 || args[0] == "" {
		return target{}, false
	}
	return target{path: args[0], args: args[1:], form: as}, true
}

func launch(args []string, as form) (target, bool) {
	run, ok := runs(args, as)
	run.wrapper = true
	return run, ok
}

// interpret finds the script among an interpreter's arguments, and the flags that come before it.
func interpret(from target, args []string, valued string, inlineFlags ...string) (run target, flags []string) {
	rest := operands(args, valued)
	flags = args[:len(args)-len(rest)]
	if len(rest) == 0 || rest[0] == "-" || rest[0] == "" || hasFlag(flags, inlineFlags...) {
		return target{path: from.path, args: args, form: inline}, flags
	}
	return target{path: rest[0], args: rest[1:], form: script}, flags
}

func throughNode(from target) (target, bool) {
	run, flags := interpret(from, from.args, nodeFlags, "-e", "--eval", "-p", "--print", "-pe")
	run.watched = hasFlag(flags, "--watch", "--watch-path", "--hot")
	return run, true
}

func throughTsx(from target) (target, bool) {
	rest, watched := cutSubcommand(from.args, "watch")
	if watched {
		from.args = rest
	}
	run, _ := throughNode(from)
	run.wrapper, run.watched = true, run.watched || watched
	return run, true
}

func throughBun(from target) (target, bool) {
	run, _ := throughNode(from)
	if run.form == script && run.path == "x" {
		return launch(operands(run.args, npmFlags), module)
	}
	watched := run.watched
	if run.form == script && run.path == "run" {
		run, _ = throughNode(target{path: from.path, args: run.args})
		run.watched = run.watched || watched
	}
	if run.form == script && !strings.ContainsAny(run.path, "./") {
		return projectTask(from, run.args), true
	}
	return run, true
}

func throughDeno(from target) (target, bool) {
	rest := operands(from.args, nodeFlags)
	switch {
	case len(rest) > 1 && rest[0] == "task":
		return projectTask(from, rest[2:]), true
	case len(rest) > 1 && among(rest[0], "run", "serve", "x"):
		from.args = rest[1:]
	case len(rest) > 0 && rest[0] == "eval":
		return target{path: from.path, args: rest, form: inline}, true
	case len(rest) > 0 && !strings.ContainsAny(head(rest[0], longestPath), "./:"):
		return from, false
	}
	run, _ := throughNode(from)
	if strings.HasPrefix(run.path, "npm:") || strings.HasPrefix(run.path, "jsr:") {
		run.path, run.form = run.path[len("npm:"):], module
	}
	return run, true
}

func throughPython(from target) (target, bool) {
	run, flags := interpret(from, from.args, " -W -X ", "-c", "-uc", "-Ic")
	for i, flag := range flags {
		if strings.HasPrefix(flag, "-m") && len(flag) > 2 {
			return target{path: flag[2:], args: from.args[i+1:], form: module}, true
		}
		if len(flag) <= 4 && flag[len(flag)-1] == 'm' && !strings.HasPrefix(flag, "--") {
			return runs(from.args[i+1:], module)
		}
	}
	// Python's pools start their members with a line of code that imports the module to run.
	if run.form == inline && len(flags) < len(from.args) {
		code := from.args[len(flags)]
		if strings.HasPrefix(code, "from multiprocessing.") {
			name, _, _ := strings.Cut(code[len("from "):], " ")
			return target{path: name, form: module}, true
		}
		if code == "import sys;exec(eval(sys.stdin.readline()))" {
			return target{path: "execnet", form: module}, true
		}
	}
	return run, true
}

func throughInterpreter(from target) (target, bool) {
	if hasFlag(from.args, "-S") && strings.HasPrefix(base(from.path), "php") {
		return from, false
	}
	run, _ := interpret(from, from.args, " -I -C -d ", "-e", "-E", "-r", "-ne", "-pe", "-le")
	return run, true
}

func throughJava(from target) (target, bool) {
	rest := operands(from.args, javaFlags)
	for len(rest) > 0 && strings.HasPrefix(rest[0], "@") {
		rest = operands(rest[1:], javaFlags)
	}
	if application, _ := flagValue(from.args, "-Declipse.application"); application != "" {
		return target{path: application, args: rest, form: module}, true
	}
	run, ok := runs(rest, module)
	if strings.HasSuffix(run.path, ".jar") {
		run.form = script
	} else {
		run.path = base(run.path) // a main class may follow the name of its module
	}
	return run, ok
}

func throughDotnet(from target) (target, bool) {
	rest, found := cutSubcommand(from.args, "exec")
	if !found {
		rest = from.args
	}
	run, ok := runs(operands(rest, " --roll-forward --runtimeconfig --depsfile "), script)
	return run, ok && (strings.HasSuffix(run.path, ".dll") || strings.HasSuffix(run.path, ".exe"))
}
