package agents

var _ = add(Agent{
	Type: "cline", Title: "Cline",
	Programs: `
[agent]
cline
[supervisor]
cline hub
cline --cline-hub-daemon
`,
})
