package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
)

// stackOf returns what /proc says of each thread, and the frames if a debugger can attach. The error says why there
// are no frames.
func stackOf(ctx context.Context, id proc.ID) (string, error) {
	threads := threadsOf(id.PID)
	frames, err := framesOf(ctx, id)
	// A debugger that could unwind only some of the threads reports failure.
	if strings.Contains(frames, "#0") {
		return threads + "\n" + frames, err
	}
	if err == nil {
		err = errors.New("the debugger found no frames")
	}
	return threads, err
}

func threadsOf(pid int) string {
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	var text strings.Builder
	for _, folder := range folders {
		if text.Len() > maxStackBytes {
			break
		}
		status, err := os.ReadFile(folder + "/status")
		if err != nil {
			continue
		}
		text.WriteString("Thread " + filepath.Base(folder))
		for line := range strings.Lines(string(status)) {
			if field, value, _ := strings.Cut(line, ":"); field == "Name" || field == "State" {
				text.WriteString("  " + strings.TrimSpace(value))
			}
		}
		if waiting, _ := os.ReadFile(folder + "/wchan"); len(waiting) > 1 {
			text.WriteString("  in " + string(waiting))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func framesOf(ctx context.Context, id proc.ID) (string, error) {
	if tool, err := exec.LookPath("eu-stack"); err == nil {
		out, _, err := runTool(ctx, id, tool, "--module", "--pid", strconv.Itoa(id.PID))
		return out, err
	}
	tool, err := exec.LookPath("gdb")
	if err != nil {
		return "", errors.New("neither eu-stack nor gdb is installed")
	}
	out, _, err := runTool(ctx, id, tool, gdbArguments(id, "thread apply all backtrace 256")...)
	return out, err
}

// writeCore runs gdb itself: gcore is a script around it, and ending the script would leave gdb attached.
func writeCore(ctx context.Context, id proc.ID, path string) error {
	tool, err := exec.LookPath("gdb")
	if err != nil {
		return errors.New("gdb is not installed")
	}
	if strings.Contains(path, "\n") {
		return errors.New("gdb cannot write to a folder with a line break in its name")
	}
	_, complaints, err := runTool(ctx, id, tool, gdbArguments(id, "generate-core-file "+path)...)
	// gdb only warns of a failed write, and then reports success.
	switch {
	case strings.Contains(complaints, "File too large"):
		return errFileLimit
	case err == nil && strings.Contains(complaints, "Failed to write"):
		return errors.New("gdb could not write all of it (is the disk full?)")
	default:
		return err
	}
}

// gdbArguments load no script, of the user's or the target's, and print no value from the target's memory.
func gdbArguments(id proc.ID, command string) []string {
	return []string{
		"-nx", "-batch", "-iex", "set auto-load off", "-iex", "set print frame-arguments none",
		"-p", strconv.Itoa(id.PID), "-ex", command,
	}
}
