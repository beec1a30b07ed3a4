package tidy

import (
	"testing"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func TestNoMacAppIsAskedWhatItHasOpen(t *testing.T) {
	const chrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
	programs, err := catalog.New(nil)
	must(t, err)
	for _, test := range []struct {
		args  []string
		asked bool
	}{
		{[]string{"/Applications/Pages.app/Contents/MacOS/Pages"}, false},
		{[]string{"/Library/Vendor/Sync.appex/Contents/MacOS/Sync"}, false},
		{[]string{"/System/Library/PrivateFrameworks/iCloudDriveCore.framework/Support/bird"}, false},
		{[]string{chrome}, false},
		{[]string{chrome, "--headless", "--remote-debugging-pipe"}, true},
		{[]string{"/opt/homebrew/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python", "serve.py"}, true},
		{[]string{"/opt/homebrew/bin/node", "serve.js"}, true},
	} {
		for system, want := range map[string]bool{"darwin": test.asked, "linux": true} {
			p := member()
			p.Known, p.Exe, p.Program = 0, test.args[0], programs.Identify(test.args[0], test.args)
			readUsers(system, living(p), func(_ *proc.Snapshot, facts proc.Fact, processes []*proc.Process) {
				for _, read := range processes {
					read.Known |= facts
				}
			})
			if !p.Knows(proc.Command) || p.Knows(proc.Descriptors) != want || p.Knows(proc.Folder) != want {
				t.Errorf("%q on %s: read %b", test.args, system, p.Known)
			}
		}
	}
}
