package agents

var _ = add(Agent{
	Type: "crush", Title: "Crush",
	Programs: `
[alias]
@charmland/crush crush
[agent]
crush
[supervisor]
crush server
`,
	Markers: []Marker{{Name: "CRUSH", Shows: Command}},
	OneTurn: []string{"run"},
})
