package front

import "agentreaper/engine/proc"

// raise activates the app. Choosing one of its windows would take Apple events, and the user's consent to them.
func raise(ancestry []*proc.Process) error {
	args, err := openArguments(ancestry)
	if err == nil {
		_, err = run("/usr/bin/open", args...)
	}
	return err
}
