package agents

var _ = add(Agent{
	Type: "codebuddy", Title: "CodeBuddy",
	Programs: `
[alias]
@tencent-ai/codebuddy-code codebuddy
[agent]
codebuddy
`,
})
