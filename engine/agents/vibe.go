package agents

var _ = add(Agent{
	Type: "vibe", Title: "Mistral Vibe",
	Programs: `
[alias]
mistral-vibe vibe
[agent]
vibe
`,
})
