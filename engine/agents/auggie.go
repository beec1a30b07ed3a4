package agents

var _ = add(Agent{
	Type: "auggie", Title: "Auggie",
	Programs: `
[alias]
@augmentcode/auggie auggie
[agent]
auggie
[mcp-server]
auggie --mcp
`,
	Markers: []Marker{{Name: "AUGMENT_AGENT", Shows: Command}},
	OneTurn: []string{"-p", "--print"},
})
