package install

import (
	"maps"
	"slices"

	"agentreaper/app/control"
)

// Report is the state of the installation, for `reap doctor`. Paths in it are as they are shown.
type Report struct {
	Version string   // the installed version, or empty if nothing is installed
	Changed []string // installed files that are missing, or differ from what was installed
	// PathProblem says why typing `reap` does not run the installed program, with the remedy. It is empty if it does.
	PathProblem string

	Login        control.LoginItem
	LoginThrough string // the file that starts the app at login, or "a Login Item"
	LoginUnknown error  // why Login could not be read; on macOS, control.ErrNotRunning unless the app runs

	// These are for macOS.
	Signature      error // what codesign finds wrong with the installed app
	OldAgentLoaded bool  // the LaunchAgent OldLabel is loaded
}

// Inspect examines the installation, and changes nothing.
func Inspect(m Machine) (Report, error) {
	read, err := m.readManifest()
	if err != nil {
		return Report{}, err
	}
	report := Report{Version: read.Version, OldAgentLoaded: m.Mac && m.oldAgentLoaded()}
	report.Login, report.LoginThrough, report.LoginUnknown = m.loginState()
	if report.Version == "" {
		return report, nil
	}
	for _, path := range slices.Sorted(maps.Keys(read.Items)) {
		// The check of each connection speaks for the agents' files.
		if read.Items[path].Agent == "" && !matches(path, read.Items[path].Fingerprint) {
			report.Changed = append(report.Changed, m.Short(path))
		}
	}
	report.PathProblem = (&session{Machine: m, manifest: read}).pathProblem()
	if m.Mac {
		report.Signature = m.verifySignature(m.bundle())
	}
	return report, nil
}
