package agents

var _ = add(Agent{
	Type: "droid", Title: "Droid",
	Programs: `
[agent]
droid
[supervisor]
droid daemon
`,
	InstalledIn: []string{"/.factory/"},
	OneTurn:     []string{"exec"},
})
