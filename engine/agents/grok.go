package agents

var _ = add(Agent{
	Type: "grok", Title: "Grok CLI",
	Programs: `
[alias]
@vibe-kit/grok-cli grok
[agent]
grok
`,
})
