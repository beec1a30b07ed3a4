package agents

import (
	"cmp"
	"path"
	"strings"
)

var _ = add(Agent{
	Type: "gemini", Title: "Gemini CLI",
	Programs: `
[alias]
@google/gemini-cli gemini
@google/gemini-cli/gemini gemini
[agent]
gemini
[plain]
# A tool for genetics has the same name.
gemini load
gemini query
gemini annotate
`,
	InstalledIn: []string{"/Cellar/gemini-cli/"},
	Markers: []Marker{
		{Name: "GEMINI_CLI"},
		{Name: "GEMINI_CLI_NO_RELAUNCH"},
		{Name: "GEMINI_CLI_IN_SHELL", Shows: Command | OnlyBeside},
		{Name: "GEMINI_PROJECT_DIR", Shows: Command | Helper | OnlyBeside},
	},
	OneTurn:              []string{"-p", "--prompt"},
	CommandsLeadSessions: true,
	ToolCommand:          geminiCommand,
	Animates:             true,
	ShowsStateInTitle:    true,
	Resume:               "gemini --resume latest",
	Hooks:                &geminiHooks,
})

// geminiCommand finds the command in the subshell or braces that follow the preamble.
func geminiCommand(script, _ string) (string, bool) {
	if !strings.HasPrefix(script, "shopt -u promptvars") && !strings.HasPrefix(script, "_bgpids_file=") {
		return "", false
	}
	for _, pair := range [...][2]string{{"' EXIT\n", "\n)"}, {"(\n", "\n)"}, {"{\n", "\n}"}, {"{ ", " }"}} {
		if _, inside, ok := strings.Cut(script, pair[0]); ok {
			if end := strings.LastIndex(inside, pair[1]); end >= 0 {
				inside = inside[:end]
			}
			return strings.Trim(inside, " \n;"), true
		}
	}
	_, command, _ := strings.Cut(script, ";")
	return strings.TrimSpace(command), true
}

// geminiHooks are an extension.
var geminiHooks = Hooks{
	Folder: func(home string, getenv func(string) string) string {
		return path.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), home), ".gemini")
	},
	Files: func(a *Agent) []HookFile {
		handler := hookHandler{Name: "Agent Reaper", Command: a.HookLine(), Timeout: hookTimeout.Milliseconds()}
		return []HookFile{
			{Path: "extensions/agent-reaper/hooks/hooks.json", Content: a.hooksJSON(handler)},
			{Path: "extensions/agent-reaper/gemini-extension.json", Content: `{ "name": "agent-reaper", "version": "1.0.0" }` + "\n"},
		}
	},
	Events: []HookEvent{
		{"SessionStart", "", SessionStarts},
		{"BeforeAgent", "", TurnStarts},
		{"BeforeTool", "run_shell_command", BeforeTool},
		{"Notification", "", AsksUser}, // its only kind is ToolPermission
		{"AfterTool", "", AfterTool},
		{"AfterAgent", "", TurnEnds},
		{"SessionEnd", "", SessionEnds},
	},
	ShellTool:      "run_shell_command",
	FolderField:    "dir_path",
	SilentApproval: true,
	SilentCancel:   true,
	Refuse:         func(reason string) string { return asJSON(map[string]string{"decision": "deny", "reason": reason}, "") },
	Brief:          addContextAtStart,
}
