package agents

var _ = add(Agent{
	Type: "iflow", Title: "iFlow CLI",
	Programs: `
[alias]
@iflow-ai/iflow-cli iflow
[agent]
iflow
`,
})
