package agents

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
	CommandsLeadSessions: true,
	Animates:             true,
})
