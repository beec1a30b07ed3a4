package agents

var _ = add(Agent{
	Type: "plandex", Title: "Plandex",
	Programs: `
[agent]
plandex
`,
})
