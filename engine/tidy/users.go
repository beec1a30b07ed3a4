package tidy

import (
	"runtime"
	"slices"

	"agentreaper/engine/proc"
)

// ReadUsers fills in a snapshot with what Remove needs to know of who uses what.
func ReadUsers(live *proc.Snapshot, read func(*proc.Snapshot, proc.Fact, []*proc.Process)) {
	readUsers(runtime.GOOS, live, read)
}

// readUsers does not ask macOS what its apps have open, which can raise a consent prompt. An app that uses a leftover
// still shows, by its arguments, by its lock or by answering the socket.
func readUsers(system string, live *proc.Snapshot, read func(*proc.Snapshot, proc.Fact, []*proc.Process)) {
	own := live.Own()
	read(live, proc.Command, own)
	if system == "darwin" {
		own = slices.DeleteFunc(own, (*proc.Process).IsMacApp)
	}
	read(live, proc.Folder|proc.Descriptors, own)
}
