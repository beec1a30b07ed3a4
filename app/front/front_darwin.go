package front

import "agentreaper/engine/proc"

// raise activates the app. Choosing one of its windows would take Apple events, and the user's consent to them.
func raise(line []*proc.Process) error {
	args, err := openArguments(line)
	if err == nil {
		_, err = run("/usr/bin/open", args...)
	}
	return err
}
