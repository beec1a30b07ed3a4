package cli

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/job"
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

// portOfAddress returns the :PORT of an address or URL on this machine, as a dev server prints it, or "".
func portOfAddress(text string) string {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Port() == "" || address.User != nil {
		return ""
	}
	host := strings.ToLower(address.Hostname())
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix("."+host, ".localhost") {
		return ":" + address.Port()
	}
	return ""
}

func parseTargets(texts []string) (targets []target, err error) {
	targets = make([]target, len(texts))
	for i, text := range texts {
		if targets[i], err = parseTarget(text); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// jobs returns the jobs that hold the target. A port has several if each listens on another address.
func (t target) jobs(inventory *job.Inventory) []*job.Job {
	if t.port != 0 {
		return inventory.OnPort(t.port)
	}
	if j := inventory.OfPID(t.pid); j != nil {
		return []*job.Job{j}
	}
	return nil
}

// only returns the one job among those that hold the target.
func (t target) only(jobs []*job.Job, inventory *job.Inventory) (*job.Job, error) {
	switch len(jobs) {
	case 0:
		return nil, t.missing(inventory, "")
	case 1:
		return jobs[0], nil
	}
	var names []string
	for _, j := range jobs {
		names = append(names, fmt.Sprintf("%d (%s)", j.Root().PID, view.JobTitle(j)))
	}
	return nil, fmt.Errorf("%d jobs listen on :%d. Name one by its PID: %s", len(jobs), t.port, strings.Join(names, ", "))
}

// missing says why no job holds the target. clause goes at the end of its first sentence.
func (t target) missing(inventory *job.Inventory, clause string) error {
	switch {
	case t.port == 0 && len(inventory.OnPort(t.pid)) > 0:
		return fmt.Errorf("no process has PID %d%s. For the port, write :%[1]d", t.pid, clause)
	case t.port == 0:
		return fmt.Errorf("no process has PID %d%s", t.pid, clause)
	case inventory.Problem != nil:
		return fmt.Errorf("list the ports: %w", inventory.Problem)
	case inventory.IsTaken(t.port):
		return fmt.Errorf("none of your processes listens on :%d%s. Another user's process has it, or one that cannot be looked into", t.port, clause)
	default:
		return fmt.Errorf("none of your processes listens on :%d%s", t.port, clause)
	}
}

// findJob returns a preview, and the job in it that a typed target names.
func findJob(e *engine.Engine, text string) (*report.Report, *job.Job, error) {
	wanted, err := parseTarget(text)
	if err != nil {
		return nil, nil, err
	}
	found, err := e.Preview()
	if err != nil {
		return nil, nil, err
	}
	inventory := e.Inventory(found)
	j, err := wanted.only(wanted.jobs(inventory), inventory)
	return found, j, err
}
