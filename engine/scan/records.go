package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// record reads what an agent keeps on disk about itself. Having no record is not an error.
func (s *Scanner) record(p *proc.Process) (err error) {
	agent := agents.Of(p.Program.Agent)
	if agent.ReadRecord == nil {
		return nil
	}
	holder := proc.Process{ID: p.ID, TTY: p.TTY}
	subject := agents.Process{
		PID: p.PID, Start: p.Start, Started: p.Started, UID: p.UID, Supervisor: p.Program.Kind == catalog.Supervisor,
		Folder: agent.FolderFor(s.home, p.Env), Temporary: []string{os.TempDir(), "/tmp"},
		OpenFiles: func() (paths []string, err error) {
			err = s.system.descriptors(&holder)
			for _, file := range holder.Files {
				paths = append(paths, file.Path)
			}
			return paths, err
		},
	}
	p.Record, err = WithTimeout(subject.Folder, func(string) (*agents.Record, error) { return readRecord(agent, subject) })
	return err
}

// readRecord reads a record that is cut short again, as it may be in the middle of being rewritten. An unreadable
// record resets the quarantine of all that its agent could own.
func readRecord(agent *agents.Agent, subject agents.Process) (*agents.Record, error) {
	const rewriteTime = 20 * time.Millisecond
	record, err := agent.ReadRecord(Disk, subject)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		time.Sleep(rewriteTime)
		return agent.ReadRecord(Disk, subject)
	}
	return record, err
}

// Disk is the whole file system, as the agents' records are read from it.
var Disk fs.FS = disk{}

type disk struct{}

// Open refuses a FIFO in a file's place, which would hang the scan.
func (disk) Open(name string) (fs.File, error) {
	file, err := os.OpenFile("/"+name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		file.Close()
		return nil, cmp.Or(err, fmt.Errorf("/%s is not a regular file", name))
	}
	return file, nil
}

func (disk) ReadLink(name string) (string, error)   { return os.Readlink("/" + name) }
func (disk) Lstat(name string) (fs.FileInfo, error) { return os.Lstat("/" + name) }
