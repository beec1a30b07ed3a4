package agents

var _ = add(Agent{
	Type: "kilo", Title: "Kilo Code",
	Programs: `
[alias]
@kilocode/cli kilo
kilocode kilo
[agent]
kilo
[supervisor]
kilo serve
`,
	InstalledIn: []string{"/.kilo/bin/", "/kilocode.kilo-code-"},
	Markers: []Marker{
		{Name: "KILO", Value: "1"},
		{Name: "KILO_PID", Shows: PID},
	},
	Imitates:             "opencode",
	OneTurn:              []string{"run"},
	RunsPlugins:          true,
	CommandsLeadSessions: true,
})
