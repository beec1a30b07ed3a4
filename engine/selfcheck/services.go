package selfcheck

import (
	"runtime"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/files"
	"agentreaper/engine/proc"
)

// serviceLister returns the PIDs of the user's services, by the service manager's own account.
type serviceLister func(*proc.Snapshot) []int

// realService passes if any of the services that run reads as one. Not all need to: a daemon that forks is not the
// process that was started.
func realService(scanner reader, list serviceLister) Probe {
	probe := sign("real services", proc.Services, true, "")
	snapshot, err := scanner.Snapshot(true)
	if err != nil {
		probe.Err = err
		return probe
	}
	for _, pid := range list(snapshot) {
		p := snapshot.ByPID(pid)
		if p == nil || !snapshot.Owns(p) {
			continue
		}
		scanner.Read(snapshot, []proc.Need{{Process: p, Facts: proc.Launcher}})
		probe.Err = expect(p.Launch == proc.Service || p.Launch == proc.MaybeService, "a service is not told from an orphan")
		if probe.Err == nil {
			return probe
		}
	}
	if probe.Err == nil {
		probe.Untried = "neither launchd nor systemd lists a running service of yours"
	}
	return probe
}

func askServiceManager(snapshot *proc.Snapshot) []int {
	command := []string{"/bin/launchctl", "list"}
	if runtime.GOOS == "linux" {
		if !slices.ContainsFunc(snapshot.Own(), func(p *proc.Process) bool { return p.Name == "systemd" }) {
			return nil
		}
		command = []string{"systemctl", "--user", "show", "--property=MainPID", "--value", "*.service"}
	}
	listing, _ := files.Run(patience, nil, command...) // with no answer, the probe is untried
	return leadingPIDs(listing)
}

// leadingPIDs returns the number that starts each line. A service that is not running has "-" or 0 there.
func leadingPIDs(listing string) (pids []int) {
	for line := range strings.Lines(listing) {
		first, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if pid, _ := strconv.Atoi(first); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}
