package agents

var _ = add(Agent{
	Type: "qwen", Title: "Qwen Code",
	Programs: `
[alias]
@qwen-code/qwen-code qwen
[agent]
qwen
`,
	Markers: []Marker{{Name: "QWEN_CODE", Shows: Command}},
	OneTurn: []string{"-p", "--prompt"},
})
