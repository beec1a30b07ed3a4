package agents

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"agentreaper/engine/words"
)

// Claude is Claude Code. Its variable CLAUDECODE is no marker, because editors set it in terminals that people type in.
var Claude = add(Agent{
	Type: "claude", Title: "Claude Code",
	Programs: `
[alias]
/claude/versions/ claude
/claude/claude-code/ claude
/.claude/remote/srv/ claude-remote-server
@anthropic-ai/claude-code claude
@anthropic-ai/claude-agent-sdk claude
claude-code claude
[agent]
claude
[supervisor]
claude daemon
claude bg-pty-host
claude --bg-pty-host
claude remote-control
claude rc
claude-remote-server
[mcp-server]
claude mcp serve
claude --chrome-native-host
claude --claude-in-chrome-mcp
`,
	InstalledIn: []string{"/claude/versions/", "/claude/claude-code/", "/.claude/", "/anthropic.claude-code-", "/Caskroom/claude-code/"},
	Markers: []Marker{
		{Name: "CLAUDE_CODE_MESSAGING_SOCKET", Shows: PID},
		{Name: "CLAUDE_CODE_SESSION_ID", Shows: Run},
		{Name: "CLAUDE_JOB_DIR", Shows: Job},
		{Name: "AI_AGENT", Value: "claude-code*"},
		{Name: "CLAUDE_PID", Shows: PID | Command},
		{Name: "CLAUDE_CODE_CHILD_SESSION", Value: "1", Shows: Command | OnlyBeside},
		{Name: "AI_AGENT", Value: "claude-code*_agent", Shows: Command},
		{Name: "CLAUDE_PROJECT_DIR", Shows: Helper | OnlyBeside},
		{Name: "AI_AGENT", Value: "claude-code*_harness", Shows: Helper},
	},
	OneTurn:              []string{"-p", "--print"},
	Screens:              []string{"bg-spare", "attach"},
	OpensWithPrompt:      true,
	CommandsLeadSessions: true,
	ToolCommand:          claudeCommand,
	RunOfOutput:          claudeRunOfOutput,
	TaskOutput:           "claude-UID/*/*/tasks/*.output",
	ProjectName:          claudeProjectName,
	Folder:               ".claude",
	FolderVariable:       "CLAUDE_CONFIG_DIR",
	ReadRecord:           claudeRecord,
	StateFolder:          "sessions",
	Handover:             claudeHandover,
	Animates:             true,
	StopJob:              "claude stop",
	Resume:               "claude --continue",
	ResumeRun:            "claude --resume",
	Hooks:                &claudeHooks,
})

func claudeCommand(script, _ string) (string, bool) {
	sources := strings.HasPrefix(script, "source ") || strings.HasPrefix(script, ". ")
	restoresShell := sources && strings.Contains(script, "/shell-snapshots/snapshot-")
	savesFolder := strings.HasSuffix(strings.TrimRight(script, "'"), "-cwd") && strings.Contains(script, "&& pwd -P >| ")
	if !restoresShell && !savesFolder {
		return "", false
	}
	_, quoted, _ := strings.Cut(script, " eval ")
	command, _ := words.ShellWord(quoted)
	return strings.TrimSpace(command), true
}

// claudeRunOfOutput reads TMP/claude-UID/PROJECT/SESSION/tasks/TASK.output. After a /clear the folder keeps the name of
// the session that the process began with.
func claudeRunOfOutput(file string) string {
	if !strings.HasSuffix(file, ".output") {
		return ""
	}
	parts := strings.Split(file, "/")
	if n := len(parts); n > 5 && parts[n-2] == "tasks" && strings.HasPrefix(parts[n-5], "claude-") {
		return parts[n-3]
	}
	return ""
}

// claudeProjectName has a dash for all but letters and digits.
func claudeProjectName(folder string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, folder)
}

