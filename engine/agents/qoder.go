package agents

var _ = add(Agent{
	Type: "qoder", Title: "Qoder",
	Programs: `
[agent]
qodercli
`,
})
