package catalog

import "strings"

// form is how a command line refers to what it runs.
type form uint8

const (
	executable form = iota
	script          // a file given to an interpreter
	module          // a package, Python module or Java class
	task            // an entry of the project's own, as in `npm run dev`
	inline          // code on the command line, or none at all
)

// target is the program at the end of a chain of interpreters and launchers.
type target struct {
	path    string
	args    []string
	form    form
	wrapper bool
	watched bool // its interpreter restarts it when files change
}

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
func isRuntime(name string) bool { return isShell(name) || stepFor(name) != nil }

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
	if watched := run.watched; run.form == script && run.path == "run" {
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
			return target{path: "execnet", form: task}, true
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
	rest, _ := cutSubcommand(from.args, "exec")
	if rest == nil {
		rest = from.args
	}
	run, ok := runs(operands(rest, " --roll-forward --runtimeconfig --depsfile "), script)
	return run, ok && (strings.HasSuffix(run.path, ".dll") || strings.HasSuffix(run.path, ".exe"))
}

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
	return target{path: name, args: args, form: task, wrapper: true}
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

// packageName drops the version or extras from a package as it is given to npx or uvx.
func packageName(spec string) string {
	if end := strings.IndexAny(spec[min(1, len(spec)):], "@=<>[#"); end >= 0 {
		return spec[:end+1]
	}
	return spec
}

// npmPackage is the installed package that a file belongs to, or "".
func npmPackage(path string) string {
	const modules = "node_modules/"
	at := strings.LastIndex(path, modules)
	if at < 0 {
		return ""
	}
	inside := path[at+len(modules):]
	name, rest, _ := strings.Cut(inside, "/")
	switch {
	case name == ".bin":
		return ""
	case strings.HasPrefix(name, "@") && rest != "":
		scoped, _, _ := strings.Cut(rest, "/")
		return inside[:len(name)+1+len(scoped)]
	}
	return name
}
