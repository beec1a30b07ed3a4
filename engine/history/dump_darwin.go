package history

import (
	"context"
	"os"
	"strconv"

	"agentreaper/engine/proc"
)

// stackOf samples every thread each 10 ms for one second. Without -file, sample would leave an unmasked copy in /tmp.
func stackOf(ctx context.Context, id proc.ID) (string, error) {
	out, _, err := runTool(ctx, id, "/usr/bin/sample", strconv.Itoa(id.PID), "1", "10", "-mayDie", "-file", "/dev/stdout")
	if err != nil {
		return "", err
	}
	return out, nil
}

// writeCore allows gcore more than the limit, so that a core which it has cut short is seen to be too large.
func writeCore(ctx context.Context, id proc.ID, path string) error {
	_, _, err := runTool(ctx, id, "/usr/bin/gcore", "-b", strconv.Itoa(2*maxCoreBytes>>20), "-o", path, strconv.Itoa(id.PID))
	_ = os.Remove(path + ".tmp") // where gcore writes first, and what it leaves if it fails or is cut off
	return err
}
