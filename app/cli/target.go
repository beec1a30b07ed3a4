package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

// target is a process as the user names it: by its PID, or by a TCP port that it listens on.
type target struct{ pid, port int }

func oneTarget(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one PID or :PORT, such as 412 or :5173")
	}
	return nil
}

func parseTarget(text string) (target, error) {
	const highestPort = 65535
	digits, isPort := strings.CutPrefix(strings.TrimSpace(text), ":")
	number, err := strconv.ParseInt(digits, 10, 32)
	switch {
	case err != nil || number < 1:
		return target{}, usageError{fmt.Errorf("%q is neither a PID nor a :PORT, such as 412 or :5173", text)}
	case isPort && number > highestPort:
		return target{}, usageError{fmt.Errorf("there is no port %d: the highest is %d", number, highestPort)}
	case isPort:
		return target{port: int(number)}, nil
	default:
		return target{pid: int(number)}, nil
	}
}

func (t target) missing() error {
	if t.port != 0 {
		return fmt.Errorf("none of your processes listens on :%d", t.port)
	}
	return fmt.Errorf("no process has PID %d", t.pid)
}

// portHint is for someone who left the colon off a port. It is empty unless that port is in use.
func (t target) portHint(e *engine.Engine) string {
	if t.pid == 0 {
		return ""
	}
	if found, err := (target{port: t.pid}).explain(e); err != nil || found.Explained == nil {
		return ""
	}
	return fmt.Sprintf(". For the port, write :%d", t.pid)
}

// explain returns a report whose Explained is the target's finding, or nil if it is not running.
func (t target) explain(e *engine.Engine) (*report.Report, error) {
	return e.Explain(func(found *report.Report) *proc.Process {
		if t.port != 0 {
			return t.listener(e, found)
		}
		return found.Snapshot.ByPID(t.pid)
	})
}

// listener looks at the likely programs first, because reading every descriptor of every process is slow.
func (t target) listener(e *engine.Engine, found *report.Report) *proc.Process {
	listens := func(p *proc.Process) bool {
		return slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool {
			return file.Kind == proc.TCP && file.Link == proc.Listening && int(file.Local.Port()) == t.port
		})
	}
	likely := slices.DeleteFunc(found.Snapshot.Own(), func(p *proc.Process) bool { return !found.Catalog.Notable(p.Name) })
	for _, processes := range [][]*proc.Process{likely, found.Snapshot.Own()} {
		e.Read(found, proc.Descriptors, processes...)
		if i := slices.IndexFunc(processes, listens); i >= 0 {
			return processes[i]
		}
	}
	return nil
}
