package catalog

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
)

// AgentTypes lists the built-in types of agent, and then the user's.
func (c *Catalog) AgentTypes() []string {
	types := agents.Types()
	for _, added := range c.additions {
		if added.Kind == Agent && !slices.Contains(types, added.Name) {
			types = append(types, added.Name)
		}
	}
	return types
}

// IsMarker reports whether a variable is one of the few whose values are read. None of them holds a secret.
func (c *Catalog) IsMarker(name []byte) bool {
	switch string(name) {
	case "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_CHILD_SESSION",
		"CLAUDE_JOB_DIR", "AI_AGENT",
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
		"OPENCODE", "OPENCODE_PID", "GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "CURSOR_AGENT", "CURSOR_EXTENSION_HOST_ROLE",
		"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "AGENT", "AGENT_THREAD_ID",
		"GOOSE_TERMINAL", "ANTIGRAVITY_AGENT", "AUGMENT_AGENT", "QWEN_CODE", "CRUSH", "PI_CODING_AGENT",
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "TMUX", "TMUX_PANE", "TERM_PROGRAM", "__CFBundleIdentifier", "SYSTEMD_EXEC_PID", "AGENT_REAPER_GUARD":
		return true
	}
	return false
}

// Marks returns what a process's variables say of the agents above it: one mark for each type, in a fixed order.
func (c *Catalog) Marks(env map[string]string) []Mark {
	if len(env) == 0 {
		return nil
	}
	var marks []Mark
	add := func(shown bool, mark Mark) {
		if shown && !slices.ContainsFunc(marks, func(m Mark) bool { return m.Agent == mark.Agent }) {
			marks = append(marks, mark)
		}
	}
	set := func(name string) bool { return !among(env[name], "", "0", "false") }

	claude := claudeMark(env)
	add(claude.PID != 0 || claude.Run != "" || claude.Job != "" || strings.HasPrefix(env["AI_AGENT"], "claude-code"), claude)
	thread := env["CODEX_THREAD_ID"]
	if thread == "" {
		thread = env["CODEX_SESSION_ID"]
	}
	add(thread != "" || set("CODEX_CI") || set("CODEX_SANDBOX") || set("CODEX_SANDBOX_NETWORK_DISABLED"), Mark{Agent: "codex", Run: thread, Command: true})
	add(set("OPENCODE") || pidIn(env["OPENCODE_PID"]) != 0, Mark{Agent: "opencode", PID: pidIn(env["OPENCODE_PID"])})
	add(set("GEMINI_CLI"), Mark{Agent: "gemini", Command: set("GEMINI_CLI_IN_SHELL")})
	add(set("CURSOR_AGENT") || env["CURSOR_EXTENSION_HOST_ROLE"] == "agent-exec", Mark{Agent: "cursor", Command: true})
	add(set("COPILOT_CLI") || set("COPILOT_AGENT_SESSION_ID"), Mark{Agent: "copilot", Run: env["COPILOT_AGENT_SESSION_ID"], Command: true})
	add(env["AGENT"] == "amp", Mark{Agent: "amp", Run: env["AGENT_THREAD_ID"], Command: true})
	add(set("GOOSE_TERMINAL") || env["AGENT"] == "goose", Mark{Agent: "goose", Command: true})
	add(set("ANTIGRAVITY_AGENT"), Mark{Agent: "antigravity", Command: true})
	add(set("AUGMENT_AGENT"), Mark{Agent: "auggie", Command: true})
	add(set("QWEN_CODE"), Mark{Agent: "qwen", Command: true})
	add(set("CRUSH"), Mark{Agent: "crush", Command: true})
	add(set("PI_CODING_AGENT"), Mark{Agent: "pi", Command: true})
	// AI_AGENT is a shared convention. An agent that is not catalogued could never be seen alive, so it is no origin.
	if named := strings.ToLower(env["AI_AGENT"]); named != "" {
		for _, agent := range c.AgentTypes() {
			rest, ok := strings.CutPrefix(strings.TrimPrefix(named, "github-"), strings.ToLower(agent))
			add(ok && (rest == "" || strings.IndexByte("-_@/", rest[0]) >= 0), Mark{Agent: agent, Command: true})
		}
	}
	return marks
}

// claudeMark describes the innermost Claude Code. A server of a nested one inherits the outer one's command
// variables, while its socket and session are the inner one's. CLAUDECODE shows nothing: editors set it too.
func claudeMark(env map[string]string) Mark {
	mark := Mark{Agent: "claude", Run: env["CLAUDE_CODE_SESSION_ID"], Job: base(strings.TrimRight(env["CLAUDE_JOB_DIR"], "/"))}
	commandOf := pidIn(env["CLAUDE_PID"])
	if mark.PID = pidIn(strings.TrimSuffix(base(env["CLAUDE_CODE_MESSAGING_SOCKET"]), ".sock")); mark.PID == 0 {
		mark.PID = commandOf
	}
	if commandOf != 0 {
		mark.Command = commandOf == mark.PID
	} else {
		mark.Command = env["CLAUDE_CODE_CHILD_SESSION"] == "1" || strings.HasSuffix(env["AI_AGENT"], "_agent")
	}
	return mark
}

func pidIn(text string) int {
	pid, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(pid)
}

// CommandsLeadSessions reports whether an agent is known to start each command in a session of its own. A shell that it
// starts in any other way is then the launcher of a server.
func CommandsLeadSessions(agentType string) bool {
	return among(agentType, "claude", "codex", "opencode", "gemini")
}
