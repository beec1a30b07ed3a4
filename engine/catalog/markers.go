package catalog

import (
	"slices"

	"agentreaper/engine/agents"
)

// HostVariables are set by multiplexers and editors for the shells that they host, and TerminalVariables by those and
// by terminals.
var (
	HostVariables     = []string{"TMUX", "STY", "ZELLIJ_SESSION_NAME", "ABDUCO_SESSION", "SHPOOL_SESSION_NAME", "NVIM", "VIM_TERMINAL", "INSIDE_EMACS"}
	TerminalVariables = slices.Concat(HostVariables, []string{
		"TERM_PROGRAM", "KITTY_PID", "WEZTERM_PANE", "ALACRITTY_WINDOW_ID", "WINDOWID", "VSCODE_GIT_IPC_HANDLE", "TERMINAL_EMULATOR",
	})
)

// IsMarker reports whether a variable is one of the few whose values are read. None of them holds a secret.
func (c *Catalog) IsMarker(name []byte) bool {
	switch string(name) {
	case "TMUX_PANE", "__CFBundleIdentifier", "SYSTEMD_EXEC_PID", "AGENT_REAPER_GUARD", "TMPDIR",
		"KITTY_WINDOW_ID", "KITTY_LISTEN_ON", "WEZTERM_UNIX_SOCKET":
		return true
	}
	isIt := func(known string) bool { return known == string(name) }
	return agents.IsVariable(name) || slices.ContainsFunc(TerminalVariables, isIt) || slices.ContainsFunc(EngineVariables, isIt)
}

// Marks returns what a process's variables say of the agents above it.
func (c *Catalog) Marks(env map[string]string) []agents.Mark { return agents.Marks(env, c.addedAgents) }

// AgentTypes lists the built-in types of agent, and then the user's.
func (c *Catalog) AgentTypes() []string { return append(agents.Types(), c.addedAgents...) }
