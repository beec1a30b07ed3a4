package front

import (
	"agentreaper/engine/files"
	"agentreaper/engine/proc"
)

// raise activates the app. That takes no Apple event, and so no consent.
func raise(ancestry []*proc.Process) error {
	args, err := openArguments(ancestry)
	if err == nil {
		_, err = files.Run(patience, nil, append([]string{"/usr/bin/open"}, args...)...)
	}
	return err
}
