package tidy

import (
	"runtime"
	"slices"
	"strings"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// ReadUsers fills in a snapshot with what Remove needs to know of who uses what.
func ReadUsers(live *proc.Snapshot, read func(*proc.Snapshot, proc.Fact, []*proc.Process)) {
	readUsers(runtime.GOOS, live, read)
}

// readUsers does not ask macOS what its apps have open. Their files lie in Documents and in their own containers, and
// asking about those can raise a consent prompt. An app that uses a leftover still shows, by its arguments, by its lock
// or by answering the socket.
func readUsers(system string, live *proc.Snapshot, read func(*proc.Snapshot, proc.Fact, []*proc.Process)) {
	own := live.Own()
	read(live, proc.Command, own)
	if system == "darwin" {
		own = slices.DeleteFunc(own, isMacApp)
	}
	read(live, proc.Folder|proc.Descriptors, own)
}

func isMacApp(p *proc.Process) bool {
	inside := func(bundle string) bool { return strings.Contains(p.Exe, bundle+"/Contents/") }
	// Python runs from a bundle of its own, and a headless browser from the ordinary one's.
	if inside("/Python.app") || p.Program.Kind == catalog.Browser {
		return false
	}
	return inside(".app") || inside(".appex") || inside(".xpc") || catalog.IsSystemService(p.Exe)
}
