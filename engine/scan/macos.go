package scan

import (
	"errors"
	"iter"
	"slices"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

// macOS reads processes from a Mac's kernel, or in tests from a constructed one.
type macOS struct{ reader *xnu.Reader }

func (m macOS) table(fresh bool) ([]*proc.Process, error) { return m.reader.Table(fresh) }
func (m macOS) command(p *proc.Process) error             { return endedOr(m.reader.Command(p)) }
func (m macOS) usage(p *proc.Process) error               { return endedOr(m.reader.Usage(p)) }
func (m macOS) work(p *proc.Process) error                { return endedOr(m.reader.Work(p)) }
func (m macOS) windowOwners() (map[int]bool, error)       { return m.reader.WindowOwners() }
func (macOS) departedFor() time.Duration                  { return xnu.TimeWaitLasts }
func (m macOS) launcher(p *proc.Process) error            { return endedOr(m.reader.Launcher(p)) }
func (m macOS) descriptors(p *proc.Process) error         { return endedOr(m.reader.Descriptors(p)) }
func (m macOS) stdio(p *proc.Process) error               { return endedOr(m.reader.Stdio(p)) }

func (m macOS) lookup(pid int) (*proc.Process, error) {
	p, err := m.reader.Lookup(pid)
	return p, endedOr(err)
}

func (m macOS) folder(p *proc.Process) error {
	err := m.reader.Folder(p)
	if err == nil && !p.CwdDeleted {
		// A folder on a mount that hangs is still there.
		p.CwdDeleted, _ = WithTimeout(p.Cwd, func(path string) (bool, error) { return m.reader.IsMissing(path), nil })
	}
	return endedOr(err)
}

func (m macOS) connections(processes []*proc.Process) error {
	m.reader.AddDepartedClients(processes)
	return nil
}

func (m macOS) environment(p *proc.Process, wanted func([]byte) bool) error {
	return endedOr(m.reader.Environment(p, func(variables []byte) {
		p.Env, p.EnvHidden = pickVariables(variables, wanted)
		p.StartedIn = startedIn(variables)
	}))
}

func (m macOS) sockets(pid int) iter.Seq[socketName] {
	var held []socketName
	for _, socket := range m.reader.Sockets(pid) {
		held = append(held, socketName{socket.Handle, socket.Local, socket.Remote})
	}
	return slices.Values(held)
}

// tcp asks each process, since the kernel's own list of sockets does not say which of them still hold one.
func (m macOS) tcp(own []*proc.Process) (sockets []tcpSocket, _ error) {
	seen := map[socketName]bool{}
	for _, p := range own {
		for _, file := range m.reader.Sockets(p.PID) {
			if file.Kind != proc.TCP || file.Link == proc.Broken {
				continue
			}
			// The oldest holder is the parent of any workers that share the socket.
			name := socketName{local: file.Local, remote: file.Remote}
			if !seen[name] {
				seen[name] = true
				sockets = append(sockets, tcpSocket{local: file.Local, remote: file.Remote, listens: file.Link == proc.Listening, holder: p})
			}
		}
	}
	return sockets, nil
}

// memoryShare is the footprint, which already leaves out what is shared.
func (macOS) memoryShare(p *proc.Process) (uint64, error) { return p.Memory, nil }

func (macOS) farEnd(connection proc.Descriptor) (socketName, bool) {
	if connection.Kind == proc.Unix {
		return socketName{handle: connection.Peer}, connection.Peer != 0
	}
	return socketName{local: connection.Remote, remote: connection.Local}, connection.StaysOnMachine()
}

func endedOr(err error) error {
	if errors.Is(err, syscall.ESRCH) {
		return ErrGone
	}
	return err
}
