package agents

// The agent of Visual Studio Code has no program of its own. On a Mac, older versions of the editor are called Electron.
var _ = add(Agent{
	Type: "vscode", Title: "VS Code",
	Editors: []string{"code", "code-insiders", "code-oss", "codium", "electron", "/.vscode-server"},
	Markers: []Marker{{Name: "AI_AGENT", Value: "github_copilot_vscode*", Shows: Command}},
})
