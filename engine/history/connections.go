package history

import (
	"cmp"
	"fmt"

	"agentreaper/engine/proc"
)

const maxConnections = 20

// connections says in words where a process's standard streams, pipes and sockets lead.
func connections(files []proc.Descriptor) []string {
	streams := [...]string{"stdin", "stdout", "stderr"}
	all, omitted := []string{}, 0
	for _, file := range files {
		isStream := file.FD < len(streams)
		// A pipe with no known far end, such as a runtime's own, says nothing.
		telling := file.Kind == proc.TCP || file.IsChannel() && (file.Link != proc.LinkUnknown || file.Path != "")
		switch what := describe(file); {
		case what == "" || !isStream && !telling:
		case len(all) == maxConnections:
			omitted++
		case isStream:
			all = append(all, streams[file.FD]+": "+phrase(what))
		default:
			all = append(all, fmt.Sprintf("fd %d: %s", file.FD, phrase(what)))
		}
	}
	if omitted > 0 {
		all = append(all, fmt.Sprintf("and %d more", omitted))
	}
	return all
}

func describe(d proc.Descriptor) string {
	switch d.Kind {
	case proc.Closed:
		return "closed"
	case proc.Unreadable:
		return "unreadable"
	case proc.Regular:
		return named("file", d.Path)
	case proc.Terminal:
		if d.Link == proc.Broken {
			return "terminal, closed"
		}
		return "terminal"
	case proc.Pipe:
		return named("pipe", d.Path) + linkWords[d.Link]
	case proc.Unix:
		return named("Unix socket", cmp.Or(d.Path, d.PeerPath)) + linkWords[d.Link]
	case proc.TCP:
		address := d.Local.String()
		if d.Remote.Port() != 0 {
			address += " to " + d.Remote.String()
		} else if !d.Local.IsValid() {
			address = ""
		}
		return named("TCP", address) + linkWords[d.Link]
	default:
		return ""
	}
}

func named(kind, name string) string {
	if name == "" {
		return kind
	}
	return kind + " " + name
}

var linkWords = map[proc.Link]string{
	proc.Connected:   ", connected",
	proc.Broken:      ", other end gone",
	proc.Listening:   ", listening",
	proc.Unconnected: ", not connected",
}
