package catalog

import (
	"slices"
	"strings"
)

// byConvention classifies a program that the table does not list, by how such programs are named and called.
func byConvention(run target) match {
	if process, _ := flagValue(run.args, "--type"); isChromiumHelper(process) || process == "crashpad-handler" {
		return browserKind(match{}, run.args)
	}
	name := withoutExtension(normal(run.name()))
	kind := conventionalKind(name)
	if kind == MCPServer && isChoreAboutMCP(run) {
		kind = Unlisted
	}
	if pkg := npmPackage(run.path); kind == Unlisted && conventionalKind(pkg) == MCPServer {
		kind = MCPServer
	}
	if kind == Agent {
		agent := strings.TrimSuffix(base(name), "-acp")
		return match{kind: Agent, channel: true, agent: strings.TrimSuffix(strings.TrimSuffix(agent, "-code"), "-agent")}
	}
	return match{kind: kind, guessed: kind != Unlisted && isOwnScript(run)}
}

// conventionalKind reads the kind from a name such as mcp-server-git, foo-language-server or codex-acp.
func conventionalKind(name string) Kind {
	if strings.HasPrefix(name, "@modelcontextprotocol/server-") {
		return MCPServer
	}
	name = strings.ReplaceAll(name, "_", "-")
	switch {
	case strings.HasSuffix(name, "-acp"):
		return Agent
	case isMCPName(name):
		return MCPServer
	case strings.HasSuffix(name, "-lsp"), strings.Contains(name, "language-server"), strings.HasSuffix(name, "langserver"), strings.HasSuffix(name, "languageserver"):
		return LanguageServer
	}
	return Unlisted
}

// isMCPName recognises mcp-x, x-mcp and x-mcp-server, as a name or as one part of a package's or module's. Clients,
// tests and tools for making servers are named so too, and are left out.
func isMCPName(name string) bool {
	if !strings.Contains(name, "mcp") {
		return false
	}
	found := false
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '/' || r == '@' }) {
		parts := strings.Split(part, "-")
		for i, word := range parts {
			if among(word, "client", "host", "inspector", "test", "tests", "spec", "bench", "benchmark", "eval", "evals", "create", "install", "installer", "setup", "publisher") {
				return false
			}
			isFirst := i == 0 || i == 1 && among(parts[0], "go", "rust", "py", "python", "node", "ts", "java", "dotnet", "swift")
			isEnd := isFirst || i == len(parts)-1 || isNumber(parts[i+1]) || among(parts[i+1], "server", "stdio", "bridge", "proxy", "linux", "darwin")
			found = found || word == "mcp" && isEnd || word == "mcpserver"
		}
	}
	return found
}

// isOwnScript tells a project's own script from a program that was installed or built.
func isOwnScript(run target) bool {
	file := normal(run.name())
	stem := withoutExtension(file)
	return stem != file && run.form != module && npmPackage(run.path) == "" && !among(file[len(stem):], ".jar", ".dll", ".pyz", ".phar")
}

// isChoreAboutMCP tells a project's own mcp_report.py or deploy-mcp.sh from its mcp_server.py or weather-mcp.js.
func isChoreAboutMCP(run target) bool {
	if !isOwnScript(run) {
		return false
	}
	parts := strings.Split(strings.ReplaceAll(withoutExtension(normal(run.name())), "_", "-"), "-")
	if among(parts[0], "deploy", "build", "sync", "migrate", "check", "update", "generate", "backup", "export", "import", "publish", "release", "verify", "scrape") {
		return true
	}
	serves := func(word string) bool { return among(word, "server", "mcpserver", "stdio", "bridge", "proxy") }
	return parts[len(parts)-1] != "mcp" && !slices.ContainsFunc(parts, serves)
}

// hasMCPSubcommand recognises `shadcn mcp` and `x mcp serve`, and not `x mcp add`.
func (t target) hasMCPSubcommand() bool {
	if len(t.args) == 0 || !among(t.args[0], "mcp", "mcp-server", "mcp-serve", "serve-mcp", "start-mcp-server", "--mcp") {
		return false
	}
	return len(t.args) == 1 || isFlag(t.args[1]) || among(t.args[1], "serve", "server", "start", "run", "stdio")
}

// appBundle is the name of the macOS app that the target is a part of, or "". The interpreters and developer tools
// that bundles carry are not.
func appBundle(exe string, run target) string {
	if run.form != executable {
		return ""
	}
	for _, path := range [...]string{run.path, exe} {
		outer, inside, ok := strings.Cut(path, ".app/Contents/")
		if !ok || isRuntime(normal(base(path))) {
			continue
		}
		if !strings.HasPrefix(inside, "Developer/") || strings.Contains(inside, ".app/Contents/") {
			return base(outer)
		}
	}
	return ""
}

// isAppItself recognises a bundle's own executable, which may share its name with a catalogued program as Parcel.app
// and Claude.app do. Claude Code's own bundle is no app.
func isAppItself(path string) bool {
	bundle, file, ok := strings.Cut(path, ".app/Contents/MacOS/")
	return ok && !strings.Contains(bundle, "/claude-code/") && (strings.EqualFold(base(bundle), file) || file != strings.ToLower(file))
}

// isDesktopNamesake tells an Electron app, such as /opt/OpenCode/OpenCode, from the agent that it is named after.
func isDesktopNamesake(run target) bool {
	process, _ := flagValue(run.args, "--type")
	file := base(run.path)
	return run.form == executable && (isChromiumHelper(process) || file != run.path && file != strings.ToLower(file))
}

func isChromiumHelper(process string) bool {
	return among(process, "renderer", "zygote", "gpu-process", "utility")
}
