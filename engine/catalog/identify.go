package catalog

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
)

const longestName = 48

// Identify says what a process runs. exe is the path of its executable, and may be empty.
func (c *Catalog) Identify(exe string, args []string) Program {
	args, titled := splitTitle(exe, args)
	if args[0] == "" && exe == "" {
		return Program{}
	}
	if isReaper(exe, args[0]) {
		return Program{Kind: Reaper, Name: shortName(base(args[0])), Key: "agent-reaper"}
	}
	run := target{path: head(args[0], longestPath), args: args[1:]}
	// An agent that carries its own interpreter starts it under the agent's name.
	renamed := len(args) > 1 && isRuntime(base(exe)) && c.installedAt(exe) != ""
	if run.path == "" || run.path == "/proc/self/exe" && exe != "" || renamed {
		run.path = exe
	}
	if titled && len(args) > 1 && strings.HasPrefix(args[1], "(vitest") {
		return vitestTitle(args)
	}
	if titled && args[0] == "[pytest-xdist" {
		return Program{Kind: Worker, Name: "pytest worker", Key: "pytest worker", Subject: args[0], Channel: true}
	}
	p, run := c.describe(exe, run, 0)
	if p.Kind == Browser {
		p.Profile, p.Reattachable = browserProfile(run, titled)
		p.DebugPipe, p.DebugPort = hasDebugPipe(run.args), hasFlag(run.args, "--remote-debugging-port")
	}
	p = c.amend(p, run, args)
	if p.Agent != "" {
		describeAgent(&p, exe, run)
	}
	if file := base(run.path); file != base(args[0]) && isMaskedIn(args, file) {
		// What was taken for the script or package is the value of a flag such as --token.
		p.Name, p.Key, p.Subject = shortName(base(args[0])), digest(p.Key), ""
	}
	if !appearsIn(args, p.Subject) || mask.Text(p.Subject) != p.Subject {
		p.Subject = ""
	}
	if mask.Text(p.Key) != p.Key {
		p.Key = digest(p.Key)
	}
	return p
}

func isMaskedIn(args []string, text string) bool {
	kept := mask.Clipped(args, longestScript)
	return strings.Contains(kept, mask.Hidden) && !strings.Contains(kept, text) && appearsIn(args, text)
}

func appearsIn(args []string, text string) bool {
	return strings.Contains(head(args[0], longestScript), text) || strings.Contains(lineOf(args), text)
}

func isReaper(exe, called string) bool {
	return among(base(exe), "reap", "agent-reaper") || among(base(called), "reap", "agent-reaper")
}

// vitestTitle reads `node (vitest)`, the runner, and `node (vitest 3)`, one of its pool.
func vitestTitle(args []string) Program {
	if args[1] == "(vitest)" {
		return Program{Name: "vitest", Key: "vitest", Subject: "(vitest)"}
	}
	return Program{Kind: Worker, Name: "vitest worker", Key: "vitest worker", Subject: "(vitest", Channel: true}
}

// describe identifies a command, and also returns the target that it comes down to. depth counts the shells around it.
func (c *Catalog) describe(exe string, started target, depth int) (Program, target) {
	run := resolve(started)
	if run.form == executable && IsShell(normal(base(run.path))) {
		return c.describeShell(run, depth)
	}
	if run.wrapper {
		exe = ""
	}
	p := Program{Wrapper: run.wrapper, Key: run.path, Subject: run.path}
	m, name := c.classify(exe, run)
	switch {
	case run.form == inline:
		p.Name = shortName(append([]string{base(run.path)}, run.args...)...)
		p.Key, p.Subject = base(run.path)+" "+digest(run.args...), ""
	case m.kind != Unlisted && m.kind != tool && m.kind != plain:
		p.Name = shortName(name + m.subcommand)
		p.Key = name + m.subcommand
	default:
		p.Name = shortName(withOperand(name, run)...)
	}
	if run.form == script && name == base(run.path) && withoutExtension(name) != name {
		p.Key = run.path // two projects' main.js are two programs
	}
	if isRuntime(run.runtimeName()) {
		p.Subject = ""
	}
	if m.launcher {
		p.Key += " " + digest(run.args...)
	}
	if run.watched && !m.kind.protects() && m.kind != MCPServer && m.kind != Agent {
		m.kind, m.job = Watcher, m.kind != DevServer
	}
	p.Channel = run.form != inline && isChannel(m, run.args)
	p.Wrapper, p.Relay, p.MayBeJob, p.Display, p.Bundled = p.Wrapper || m.wrapper, m.relay, m.job, m.display, m.bundled
	if m.kind != tool && m.kind != plain {
		p.Kind, p.Guessed = m.kind, m.guessed
	}
	if p.Kind == Agent || p.Kind == Supervisor {
		p.Agent = m.agent
	}
	p.IncidentalPorts = m.incidental || p.Kind == Agent || p.Kind == Browser || p.Kind == BrowserHelper
	return p, run
}

