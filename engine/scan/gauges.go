package scan

import (
	"math"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// gauges are the readings that alarms rest on. Each costs a few system calls. One that fails gives zero, which raises no alarm.
type gauges interface {
	// ram may be called at any time, from any goroutine.
	ram() proc.RAM
	// footprint is the memory that p holds for its own data, swapped out or not. With shared set, a page that several
	// processes hold is divided among them, which costs far more.
	footprint(p *proc.Process, shared bool) (uint64, error)
	// outputs returns those of p's stdout and stderr that are regular files.
	outputs(p *proc.Process) []proc.Descriptor
	// processQuota is the nearest limit on the user's processes. Agents may have lower limits than this program.
	processQuota(snapshot *proc.Snapshot, agents []*proc.Process) proc.Quota
	terminalQuota() proc.Quota
}

// ReadRAM returns the state of the machine's memory, or zeros if it cannot be read.
func ReadRAM() proc.RAM {
	system, err := newSource()
	if err != nil {
		return proc.RAM{}
	}
	return system.ram()
}

// RAM is ReadRAM.
func (s *Scanner) RAM() proc.RAM { return s.system.ram() }

// Footprint is the memory that processes hold for their own data. It leaves out the files that they map, which the
// system can drop at any time, and counts what has been swapped out.
func (s *Scanner) Footprint(processes []*proc.Process, shared bool) (total uint64) {
	for _, p := range processes {
		size, err := s.system.footprint(p, shared)
		if err != nil && shared {
			size, _ = s.system.footprint(p, false) // one that has ended holds nothing
		}
		total += size
	}
	return total
}

// MemoryShares is the memory of each of some processes whose Usage has been read, with each shared page divided among
// those that share it. On Linux the kernel walks every page for that, so it is only for what is shown.
func (s *Scanner) MemoryShares(processes ...*proc.Process) []uint64 {
	shares := make([]uint64, len(processes))
	eachInParallel(len(processes), func(i int) {
		var err error
		if shares[i], err = s.system.memoryShare(processes[i]); err != nil {
			shares[i] = processes[i].Memory
		}
	})
	return shares
}

// Outputs returns those of a process's stdout and stderr that are regular files.
func (s *Scanner) Outputs(p *proc.Process) []proc.Descriptor { return s.system.outputs(p) }

// Quotas returns the nearest limits on the user's processes and terminals.
func (s *Scanner) Quotas(snapshot *proc.Snapshot, agents []*proc.Process) (processes, terminals proc.Quota) {
	return s.system.processQuota(snapshot, agents), s.system.terminalQuota()
}

func (m macOS) ram() proc.RAM                             { return m.reader.RAM() }
func (m macOS) outputs(p *proc.Process) []proc.Descriptor { return m.reader.Outputs(p) }
func (m macOS) terminalQuota() proc.Quota {
	return terminalsIn("/dev", "ttys[0-9][0-9][0-9]", m.reader.TerminalLimit())
}

// footprint is the system's own figure, which counts what is compressed or swapped out, and nothing twice.
func (macOS) footprint(p *proc.Process, _ bool) (uint64, error) { return p.Memory, nil }

// processQuota cannot ask for another process's limit, so it goes by the system's and this program's own.
func (m macOS) processQuota(snapshot *proc.Snapshot, _ []*proc.Process) proc.Quota {
	used := snapshot.Tasks()
	return proc.Quota{Used: used, Limit: m.reader.ProcessLimit()}.Tighter(proc.Quota{Used: used, Limit: ownProcessLimit()})
}

// ownProcessLimit is `ulimit -u`.
func ownProcessLimit() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit) // zero is no limit
	return int(min(limit.Cur, math.MaxInt32))
}

// terminalsIn counts the names in a folder that match a pattern. Each open terminal has one.
func terminalsIn(folder, pattern string, limit int) proc.Quota {
	quota := proc.Quota{Limit: limit}
	devices, err := os.Open(folder)
	if err != nil {
		return quota
	}
	defer devices.Close()
	names, _ := devices.Readdirnames(0) // those that were read still count
	for _, name := range names {
		if matches, _ := path.Match(pattern, name); matches {
			quota.Used++
		}
	}
	return quota
}
