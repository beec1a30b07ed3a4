//go:build maclike

package scan

import (
	"slices"
	"strings"

	"agentreaper/engine/proc"
)

// macLike is Linux with no more to see than a Mac shows. The tag maclike builds it for the black-box tests, and for
// nothing that ships.
type macLike struct{ *procfs }

func newSource() (source, error) { return macLike{&procfs{}}, nil }

// environment withholds the variables of the system's own programs.
func (m macLike) environment(p *proc.Process, wanted func([]byte) bool) error {
	err, exe := m.procfs.environment(p, wanted), Executable(p.PID)
	if slices.ContainsFunc([]string{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"}, func(folder string) bool { return strings.HasPrefix(exe, folder) }) {
		p.Env, p.EnvHidden, p.StartedIn = nil, true, ""
	}
	return err
}

// work drops the count of bytes written. The write calls are some of the system calls that macOS counts,
// and the running time stands for the rest.
func (m macLike) work(p *proc.Process) error {
	err := m.procfs.work(p)
	p.Counters = proc.Counters{Stored: p.Counters.Stored, Collected: p.Counters.Collected, SystemCalls: p.Counters.WriteCalls, Ran: p.Counters.Ran}
	return err
}

// connections drops the bytes that a connection has carried, and the clients that have left, as macOS 27 does.
func (m macLike) connections(processes []*proc.Process) error {
	err := m.procfs.connections(processes)
	for _, p := range processes {
		for i := range p.Files {
			if file := &p.Files[i]; file.Kind == proc.TCP {
				file.Moved, file.Counted, file.BriefClients = 0, false, 0
			}
		}
	}
	return err
}
