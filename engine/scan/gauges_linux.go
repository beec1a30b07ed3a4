package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// withFile passes the start of one of the kernel's files to use. Package os would make five calls more, and allocate.
func withFile(name string, use func(text []byte)) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if n, err := unix.Read(fd, *buffer); err == nil {
		use((*buffer)[:n])
	}
}

// numberIn is zero for a file that is missing, or that says "max".
func numberIn(name string) (number int) {
	withFile(name, func(text []byte) { number, _ = strconv.Atoi(string(bytes.TrimSpace(text))) })
	return number
}

// bytesOf adds up the lines "Name:   12 kB" that have these labels.
func bytesOf(text []byte, labels ...string) (total uint64) {
	for _, label := range labels {
		_, rest, _ := bytes.Cut(text, []byte(label))
		digits, _, _ := bytes.Cut(bytes.TrimLeft(rest, " \t"), []byte{' '})
		kilobytes, _ := decimal(digits)
		total += kilobytes << 10
	}
	return total
}

func (*procfs) ram() (ram proc.RAM) {
	withFile("/proc/meminfo", func(text []byte) { ram = decodeMeminfo(text) })
	return ram
}

func decodeMeminfo(text []byte) proc.RAM {
	return proc.RAM{
		Total: bytesOf(text, "MemTotal:"), Available: bytesOf(text, "\nMemAvailable:"),
		Taken: bytesOf(text, "\nAnonPages:", "\nShmem:", "\nSwapTotal:") - bytesOf(text, "\nSwapFree:"),
	}
}

var errNoSize = errors.New("a file of the process lacks the size of its memory")

// readSize adds up the lines of a process's file that have these labels.
func readSize(pid int, file string, labels ...string) (size uint64, err error) {
	found := false
	err = readIn(pid, file, 8192, func(text []byte) { size, found = bytesOf(text, labels...), bytes.Contains(text, []byte(labels[0])) })
	if err == nil && !found {
		err = errNoSize
	}
	return size, err
}

// smallProcess is the resident size under which a process is mostly libraries that all the others use too.
const smallProcess = 4 << 20

// memoryShare counts only the data of a small process, which costs a fifth as much to read.
func (*procfs) memoryShare(p *proc.Process) (share uint64, err error) {
	if p.Memory >= smallProcess {
		return readSize(p.PID, "smaps_rollup", "\nPss:")
	}
	var size, resident, fromFiles uint64
	var malformed error
	err = readIn(p.PID, "statm", 128, func(text []byte) { _, malformed = fmt.Sscan(string(text), &size, &resident, &fromFiles) })
	return (resident - fromFiles) * uint64(os.Getpagesize()), cmp.Or(err, malformed)
}

func (*procfs) footprint(p *proc.Process, shared bool) (uint64, error) {
	if !shared {
		return readSize(p.PID, "status", "\nRssAnon:", "\nRssShmem:", "\nVmSwap:")
	}
	// The kernel locks the process's memory map for this, which can take long while the machine swaps.
	return WithTimeout("/proc/"+pathIn(p.PID, "smaps_rollup"), func(string) (uint64, error) {
		return readSize(p.PID, "smaps_rollup", "\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:")
	})
}

func (*procfs) outputs(p *proc.Process) (files []proc.Descriptor) {
	folder, err := openIn(p.PID, "fd")
	if err != nil {
		return nil
	}
	defer unix.Close(folder)
	for fd := 1; fd <= 2; fd++ {
		if target, _ := readLink(folder, strconv.Itoa(fd)); !path.IsAbs(target) {
			continue // a pipe, which describe would open
		}
		if file, _ := describe(folder, fd); file.Kind == proc.Regular {
			files = append(files, file)
		}
	}
	return files
}

var mostPIDs = sync.OnceValue(func() int { return numberIn("/proc/sys/kernel/pid_max") })

// limitedGroups are the folders of the control groups around this program that limit their tasks, as systemd's slice for
// each user does.
var limitedGroups = sync.OnceValue(func() (folders []string) {
	memberships, _ := os.ReadFile("/proc/self/cgroup") // without control groups there are none
	for _, folder := range groupFolders(string(memberships)) {
		if numberIn(folder+"/pids.max") > 0 {
			folders = append(folders, folder)
		}
	}
	return folders
})

// groupFolders lists the groups of /proc/PID/cgroup that may limit tasks, and all above them.
func groupFolders(memberships string) (folders []string) {
	for line := range strings.Lines(memberships) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		if controller != "" && controller != "pids" {
			continue
		}
		top := path.Join("/sys/fs/cgroup", controller)
		for folder := path.Join(top, group); proc.IsUnder(folder, top); folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (*procfs) processQuota(snapshot *proc.Snapshot, agents []*proc.Process) proc.Quota {
	used := snapshot.Tasks()
	quota := proc.Quota{Used: used, Limit: mostPIDs()}.Tighter(proc.Quota{Used: used, Limit: ownProcessLimit()})
	for _, agent := range agents {
		var limit unix.Rlimit
		if unix.Prlimit(agent.PID, unix.RLIMIT_NPROC, nil, &limit) == nil {
			quota = quota.Tighter(proc.Quota{Used: used, Limit: int(min(limit.Cur, math.MaxInt32))})
		}
	}
	for _, folder := range limitedGroups() {
		quota = quota.Tighter(proc.Quota{Used: numberIn(folder + "/pids.current"), Limit: numberIn(folder + "/pids.max")})
	}
	return quota
}

var mountedTerminals = sync.OnceValue(func() int {
	mounts, _ := os.ReadFile("/proc/self/mounts") // the kernel's own limit still counts
	return terminalsOfMount(string(mounts))
})

// terminalsOfMount is the option max of the topmost mount on /dev/pts, or zero.
func terminalsOfMount(mounts string) (limit int) {
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[1] == "/dev/pts" {
			_, rest, _ := strings.Cut(fields[3], ",max=")
			digits, _, _ := strings.Cut(rest, ",")
			limit, _ = strconv.Atoi(digits)
		}
	}
	return limit
}

func (*procfs) terminalQuota() proc.Quota {
	quota := proc.Quota{Used: numberIn("/proc/sys/kernel/pty/nr"), Limit: numberIn("/proc/sys/kernel/pty/max")}
	if limit := mountedTerminals(); limit > 0 {
		quota = quota.Tighter(terminalsIn("/dev/pts", "[0-9]*", limit))
	}
	return quota
}
