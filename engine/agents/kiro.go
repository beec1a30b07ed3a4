package agents

var _ = add(Agent{
	Type: "kiro", Title: "Kiro",
	Programs: `
[agent]
kiro-cli
kiro-cli-chat
qchat
`,
})
