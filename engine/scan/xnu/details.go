package xnu

import (
	"errors"
	"syscall"

	"agentreaper/engine/proc"
)

// struct rusage_info_v2.
const (
	usageFlavor, usageSize = 2, 160

	usageUser, usageSystem, usageFootprint, usageChildUser, usageChildSystem = 16, 24, 72, 96, 104
)

// Usage fills in CPU and Memory.
func (r *Reader) Usage(p *proc.Process) error {
	usage := make(record, usageSize)
	if err := r.kernel.PIDRusage(p.PID, usageFlavor, usage); err != nil {
		return err
	}
	// The time of children that it has waited for counts too, or a loop of short commands would look idle.
	p.CPU = r.tick.duration(usage.u64(usageUser) + usage.u64(usageSystem) + usage.u64(usageChildUser) + usage.u64(usageChildSystem))
	p.Memory = usage.u64(usageFootprint)
	return nil
}

// struct rusage_info_v4, and struct proc_taskinfo.
const (
	workFlavor, workSize, workChildElapsed, workLogicalWrites = 4, 296, 136, 232
	taskFlavor, taskSize, taskUnixCalls                       = 4, 96, 76
)

// Work fills in Counters.
func (r *Reader) Work(p *proc.Process) error {
	usage := make(record, workSize)
	if err := r.kernel.PIDRusage(p.PID, workFlavor, usage); err != nil {
		return err
	}
	task, err := r.pidInfo(p.PID, taskFlavor, taskSize)
	if err != nil {
		return err
	}
	p.Counters = proc.Counters{
		Stored: usage.u64(workLogicalWrites), Collected: usage.u64(workChildElapsed), SystemCalls: uint64(task.u32(taskUnixCalls)),
	}
	return nil
}

// struct vnode_info_path, which describes both a working folder and an open file.
const (
	nodeMode, nodeLinks, nodeInode, nodeSeconds, nodeNanoseconds = 4, 6, 8, 40, 48
	nodeBytes, nodeDevice, nodePath                              = 88, 116, 152

	pathSize = 1024
)

// struct proc_vnodepathinfo, which starts with the working folder.
const folderFlavor, folderSize = 9, 2352

var errNoPath = errors.New("the kernel gave no path for the working folder")

// Folder fills in Cwd, and sets CwdDeleted if no name links to the folder. APFS goes on counting the links of a deleted
// folder, so there only IsMissing can tell.
func (r *Reader) Folder(p *proc.Process) error {
	node, err := r.pidInfo(p.PID, folderFlavor, folderSize)
	if err != nil {
		return err
	}
	p.Cwd = node.text(nodePath, pathSize)
	p.CwdDeleted = node.u16(nodeMode) != 0 && node.u16(nodeLinks) == 0
	if p.Cwd == "" && !p.CwdDeleted {
		return errNoPath
	}
	return nil
}

// IsMissing reports whether nothing is at a path. It opens nothing, since under Documents or Desktop that would raise a
// consent prompt, and it takes no refusal for an answer. In an app's container even a lookup may raise one.
func (r *Reader) IsMissing(path string) bool {
	return !proc.IsMacAppData(path) && errors.Is(r.kernel.Lstat(path), syscall.ENOENT)
}

// struct proc_uniqidentifierinfo.
const (
	lineageFlavor, lineageSize                                       = 17, 56
	lineageSerial, lineageParent, lineageVersion, lineageFirstParent = 16, 24, 32, 36
)

// lineage is the kernel's own numbering of a process and its parent, which is not reused as PIDs are.
type lineage struct {
	serial, parentSerial uint64
	version              uint32 // changes with every exec
	firstParentVersion   uint32 // zero before macOS 15.4
}

func (r *Reader) lineage(pid int) (lineage, error) {
	info, err := r.pidInfo(pid, lineageFlavor, lineageSize)
	if err != nil {
		return lineage{}, err
	}
	return lineage{info.u64(lineageSerial), info.u64(lineageParent), info.u32(lineageVersion), info.u32(lineageFirstParent)}, nil
}

// Launcher fills in Launch. Jobs and orphans both have launchd for a parent, but an orphan keeps its dead parent's
// serial number until it calls exec.
func (r *Reader) Launcher(p *proc.Process) error {
	launchd, err := r.launchd()
	if err != nil {
		return err
	}
	own, err := r.lineage(p.PID)
	if err != nil {
		return err
	}
	switch {
	case own.parentSerial != launchd.serial:
		p.Launch = proc.Ordinary
	case own.firstParentVersion == 0 && placedLikeAJob(p):
		p.Launch = proc.MaybeService
	case own.firstParentVersion != 0 && own.firstParentVersion == launchd.version:
		p.Launch = proc.Service
	default:
		p.Launch = proc.Ordinary
	}
	return nil
}

// placedLikeAJob reports whether p is where launchd puts a job: at the head of a process group, in a session that is
// either its own or launchd's.
func placedLikeAJob(p *proc.Process) bool {
	return p.Group == p.PID && (p.LeadsSession() || p.Session <= 1)
}

// Identify returns who has a PID now, and the version that an audit token must carry to reach it. One call gives
// both, so they cannot belong to different processes.
func (r *Reader) Identify(pid int) (id proc.ID, version uint32, err error) {
	if pid <= 0 || pid != int(int32(pid)) {
		return id, 0, syscall.ESRCH
	}
	own, err := r.lineage(pid)
	return proc.ID{PID: pid, Start: own.serial}, own.version, err
}
