package agents

var _ = add(Agent{
	Type: "antigravity", Title: "Antigravity",
	Programs: `
[agent]
agy
`,
	Editors: []string{"antigravity", "/Antigravity.app/", "/.antigravity-server/"},
	Markers: []Marker{{Name: "ANTIGRAVITY_AGENT", Shows: Command}},
	OneTurn: []string{"-p", "--print", "--prompt"},
})
