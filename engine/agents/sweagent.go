package agents

var _ = add(Agent{
	Type: "swe-agent", Title: "SWE-agent",
	Programs: `
[agent]
sweagent +job
mini-swe-agent
`,
})
