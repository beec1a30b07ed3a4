package scan

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// Most of what is read of a process can change only while that process runs, and a leftover may not run for days. The
// kernel counts its running time in nanoseconds, and gives that for a twentieth of the price of one file in /proc. So a
// scan that is not fresh keeps what it has read of a process for as long as the count stands still.

// sinceRead is what has been learnt of a process since it last ran. A fresh scan drops it.
type sinceRead struct {
	// ran is its running time just before the row was read, or zero if that is not known.
	ran time.Duration
	// asleepAt is the latest scan that took that time, or found it to be the same.
	asleepAt int
	counters *proc.Counters
	// folder is the link to its working folder, as of the scan folderAt.
	folder   string
	folderAt int
	// files are as descriptors leaves them, before connections has filled in the sockets that can still change.
	files []proc.Descriptor
}

// runningTime returns the CPU time of all of a process's threads, or zero if it cannot be told exactly.
func runningTime(pid int) time.Duration {
	const cpuClock = 2 // the ID is made as clock_getcpuclockid(3) makes it
	var used unix.Timespec
	// A kernel that counts only whole ticks, as gVisor's does, misses a short run.
	if unix.ClockGettime(int32(^pid<<3|cpuClock), &used) != nil || time.Duration(used.Nano())%time.Millisecond == 0 {
		return 0
	}
	return time.Duration(used.Nano())
}

// hasSlept reports whether the row is sure to be as it was read, but for its parent and its resident size. A
// terminal's state is changed by other processes.
func (r *row) hasSlept() bool { return r.stoodStill(r.ran) && runningTime(r.pid) == r.ran }

func (r *row) stoodStill(ran time.Duration) bool {
	return r.err == nil && r.tty == 0 && ran != 0 && ran == r.ran
}

// asleep returns p's row if what is kept in it holds as of the latest scan, or nil.
func (f *procfs) asleep(p *proc.Process) *row {
	if r := f.rows[p.PID]; r != nil && r.start == p.Start && r.asleepAt == f.scans {
		return r
	}
	return nil
}

// folderLink reads where a process works. Others can rename or delete the folder of one that sleeps, but that happens to
// all that work there at once, so one of them answers for the rest.
func (f *procfs) folderLink(p *proc.Process) (link string, err error) {
	r := f.asleep(p)
	if r == nil {
		return linkIn(p.PID, "cwd")
	}
	wasSeen := r.folderAt == f.scans-1 && r.folder != ""
	if _, unmoved := f.unmoved.Load(r.folder); !wasSeen || !unmoved {
		if link, err = linkIn(p.PID, "cwd"); wasSeen && link == r.folder {
			f.unmoved.Store(link, nil)
		}
		r.folder = link
	}
	r.folderAt = f.scans
	return r.folder, err
}

// descriptors keeps the list of a sleeping process, and looks again at all on it that others can change.
func (f *procfs) descriptors(p *proc.Process) (err error) {
	r := f.asleep(p)
	switch {
	case r == nil:
		p.Files, err = listDescriptors(p.PID)
		return err
	case r.files == nil:
		if p.Files, err = listDescriptors(p.PID); err == nil {
			r.files, p.Files = p.Files, shareable(p.Files)
		}
		return err
	case !slices.ContainsFunc(r.files, needsLook):
		p.Files = shareable(r.files)
		return nil
	}
	folder, err := openIn(p.PID, "fd")
	if err != nil {
		return err
	}
	defer unix.Close(folder)
	p.Files = make([]proc.Descriptor, 0, len(r.files))
	for _, file := range r.files {
		if needsLook(file) {
			p.Files = appendDescriptor(p.Files, folder, file.FD)
		} else {
			p.Files = append(p.Files, file)
		}
	}
	return nil
}

// shareable copies a list if it has sockets, which are the only descriptors that are filled in later.
func shareable(files []proc.Descriptor) []proc.Descriptor {
	if slices.ContainsFunc(files, func(file proc.Descriptor) bool { return isUnplacedSocket(&file) }) {
		return slices.Clone(files)
	}
	return files
}

// needsLook reports whether what describe says of a descriptor can change while its holder sleeps. The state of a socket
// can, but connections reads that anew every time.
func needsLook(file proc.Descriptor) bool {
	return file.Kind != proc.Other && !isUnplacedSocket(&file) && !isDeadSocket(file) && (file.Kind != proc.Pipe || file.FD <= proc.LastChannelFD)
}

func isDeadSocket(file proc.Descriptor) bool { return file.Kind == proc.Unix && file.IsDead() }

// keepDeadSockets notes those of a sleeping process. They can never be connected again, and to ask about one costs a
// listing of all the machine's.
func (f *procfs) keepDeadSockets(p *proc.Process) {
	r := f.asleep(p)
	if r == nil || len(r.files) != len(p.Files) {
		return
	}
	for i, file := range p.Files {
		if kept := &r.files[i]; isDeadSocket(file) && isUnplacedSocket(kept) && kept.Handle == file.Handle {
			*kept = file
		}
	}
}
