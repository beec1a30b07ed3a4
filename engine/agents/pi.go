package agents

var _ = add(Agent{
	Type: "pi", Title: "Pi",
	Programs: `
[alias]
@mariozechner/pi-coding-agent pi
@earendil-works/pi-coding-agent pi
[agent]
pi
`,
	Markers: []Marker{{Name: "PI_CODING_AGENT", Shows: Command}},
	OneTurn: []string{"-p", "--print"},
})
