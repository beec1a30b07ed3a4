package proc

import (
	"path"
	"strings"

	"agentreaper/engine/catalog"
)

// IsMacApp reports whether a process on a Mac, whose Command has been read, is an app or a part of the system. Their
// files lie in Documents and in their own containers, and asking what they have open can raise a consent prompt.
func (p *Process) IsMacApp() bool {
	inside := func(bundle string) bool { return strings.Contains(p.Exe, bundle+"/Contents/") }
	// Python runs from a bundle of its own, and a headless browser from the ordinary one's.
	if inside("/Python.app") || p.Program.Kind == catalog.Browser {
		return false
	}
	return inside(".app") || inside(".appex") || inside(".xpc") || catalog.IsSystemService(p.Exe)
}

// IsMacAppData reports whether a path is in the container of a sandboxed app, which is where every such app works. From
// macOS 14, a program that reaches into one raises a consent prompt, and does so again each time that it starts.
func IsMacAppData(path string) bool {
	return strings.Contains(path, "/Library/Containers/") || strings.Contains(path, "/Library/Group Containers/")
}

// ConsentFolders are those in which macOS asks the user before it lets an app open anything.
func ConsentFolders(home string) []string {
	folders := []string{"/Volumes"}
	for _, name := range []string{
		"Documents", "Desktop", "Downloads", "Pictures", "Music", "Movies", "Library/Mobile Documents", "Library/CloudStorage",
		// Every sandboxed app works in one of these, and some listen on ports.
		"Library/Containers", "Library/Group Containers",
	} {
		folders = append(folders, path.Join(home, name))
	}
	return folders
}
