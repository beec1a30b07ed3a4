package agents

var _ = add(Agent{
	Type: "continue", Title: "Continue",
	Programs: `
[alias]
@continuedev/cli cn
[agent]
cn
`,
})
