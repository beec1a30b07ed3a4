package front

import "agentreaper/engine/proc"

// raise activates the app. That takes no Apple event, and so no consent.
func raise(ancestry []*proc.Process) error {
	args, err := openArguments(ancestry)
	if err == nil {
		_, err = run("/usr/bin/open", args...)
	}
	return err
}
