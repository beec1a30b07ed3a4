package agents

var _ = add(Agent{
	Type: "amp", Title: "Amp",
	Programs: `
[alias]
@sourcegraph/amp amp
@ampcode/cli amp
[agent]
amp
`,
	InstalledIn: []string{"/.amp/"},
	Markers: []Marker{
		{Name: "AGENT", Value: "amp", Shows: Command},
		{Name: "AGENT_THREAD_ID", Shows: Run | OnlyBeside},
	},
	OneTurn: []string{"-x", "--execute"},
})
