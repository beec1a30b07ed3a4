package scan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// recordLimit is the largest file that is read as an agent's record. Real ones are under a kilobyte.
const recordLimit = 1 << 20

// record reads what an agent keeps on disk about itself. Having no record is not an error.
func (s *Scanner) record(p *proc.Process) (err error) {
	switch p.Program.Agent {
	case "claude":
		if p.Program.Kind == catalog.Agent {
			identity := proc.Process{ID: p.ID, Started: p.Started}
			p.Record, err = WithTimeout(ClaudeFolder(s.home, p), func(folder string) (*agents.Record, error) { return claudeRecord(&identity, folder) })
		}
	case "codex":
		err = s.codexRecord(p)
	}
	return err
}

// ClaudeFolder is where a Claude Code process, whose environment has been read, keeps its records.
func ClaudeFolder(home string, p *proc.Process) string {
	return cmp.Or(p.Env["CLAUDE_CONFIG_DIR"], filepath.Join(home, ".claude"))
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

// ClaudeJob is what is used of jobs/ID/state.json, the record of a background session.
type ClaudeJob struct {
	Session   string `json:"sessionId"`
	MovedFrom string `json:"movedFromSessionId"`
	State     string `json:"state"`
}

// ClaudeJobs returns the background sessions that are on record in Claude Code's folder, ended ones too. With an
// error, it returns those that could be read.
func ClaudeJobs(folder string) ([]ClaudeJob, error) { return WithTimeout(folder, claudeJobs) }

func claudeJobs(folder string) (jobs []ClaudeJob, err error) {
	entries, err := os.ReadDir(filepath.Join(folder, "jobs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		job, failure := readJSON[ClaudeJob](filepath.Join(folder, "jobs", entry.Name(), "state.json"))
		if err = errors.Join(err, failure); failure == nil && job != nil {
			jobs = append(jobs, *job)
		}
	}
	return jobs, err
}

func claudeRecord(p *proc.Process, folder string) (*agents.Record, error) {
	session, err := readJSON[claudeSession](filepath.Join(folder, "sessions", strconv.Itoa(p.PID)+".json"))
	if err != nil || session == nil || !session.describes(p) {
		return nil, err
	}
	record := &agents.Record{
		Job: session.JobID, Name: session.Name, Status: agents.Status(session.Status), WaitingFor: session.WaitingFor, Pane: session.Tmux,
	}
	if session.SessionID != "" {
		record.Runs = append(record.Runs, session.SessionID)
	}
	if session.StatusUpdatedAt != 0 {
		record.Changed = time.UnixMilli(session.StatusUpdatedAt)
	}
	if filepath.IsLocal(session.JobID) {
		job, err := readJSON[ClaudeJob](filepath.Join(folder, "jobs", session.JobID, "state.json"))
		if err != nil {
			return nil, err
		}
		if job != nil && job.MovedFrom != "" {
			record.Runs = withAdoptedRuns(append(record.Runs, job.MovedFrom), session.SessionID)
		}
	}
	return record, nil
}

// withAdoptedRuns adds to runs the conversations whose tasks were moved into a background session. Its record names
// only the last of them, but it links to the output of every task, also of one from before a /clear.
func withAdoptedRuns(runs []string, session string) []string {
	for _, tmp := range []string{os.TempDir(), "/tmp"} {
		folder := filepath.Join(tmp, "claude-"+strconv.Itoa(os.Geteuid()))
		outputs, _ := fs.Glob(os.DirFS(folder), "*/"+session+"/tasks/*.output") // an odd id matches nothing
		for _, output := range outputs {
			target, err := os.Readlink(filepath.Join(folder, output))
			tasks := filepath.Dir(target)
			if run := filepath.Base(filepath.Dir(tasks)); err == nil && filepath.Base(tasks) == "tasks" && !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// describes tells the process's own record from one that a killed agent with the same PID left. The start is in clock
// ticks on Linux, and a UTC date on macOS. A start in neither form is believed, since a record only ever protects.
func (c *claudeSession) describes(p *proc.Process) bool {
	if ticks, err := strconv.ParseUint(c.ProcStart, 10, 64); err == nil {
		return c.PID == p.PID && ticks == p.Start
	}
	if date, err := time.Parse(time.ANSIC, strings.TrimSpace(c.ProcStart)); err == nil {
		return c.PID == p.PID && date.Sub(p.Started).Abs() < 2*time.Second
	}
	return c.PID == p.PID
}

// readJSON returns nil if there is no such file. One that is cut short is read again, as it may be in the middle of
// being rewritten, and an unreadable record resets the quarantine of all that its agent could own.
func readJSON[T any](path string) (*T, error) {
	const rewriteTime = 20 * time.Millisecond
	value, err := readJSONOnce[T](path)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		time.Sleep(rewriteTime)
		return readJSONOnce[T](path)
	}
	return value, err
}

func readJSONOnce[T any](path string) (*T, error) {
	// Without O_NONBLOCK, a FIFO in the file's place would hang the scan.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a regular file", path))
	}
	value := new(T)
	return value, json.NewDecoder(io.LimitReader(file, recordLimit)).Decode(value)
}

// codexRecord lists the threads that a Codex process has loaded: it holds a lock file open for each.
func (s *Scanner) codexRecord(p *proc.Process) error {
	const locks = "thread-writer-locks"
	folder := filepath.Join(cmp.Or(p.Env["CODEX_HOME"], filepath.Join(s.home, ".codex")), locks)
	if _, err := WithTimeout(folder, os.Stat); errors.Is(err, fs.ErrNotExist) {
		return nil // an older version, which takes no locks
	}
	holder := proc.Process{ID: p.ID, TTY: p.TTY}
	if err := s.system.descriptors(&holder); err != nil {
		return err
	}
	p.Record = &agents.Record{ListsAllRuns: true}
	for _, file := range holder.Files {
		thread, isLock := strings.CutSuffix(filepath.Base(file.Path), ".lock")
		if isLock && filepath.Base(filepath.Dir(file.Path)) == locks {
			p.Record.Runs = append(p.Record.Runs, thread)
		}
	}
	return nil
}
