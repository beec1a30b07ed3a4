package proc

import (
	"fmt"
	"path"
)

// GuardVariable marks all that `reap guard` starts. Its value is the path of a witness file, which is named after
// the guard and which the guard removes as it exits. So a marker whose guard is dead and whose witness remains shows
// a guard that was killed, and one without a witness was only inherited from something that the guard spared.
const GuardVariable = "AGENT_REAPER_GUARD"

const witnessFormat = "reap-guard.%d.%d"

// WitnessName is the file name of a guard's witness.
func WitnessName(guard ID) string { return fmt.Sprintf(witnessFormat, guard.PID, guard.Start) }

// GuardOf returns the guard that a witness file is named after.
func GuardOf(witness string) (ID, bool) {
	var guard ID
	_, name := path.Split(witness)
	if name == "" {
		return guard, false
	}
	// Scanning alone would accept signs, spaces and anything after the last number.
	_, err := fmt.Sscanf(name, witnessFormat, &guard.PID, &guard.Start)
	return guard, err == nil && guard.PID > 0 && WitnessName(guard) == name
}
