package agents

// Aider sets no marker, so only lineage shows what it started.
var _ = add(Agent{
	Type: "aider", Title: "Aider",
	Programs: `
[alias]
aider-chat aider
aider.main aider
[agent]
aider
`,
	InstalledIn: []string{"/aider-chat/"},
	OneTurn:     []string{"-m", "--message", "--message-file"},
})
