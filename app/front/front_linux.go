package front

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"agentreaper/engine/files"
	"agentreaper/engine/proc"
)

// raise activates a window of the nearest process in ancestry that has one. Wayland lets no program do that to another.
func raise(ancestry []*proc.Process) error {
	if _, err := exec.LookPath("xdotool"); err != nil || os.Getenv("DISPLAY") == "" {
		return errors.New("that takes X11, and xdotool")
	}
	for _, p := range ancestry {
		found, _ := files.Run(patience, nil, "xdotool", "search", "--pid", strconv.Itoa(p.PID)) // it fails if there is none
		// A program has hidden windows too, which it makes before the one that it shows.
		if windows := strings.Fields(found); len(windows) > 0 {
			_, err := files.Run(patience, nil, "xdotool", "windowactivate", windows[len(windows)-1])
			return err
		}
	}
	return errors.New("it runs in no X11 window")
}
