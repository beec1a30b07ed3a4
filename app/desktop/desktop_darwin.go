package desktop

import (
	"errors"
	"os"
)

// Open shows a URL in the user's browser.
func Open(url string) error { return Launch("/usr/bin/open", url) }

// Copy puts text on the clipboard. Without a locale, as at login, pbcopy would take it for Mac Roman.
func Copy(text string) error { return feed(text, []string{"/usr/bin/pbcopy"}, "LC_ALL=en_US.UTF-8") }

// StartAgain runs a reaped job in a new terminal window. macOS gives a .command file to the user's terminal, which
// runs it from a login shell and needs no consent for that.
func StartAgain(reap string, record int64) error {
	file, err := os.CreateTemp("", "reap-restart-*.command")
	if err != nil {
		return err
	}
	_, err = file.WriteString("#!/bin/sh\nrm -f \"$0\"\nexec " + restartLine(reap, record) + "\n")
	if err = errors.Join(err, file.Chmod(0o700), file.Close()); err != nil {
		return err
	}
	return Launch("/usr/bin/open", file.Name())
}
