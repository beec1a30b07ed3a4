package agents

import "strings"

var _ = add(Agent{
	Type: "cursor", Title: "Cursor",
	Programs: `
[alias]
/cursor-agent/versions/ cursor-agent
[agent]
cursor-agent
[supervisor]
cursor-agent worker-server
`,
	InstalledIn: []string{"/cursor-agent/versions/"},
	Editors:     []string{"cursor", "/.cursor-server/"},
	Markers: []Marker{
		{Name: "CURSOR_AGENT", Shows: Command},
		{Name: "CURSOR_EXTENSION_HOST_ROLE", Value: "agent-exec", Shows: Command},
	},
	OneTurn:         []string{"-p", "--print"},
	OpensWithPrompt: true,
	ToolCommand:     cursorCommand,
})

// cursorCommand relies on the command being passed as the script's last argument.
func cursorCommand(script, lastArgument string) (string, bool) {
	if lastArgument == script {
		lastArgument = ""
	}
	return lastArgument, strings.Contains(script, "snap=$(command cat <&3)")
}
