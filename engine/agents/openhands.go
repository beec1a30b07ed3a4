package agents

var _ = add(Agent{
	Type: "openhands", Title: "OpenHands",
	Programs: `
[agent]
openhands
`,
})
