package scan

import (
	"os"

	"agentreaper/engine/proc"
)

// Table returns a fresh snapshot with no details.
func Table() (*proc.Snapshot, error) {
	system, err := newSource()
	if err != nil {
		return nil, err
	}
	return take(system, true)
}

func take(system source, fresh bool) (*proc.Snapshot, error) {
	at, err := Now()
	if err != nil {
		return nil, err
	}
	table, err := system.table(fresh)
	if err != nil {
		return nil, err
	}
	return proc.NewSnapshot(at, os.Geteuid(), os.Getpid(), table), nil
}
