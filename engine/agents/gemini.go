package agents

import "strings"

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
