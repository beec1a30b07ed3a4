package agents

var _ = add(Agent{
	Type: "gptme", Title: "gptme",
	Programs: `
[agent]
gptme
`,
})
