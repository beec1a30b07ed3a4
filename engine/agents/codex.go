package agents

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
)

// Codex gives its servers no marker at all.
var _ = add(Agent{
	Type: "codex", Title: "Codex",
	Programs: `
[alias]
@openai/codex codex
[agent]
codex
codex app-server +channel
codex mcp-server +channel
codex proto +channel
codex-aarch64-*
codex-x86_64-*
codex-exec +job
[supervisor]
codex app-server --managed-daemon
codex app-server daemon
codex ~pid-update-loop
codex remote-control
[mcp-server]
node_repl
code-mode-host
codex-code-mode-host
[plain]
codex-linux-sandbox +wrapper
codex-execve-wrapper +wrapper
`,
	InstalledIn: []string{"/.codex/packages/", "/Codex.app/", "/ChatGPT.app/", "/Caskroom/codex/", "/openai.chatgpt-"},
	Markers: []Marker{
		{Name: "CODEX_THREAD_ID", Shows: Run | Command},
		{Name: "CODEX_SESSION_ID", Shows: Run | Command},
		{Name: "CODEX_CI", Shows: Command},
		{Name: "CODEX_SANDBOX", Shows: Command},
		{Name: "CODEX_SANDBOX_NETWORK_DISABLED", Shows: Command},
	},
	OneTurn:              []string{"exec", "e", "review"},
	Screens:              []string{"resume", "fork"},
	OpensWithPrompt:      true,
	WithoutDaemon:        "--no-daemon",
	CommandsLeadSessions: true,
	Folder:               ".codex",
	FolderVariable:       "CODEX_HOME",
	ReadRecord:           codexRecord,
	Animates:             true,
	ShowsStateInTitle:    true,
	Resume:               "codex resume --last",
	ResumeRun:            "codex resume",
	Hooks:                &codexHooks,
})

// codexRecord lists the threads that a process has loaded: it holds a lock file open for each.
func codexRecord(disk fs.FS, p Process) (*Record, error) {
	const locks = "thread-writer-locks"
	if _, err := fs.Stat(disk, onDisk(p.Folder, locks)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // an older version, which takes no locks
	}
	files, err := p.OpenFiles()
	if err != nil {
		return nil, err
	}
	record := &Record{ListsAllRuns: true}
	for _, file := range files {
		if thread, isLock := strings.CutSuffix(path.Base(file), ".lock"); isLock && path.Base(path.Dir(file)) == locks {
			record.Runs = append(record.Runs, thread)
		}
	}
	return record, nil
}

var codexHooks = Hooks{
	Folder: func(home string, getenv func(string) string) string {
		return cmp.Or(getenv("CODEX_HOME"), path.Join(home, ".codex"))
	},
	Files: func(a *Agent) []HookFile {
		// Codex gives the line to the user's own shell, which may be one with another syntax.
		handler := hookHandler{Command: "/bin/sh -c '" + a.HookLine() + "'", Timeout: int64(hookTimeout.Seconds())}
		return []HookFile{{Path: "hooks.json", Content: a.hooksJSON(handler), Shared: true}}
	},
	NextStep: `At its next start Codex says "Hooks need review". They do nothing until you trust them there.`,
	Events: []HookEvent{
		{"SessionStart", "", SessionStarts},
		{"UserPromptSubmit", "", TurnStarts},
		{"PreToolUse", "Bash", BeforeTool},
		{"PermissionRequest", "", AsksUser},
		{"PostToolUse", "", AfterTool},
		{"Stop", "", TurnEnds},
		{"Interrupt", "", TurnEnds},
		{"SessionEnd", "", SessionEnds},
	},
	ShellTool:      "Bash",
	SilentApproval: true,
	Refuse:         denyBeforeToolUse,
	Brief:          addContextAtStart,
}