// claudeSession is what is used of sessions/PID.json.
type claudeSession struct {
	PID             int    `json:"pid"`
	ProcStart       string `json:"procStart"`
	SessionID       string `json:"sessionId"`
	JobID           string `json:"jobId"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	WaitingFor      string `json:"waitingFor"`
	StatusUpdatedAt int64  `json:"statusUpdatedAt"`
	Tmux            string `json:"tmux"`
}

// claudeJob is what is used of jobs/ID/state.json, the record of a background session.
type claudeJob struct {
	Session   string `json:"sessionId"`
	MovedFrom string `json:"movedFromSessionId"`
	State     string `json:"state"`
}

func claudeRecord(disk fs.FS, p Process) (*Record, error) {
	if p.Supervisor {
		return nil, nil
	}
	session, err := readJSON[claudeSession](disk, p.Folder, "sessions", strconv.Itoa(p.PID)+".json")
	if err != nil || session == nil || !session.describes(p) {
		return nil, err
	}
	record := &Record{Job: session.JobID, Name: session.Name, Status: Status(session.Status), WaitingFor: session.WaitingFor, Pane: session.Tmux}
	if session.SessionID != "" {
		record.Runs = append(record.Runs, session.SessionID)
	}
	if session.StatusUpdatedAt != 0 {
		record.Changed = time.UnixMilli(session.StatusUpdatedAt)
	}
	if !fs.ValidPath(session.JobID) {
		return record, nil
	}
	job, err := readJSON[claudeJob](disk, p.Folder, "jobs", session.JobID, "state.json")
	if err != nil {
		return nil, err
	}
	if job != nil && job.MovedFrom != "" {
		record.Runs = withAdoptedRuns(disk, p, append(record.Runs, job.MovedFrom), session.SessionID)
	}
	return record, nil
}

// describes tells the process's own record from one that a killed agent with the same PID left. The start is in clock
// ticks on Linux, and a UTC date on macOS. A start in neither form is believed, since a record mostly protects.
func (c *claudeSession) describes(p Process) bool {
	if ticks, err := strconv.ParseUint(c.ProcStart, 10, 64); err == nil {
		return c.PID == p.PID && ticks == p.Start
	}
	if date, err := time.Parse(time.ANSIC, strings.TrimSpace(c.ProcStart)); err == nil {
		return c.PID == p.PID && date.Sub(p.Started).Abs() < 2*time.Second
	}
	return c.PID == p.PID
}

// withAdoptedRuns adds to runs the conversations whose tasks were moved into a background session. Its record names
// only the last of them, but it links to the output of every task, also of one from before a /clear.
func withAdoptedRuns(disk fs.FS, p Process, runs []string, session string) []string {
	for _, temporary := range p.Temporary {
		// An id that is no valid pattern matches nothing.
		outputs, _ := fs.Glob(disk, onDisk(temporary, "claude-"+strconv.Itoa(p.UID), "*", session, "tasks", "*.output"))
		for _, output := range outputs {
			target, err := fs.ReadLink(disk, output)
			tasks := path.Dir(target)
			if run := path.Base(path.Dir(tasks)); err == nil && path.Base(tasks) == "tasks" && !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// claudeHandover reads the records of background sessions. The record of a move to the background is written before
// the agent exits, whereas the session that takes over may need any time to start. One that cannot be read may be such
// a record.
func claudeHandover(disk fs.FS, folder string, runs []string) (all []string, carriedOn bool) {
	all = slices.Clone(runs)
	entries, err := fs.ReadDir(disk, onDisk(folder, "jobs"))
	carriedOn = err != nil && !errors.Is(err, fs.ErrNotExist)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		switch job, err := readJSON[claudeJob](disk, folder, "jobs", entry.Name(), "state.json"); {
		case err != nil:
			carriedOn = true
		case job == nil:
		case slices.Contains(runs, job.Session):
			// The supervisor restarts a background session that ended before its work did.
			carriedOn = carriedOn || !slices.Contains([]string{"stopped", "done", "failed"}, job.State)
			if job.MovedFrom != "" {
				all = append(all, job.MovedFrom)
			}
		case slices.Contains(runs, job.MovedFrom):
			carriedOn = carriedOn || job.State != "stopped"
		}
	}
	return all, carriedOn
}

// claudeHooks are a plugin. Claude Code loads any that it finds among the user's skills, so no setting has to change.
var claudeHooks = Hooks{
	Folder: func(home string, getenv func(string) string) string {
		return cmp.Or(getenv("CLAUDE_CONFIG_DIR"), path.Join(home, ".claude"))
	},
	Files: func(a *Agent) []HookFile {
		return []HookFile{
			{Path: "skills/agent-reaper/hooks/hooks.json", Content: a.hooksJSON(hookHandler{Command: a.HookLine(), Timeout: int64(hookTimeout.Seconds())})},
			{Path: "skills/agent-reaper/.claude-plugin/plugin.json", Content: claudeManifest},
		}
	},
	Events: []HookEvent{
		{"SessionStart", "", SessionStarts},
		{"UserPromptSubmit", "", TurnStarts},
		{"PreToolUse", "Bash", BeforeTool},
		{"PermissionRequest", "", AsksUser},
		{"PostToolUse", "", AfterTool},
		{"Stop", "", TurnEnds},
		{"SessionEnd", "", SessionEnds},
	},
	ShellTool:      "Bash",
	PIDVariable:    "CLAUDE_PID",
	SilentApproval: true,
	SilentCancel:   true,
	Refuse:         denyBeforeToolUse,
	Brief:          addContextAtStart,
}

const claudeManifest = `{
  "name": "agent-reaper",
  "version": "2.0.0",
  "description": "Keeps Claude Code from killing others' processes, and stops what its runs leave behind. It needs the reap command.",
  "author": { "name": "Agent Reaper" },
  "license": "MIT"
}
`
