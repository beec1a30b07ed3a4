package verdict

import (
	"net/netip"
	"slices"
	"strconv"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// end names one end of a pipe, Unix socket or TCP connection.
type end struct {
	kind          proc.FileKind
	handle        uint64
	local, remote netip.AddrPort
}

// ends are those that a tree holds itself.
type ends map[end]bool

func (t *tree) ownEnds() ends {
	own := ends{}
	for _, p := range t.members {
		for _, file := range p.Files {
			switch {
			case file.Link == proc.Broken:
			case file.Kind == proc.TCP:
				own[end{kind: proc.TCP, local: file.Local, remote: file.Remote}] = true
			// The far end of a pipe counts only on stdio. Elsewhere it was merely inherited, and others hold it too.
			case file.Kind == proc.Unix, file.Kind == proc.Pipe && file.FD <= 2:
				own[end{kind: file.Kind, handle: file.Handle}] = file.Handle != 0
			}
		}
	}
	return own
}

func (e ends) isPeerOf(file proc.Descriptor) bool {
	if file.Kind == proc.TCP {
		return e[end{kind: proc.TCP, local: file.Remote, remote: file.Local}]
	}
	return e[end{kind: file.Kind, handle: file.Peer}]
}

// addressOf is where a socket is bound, as the user would name it.
func addressOf(file proc.Descriptor) string {
	switch file.Kind {
	case proc.TCP:
		return ":" + strconv.Itoa(int(file.Local.Port()))
	case proc.Unix:
		return file.Path
	default:
		return ""
	}
}

// addressInUse returns an address that the tree listens on and that has a client from outside, or "".
func (t *tree) addressInUse(own ends) string {
	var listening []string
	for _, p := range t.members {
		for _, file := range p.Files {
			if file.Link != proc.Listening {
				continue
			}
			if file.BriefClients > 0 {
				return addressOf(file)
			}
			listening = append(listening, addressOf(file))
		}
	}
	for _, p := range t.members {
		for _, file := range p.Files {
			open := file.Link == proc.Connected || file.Link == proc.LinkUnknown
			if len(listening) > 0 && open && !own.isPeerOf(file) && addressOf(file) != "" && slices.Contains(listening, addressOf(file)) {
				return addressOf(file)
			}
		}
	}
	return ""
}

func anyListener(*proc.Process) bool { return true }

// reachedByListener leaves out programs whose listeners are not how they are used.
func reachedByListener(p *proc.Process) bool {
	return !p.Program.IncidentalPorts && p.Program.Kind != catalog.Browser && !p.IsAgent()
}

// listens reports whether a member that counts has a listening socket.
func (t *tree) listens(counts func(*proc.Process) bool) bool {
	return t.find(func(p *proc.Process) bool {
		return counts(p) && slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool { return file.Link == proc.Listening })
	}) != nil
}

func (t *tree) ports() []int {
	var ports []int
	for _, p := range t.members {
		for _, file := range p.Files {
			if file.Kind == proc.TCP && file.Link == proc.Listening {
				ports = append(ports, int(file.Local.Port()))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