// describeAgent fills in an agent's mode, and whether its place shows that it is one.
func describeAgent(p *Program, exe string, run target) {
	agent := agents.Of(p.Agent)
	p.OneTurn = !p.Channel && (p.MayBeJob || agent.RunsOneTurn(run.args))
	p.Interactive = !p.Channel && !p.OneTurn && p.Kind == Agent && !servesNetwork(Agent, run.args) && agent.IsInteractive(run.args)
	places := append([]string{"node_modules/", "/site-packages/", "/pipx/venvs/", "/uv/tools/"}, agent.InstalledIn...)
	p.Installed = run.form == module && run.wrapper || slices.ContainsFunc(places, func(place string) bool {
		// The place of an interpreter says nothing of the script, unless the agent has brought its own.
		return strings.Contains(run.path, place) || strings.Contains(exe, place) && (run.form == executable || slices.Contains(agent.InstalledIn, place))
	})
}

// classify finds a target's kind, and the name that the user knows it by.
func (c *Catalog) classify(exe string, run target) (match, string) {
	name := run.name()
	if run.form == inline || run.form == task {
		return match{}, name
	}
	program := c.programOf(exe, run)
	m, found := c.lookup(program, run.args)
	switch {
	case m.kind == Worker && strings.Contains(program, "/"):
		name = parent(program)
	case found && !strings.ContainsAny(program, "*/") && !strings.EqualFold(name, program):
		name = program
	}
	if m.kind == Browser {
		return browserKind(m, run.args), run.name()
	}
	if !found {
		m = byConvention(run)
	}
	if bundle := appBundle(exe, run); bundle != "" && (m.kind == Unlisted || m.kind == BrowserHelper && !found || !m.kind.protects() && isAppItself(run.path)) {
		return match{kind: App, bundled: true}, bundle
	}
	if m.kind == Agent && isDesktopNamesake(run) {
		return match{kind: App}, run.name()
	}
	if (m.kind == Unlisted || m.kind == DevServer) && run.hasMCPSubcommand() {
		m = match{kind: MCPServer, subcommand: " mcp"}
	}
	return m, name
}

// programOf is the table's name for a target, or "".
func (c *Catalog) programOf(exe string, run target) string {
	file := normal(base(run.path))
	stem, pkg := withoutExtension(file), npmPackage(run.path)
	if run.form == module {
		return c.canonical(normal(packageName(run.path)))
	}
	if pkg != "" {
		if program := c.canonical(pkg + "/" + stem); program != "" {
			return program
		}
	}
	// The user's own serve.js or codex.py is not the program of that name, so only a package's command loses its extension.
	isCommand := pkg != "" && (base(parent(run.path)) == "bin" || base(pkg) == stem || c.canonical(pkg) == stem)
	if isCommand || strings.HasSuffix(file, ".jar") || strings.HasSuffix(file, ".dll") {
		file = stem
	}
	if browser, _, isHelper := strings.Cut(file, "-helper"); isHelper && hasFlag(run.args, "--type") {
		file = browser
	}
	if program := c.canonical(file); program != "" && (pkg == "" || !isGeneric(stem)) {
		return program
	}
	if program := c.canonical(pkg); program != "" && isGeneric(stem) {
		return program
	}
	if program := c.installedAt(run.path); program != "" {
		return program
	}
	if run.form != executable || exe == "" {
		return ""
	}
	if program := c.canonical(normal(base(exe))); program != "" && !isRuntime(program) {
		return program
	}
	return c.installedAt(exe)
}

// withOperand adds a short first operand to the name of an unlisted program: `sleep 1004`, `cargo build`.
func withOperand(name string, run target) []string {
	if run.form != task && len(run.args) > 0 {
		if word := run.args[0]; word != "" && len(word) <= 16 && !isFlag(word) && !strings.ContainsAny(word, "/=:@ \n(") && !mask.Changes([]string{name, word}) {
			return []string{name, word}
		}
	}
	return []string{name}
}

func shortName(parts ...string) string {
	name := mask.Clipped(parts, longestName)
	if strings.ContainsAny(name, "\n\t") {
		return strings.Join(strings.Fields(name), " ")
	}
	return name
}

// digest stands in a key for text that may be long or hold a secret.
func digest(texts ...string) string {
	sum := fnv.New32a()
	for _, text := range texts {
		_, _ = sum.Write([]byte(head(text, longestScript)))
	}
	return strconv.FormatUint(uint64(sum.Sum32()), 16)
}
