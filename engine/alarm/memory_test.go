package alarm

import (
	"testing"

	"agentreaper/engine/proc"
)

func TestAShortageWithNoAgentAndNoKnownTotalRaisesNothing(t *testing.T) {
	c := Case{Snapshot: proc.NewSnapshot(proc.Moment{}, user, 2, nil), Limit: Limit{Bytes: gb}, RAM: proc.RAM{Critical: true}}
	if status, _ := Check(c); len(status.Raised) > 0 {
		t.Errorf("%+v", status.Raised)
	}
}
