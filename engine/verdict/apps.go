package verdict

import (
	"slices"
	"strings"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func (j *judge) isInteractiveApp(t *tree) string {
	around := t
	if t.pickedFrom != nil {
		around = t.pickedFrom
	}
	// Only descriptors tell a window that a person can see from one on a display that the tree runs for itself.
	if t.firstPass && t.find(func(p *proc.Process) bool { return p.Program.Display }) != nil {
		return ""
	}
	for _, p := range t.programs() {
		if reason := j.whyApp(around, p); reason != "" {
			return nameOf(p) + reason
		}
	}
	return ""
}

// whyApp returns the end of a sentence that says why a person may be looking at p, a member of t, or "".
func (j *judge) whyApp(t *tree, p *proc.Process) string {
	const helps = " helps a browser or an app, and ends with it."
	display := slices.IndexFunc(p.Files, func(file proc.Descriptor) bool {
		return file.Link == proc.Connected && catalog.IsDisplaySocket(file.PeerPath)
	})
	switch program := p.Program; {
	case program.Kind == catalog.BrowserHelper && !t.has(j.Snapshot.ParentOf(p)):
		return helps
	// These connect to a display without showing anything: an agent does for the clipboard.
	case program.Kind == catalog.BrowserHelper, program.Kind == catalog.Browser, p.IsAgent():
		return ""
	case display >= 0 && t.ends.listening[p.Files[display].PeerPath]:
		return ""
	case display >= 0:
		return " is connected to the display, so it may have a window."
	case p.Window == proc.HasWindow:
		return " has a window."
	case program.BareShell && (t.firstPass || p.Knows(proc.Descriptors) && !j.leadsToLiveTerminal(p, p.File(0))):
		return ""
	case program.Bundled && t.origin.server && slices.Contains(t.head(), p) && (t.firstPass || t.isCutOff()):
		return ""
	case program.Kind == catalog.App && strings.Contains(nameOf(p), "crashpad"):
		return helps
	case program.Kind == catalog.App:
		return " is an app that people work in."
	case slices.ContainsFunc(j.Snapshot.Children(p), ofKind(catalog.BrowserHelper)):
		return " draws web pages, so it may have a window."
	default:
		return ""
	}
}
