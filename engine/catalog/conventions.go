package catalog

import "strings"

// byConvention classifies a program that the table does not list, by how such programs are named and called.
func byConvention(run target) match {
	if process, _ := flagValue(run.args, "--type"); among(process, "renderer", "zygote", "gpu-process", "utility") {
		return match{kind: BrowserHelper}
	}
	name := withoutExtension(normal(run.name()))
	kind := conventionalKind(name)
	if pkg := npmPackage(run.path); kind == Unlisted && conventionalKind(pkg) == MCPServer {
		kind = MCPServer
	}
	if kind == Agent {
		agent := strings.TrimSuffix(base(name), "-acp")
		return match{kind: Agent, channel: true, agent: strings.TrimSuffix(strings.TrimSuffix(agent, "-code"), "-agent")}
	}
	return match{kind: kind}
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

// isMCPName looks for the word mcp, in a name that is not that of a client, a test or a tool for making servers.
func isMCPName(name string) bool {
	if !strings.Contains(name, "mcp") {
		return false
	}
	found := false
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '.' || r == '/' || r == '@' }) {
		if among(word, "client", "host", "inspector", "test", "tests", "spec", "bench", "benchmark", "eval", "evals", "create", "build", "install", "installer", "setup", "publish", "deploy") {
			return false
		}
		found = found || word == "mcp" || word == "mcpserver"
	}
	return found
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

// isAppItself tells the Claude and Codex desktop apps from the agents of the same names that they carry.
func isAppItself(path string) bool {
	return strings.Contains(path, ".app/Contents/") && !strings.Contains(path, "/claude-code/") &&
		strings.HasSuffix(parent(path), "/MacOS") && base(path) != strings.ToLower(base(path))
}
