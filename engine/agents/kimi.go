package agents

var _ = add(Agent{
	Type: "kimi", Title: "Kimi CLI",
	Programs: `
[alias]
kimi-cli kimi
[agent]
kimi
`,
})
