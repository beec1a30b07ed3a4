package agents

var _ = add(Agent{
	Type: "goose", Title: "Goose",
	Programs: `
[agent]
goose
[supervisor]
goosed
goose web
goose serve
[mcp-server]
goose mcp
[plain]
# A tool for database migrations has the same name.
goose -dir
goose up
goose up-to
goose up-by-one
goose down
goose down-to
goose redo
goose status
goose postgres
goose sqlite3
goose mysql
`,
	InstalledIn: []string{"/Goose.app/", "/block-goose-cli/"},
	Markers: []Marker{
		{Name: "GOOSE_TERMINAL", Shows: Command},
		{Name: "AGENT", Value: "goose", Shows: Command},
	},
	OneTurn: []string{"run"},
})
