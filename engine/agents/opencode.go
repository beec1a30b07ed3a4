package agents

import (
	"cmp"
	_ "embed"
	"path"
	"strconv"
	"strings"
)

var _ = add(Agent{
	Type: "opencode", Title: "opencode",
	Programs: `
[alias]
opencode-ai opencode
opencode-cli opencode
[agent]
opencode
[supervisor]
opencode serve
opencode web
`,
	InstalledIn: []string{"/.opencode/bin/", "/Cellar/opencode/"},
	Markers: []Marker{
		{Name: "OPENCODE"},
		{Name: "OPENCODE_PID", Shows: PID},
	},
	OneTurn:              []string{"run"},
	Screens:              []string{"attach"},
	OpensWithPrompt:      true,
	RunsPlugins:          true,
	CommandsLeadSessions: true,
	Animates:             true,
	Resume:               "opencode --continue",
	ResumeRun:            "opencode --session",
	Hooks:                &opencodeHooks,
})

// opencodeModule runs inside opencode, and gives its events to reap in the form that the other agents use.
//
//go:embed opencode.js
var opencodeModule string

var opencodeHooks = Hooks{
	Folder: func(home string, getenv func(string) string) string {
		return path.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), path.Join(home, ".config")), "opencode")
	},
	Files: func(*Agent) []HookFile {
		filled := strings.NewReplacer("{{path}}", HookPath, "{{timeout}}", strconv.FormatInt(HookLimit.Milliseconds(), 10))
		return []HookFile{{Path: "plugins/agent-reaper.js", Content: filled.Replace(opencodeModule)}}
	},
	Events: []HookEvent{
		{"loaded", "", AgentStarts},
		{"session.created", "", SessionStarts},
		{"session.busy", "", TurnStarts},
		{"tool.execute.before", "", BeforeTool},
		{"asked", "", AsksUser},
		{"answered", "", UserAnswered},
		{"tool.execute.after", "", AfterTool},
		{"session.idle", "", TurnEnds},
	},
	ShellTool: "bash",
	Refuse:    func(reason string) string { return "refuse\n" + reason },
	Brief:     func(text string) string { return "brief\n" + text },
}
