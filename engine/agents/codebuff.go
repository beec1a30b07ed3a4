package agents

var _ = add(Agent{
	Type: "codebuff", Title: "Codebuff",
	Programs: `
[agent]
codebuff
`,
})
