// Package catalog knows programs: what a command line runs, and what kind of thing that is.
package catalog

// Kind is what a program is for. The values are public: they appear in JSON output and in settings.
type Kind string

// The kinds of program.
const (
	Unlisted       Kind = ""
	Agent          Kind = "agent"
	Supervisor     Kind = "supervisor" // an agent's own daemon, which runs or restarts its sessions
	MCPServer      Kind = "mcp-server"
	LanguageServer Kind = "language-server"
	Worker         Kind = "worker" // a member of a test runner's or compiler's pool
	DevServer      Kind = "dev-server"
	Watcher        Kind = "watcher"
	Browser        Kind = "headless-browser"
	BrowserHelper  Kind = "browser-helper" // a renderer or zygote: it is whatever the browser above it is
	Database       Kind = "database"
	App            Kind = "app"           // a windowed browser, editor, terminal, interactive shell, or a helper of one
	SharedDaemon   Kind = "shared-daemon" // detached by design, and used by whoever comes next
	Init           Kind = "init"          // adopts orphans
	Reaper         Kind = "agent-reaper"  // this product's own programs
)

// Program is what one command line runs.
type Program struct {
	Kind Kind
	// Name is what the user calls it, such as "vite" or "next dev". It is short and holds no secret.
	Name string
	// Key is equal for two copies of one program, and differs between scripts that share an interpreter.
	Key string
	// Subject is the literal piece of the command line that names the program or script, for a whitelist entry or a
	// rule. It is never a bare interpreter or shell, and holds no secret. It is empty if there is no such piece.
	Subject string
	// Agent is the agent's type, such as "claude", for the kinds Agent and Supervisor.
	Agent string

	// Installed says that an agent runs from a package or from its own installer's folder, so that it is no namesake.
	Installed bool
	// OneTurn marks an agent that exits after one turn, and Interactive one that is sure to wait for a person to type.
	OneTurn, Interactive bool

	// Wrapper marks a process that only runs another, such as npm, uvx or `sh -c`. The other fields describe what it
	// runs, as far as its own command line tells.
	Wrapper bool
	// Shell marks a shell that was given its commands with -c.
	Shell bool
	// Compound marks such a shell whose commands are a list, a loop or a pipeline.
	Compound bool
	// BareShell marks a shell that reads its commands from stdin. It has the kind App, but is one only on a terminal.
	BareShell bool
	// ToolShellOf is the type of the agent that starts its commands with this shell's arguments.
	ToolShellOf string

	// Channel marks a program that, as it was started, exists only to serve its stdin and stdout.
	Channel bool
	// IncidentalPorts marks a program whose listeners are not how it is used.
	IncidentalPorts bool
	// Relay marks a tunnel, or the client that a container runs under. It looks idle however much that is used.
	Relay bool
	// Guessed marks a project's own script whose kind rests only on how it is named, such as fit_mcp.py.
	Guessed bool
	// MayBeJob marks a worker or watcher that looks the same when it is a job of its own, as Python's
	// multiprocessing.Process and `bun --watch queue.js` do.
	MayBeJob bool
	// Display marks a display that nobody looks at, such as Xvfb.
	Display bool
	// Bundled marks a program that has the kind App only because it lies in a macOS app's bundle.
	Bundled bool

	// Profile is the folder that a headless browser was told to keep its profile in.
	Profile string
	// Reattachable marks a headless browser with a fixed debugging port or a lasting profile.
	Reattachable bool
	// DebugPipe and DebugPort say how a headless browser's driver reaches it.
	DebugPipe, DebugPort bool
}

// Addition is a catalogue entry from the user's settings. It names a program, or gives a pattern, or both.
type Addition struct {
	Kind    Kind
	Name    string // what to call it; for an agent, its type
	Program string // the executable, script or package
	Pattern string // a regular expression over the command line
}
