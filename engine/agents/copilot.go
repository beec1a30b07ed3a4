package agents

var _ = add(Agent{
	Type: "copilot", Title: "Copilot CLI",
	Programs: `
[alias]
@github/copilot copilot
[agent]
copilot
[plain]
# A deployment tool has the same name.
copilot deploy
copilot svc
copilot env
copilot app
copilot job
copilot task
copilot pipeline
`,
	InstalledIn: []string{"/.copilot/pkg/", "/Caskroom/copilot-cli/"},
	Markers: []Marker{
		{Name: "COPILOT_CLI", Shows: Command},
		{Name: "COPILOT_AGENT_SESSION_ID", Shows: Run | Command},
		{Name: "AI_AGENT", Value: "github-copilot*", Shows: Command},
	},
	OneTurn: []string{"-p", "--prompt"},
})
