package desktop

import (
	"errors"
	"os"

	"agentreaper/engine/typed"
)

// Open shows a URL in the user's browser.
func Open(url string) error { return Launch("/usr/bin/open", url) }

// Copy puts text on the clipboard. Without a locale, as at login, pbcopy would take it for Mac Roman.
func Copy(text string) error { return feed(text, []string{"/usr/bin/pbcopy"}, "LC_ALL=en_US.UTF-8") }

// StartAgain runs a reaped job in a new terminal window.
func StartAgain(reap string, record int64) error { return runLine(restartLine(reap, record)) }

// InTerminal runs a command in a new terminal window.
func InTerminal(command ...string) error { return runLine(typed.Join(command)) }

// runLine runs a shell's line. macOS gives a .command file to the user's terminal, which
// runs it from a login shell and needs no consent for that.
func runLine(line string) error {
	file, err := os.CreateTemp("", "reap-*.command")
	if err != nil {
		return err
	}
	_, err = file.WriteString("#!/bin/sh\nrm -f \"$0\"\nexec " + line + "\n")
	if err = errors.Join(err, file.Chmod(0o700), file.Close()); err != nil {
		return err
	}
	return Launch("/usr/bin/open", file.Name())
}
