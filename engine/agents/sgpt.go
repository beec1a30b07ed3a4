package agents

var _ = add(Agent{
	Type: "sgpt", Title: "ShellGPT",
	Programs: `
[alias]
shell-gpt sgpt
[agent]
sgpt
chatgpt
`,
})
