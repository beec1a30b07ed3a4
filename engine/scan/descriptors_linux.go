package scan

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

func listDescriptors(pid int) ([]proc.Descriptor, error) {
	folder, err := openIn(pid, "fd")
	if err != nil {
		return nil, err
	}
	defer unix.Close(folder)
	fds := make([]int, 0, 64)
	err = eachNumbered(folder, func(fd int, _ uint64) bool { fds = append(fds, fd); return true })
	files := make([]proc.Descriptor, 0, len(fds))
	for _, fd := range fds {
		files = appendDescriptor(files, folder, fd)
	}
	return files, err
}

// stdio takes every socket for a Unix one, since telling them apart costs a listing of all the machine's.
func (*procfs) stdio(p *proc.Process) error {
	folder, err := openIn(p.PID, "fd")
	if err != nil {
		return err
	}
	defer unix.Close(folder)
	for fd := range unix.Stderr + 1 {
		file, err := describe(folder, fd)
		if isUnplacedSocket(&file) {
			file.Kind = proc.Unix
		}
		if err == nil && file.IsChannel() {
			p.Channels = append(p.Channels, file)
		}
	}
	return nil
}

func appendDescriptor(files []proc.Descriptor, folder, fd int) []proc.Descriptor {
	switch file, err := describe(folder, fd); {
	case errors.Is(err, ErrGone): // closed since it was listed
		return files
	case err != nil:
		return append(files, proc.Descriptor{FD: fd, Kind: proc.Unreadable})
	default:
		return append(files, file)
	}
}

func describe(folder, fd int) (proc.Descriptor, error) {
	name, file := strconv.Itoa(fd), proc.Descriptor{FD: fd}
	target, err := readLink(folder, name)
	if err != nil {
		return file, err
	}
	if inode, ok := inodeOf(target, "socket:["); ok {
		file.Kind, file.Handle = proc.Unreadable, inode // until connections finds it
		return file, nil
	}
	pipe, isPipe := inodeOf(target, "pipe:[")
	if !isPipe && (!strings.HasPrefix(target, "/") || target == "/dev/null") {
		return file, nil
	}
	// The permissions of the link itself show how the descriptor was opened.
	var link unix.Stat_t
	if err := unix.Fstatat(folder, name, &link, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return file, goneOr(err)
	}
	file.Writes = link.Mode&unix.S_IWUSR != 0
	if isPipe {
		describePipe(folder, name, pipe, &file)
		return file, nil
	}
	// DONT_SYNC takes what the kernel remembers, so that a mount that hangs cannot hang the scan.
	var info unix.Statx_t
	const fields = unix.STATX_TYPE | unix.STATX_INO | unix.STATX_SIZE | unix.STATX_MTIME
	if err := unix.Statx(folder, name, unix.AT_STATX_DONT_SYNC, fields, &info); err != nil {
		return file, goneOr(err)
	}
	path, deleted := strings.CutSuffix(target, deletedSuffix)
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		file.Kind, file.Path, file.Inode, file.Size = proc.Regular, path, info.Ino, int64(info.Size)
		file.Modified = time.Unix(info.Mtime.Sec, int64(info.Mtime.Nsec))
	case unix.S_IFIFO:
		// Anyone may open a named pipe later, so its far end is never known to be gone.
		file.Kind, file.Path = proc.Pipe, path
	case unix.S_IFCHR:
		describeDevice(info.Rdev_major, info.Rdev_minor, deleted, &file)
	}
	return file, nil
}

func inodeOf(target, prefix string) (uint64, bool) {
	digits, ok := strings.CutPrefix(target, prefix)
	if !ok {
		return 0, false
	}
	inode, err := strconv.ParseUint(strings.TrimSuffix(digits, "]"), 10, 64)
	return inode, err == nil
}

// describePipe learns whether the far end is open by opening this end again and polling it, which consumes nothing.
func describePipe(folder int, name string, inode uint64, file *proc.Descriptor) {
	file.Kind, file.Handle, file.Peer = proc.Pipe, 2*inode, 2*inode+1
	mode := unix.O_RDONLY
	if file.Writes {
		mode, file.Handle, file.Peer = unix.O_WRONLY, file.Peer, file.Handle
	}
	if file.FD > proc.LastChannelFD {
		return
	}
	end, err := unix.Openat(folder, name, mode|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return
	}
	defer unix.Close(end)
	probe := []unix.PollFd{{Fd: int32(end)}}
	if _, err := unix.Poll(probe, 0); err != nil {
		return
	}
	file.Link = proc.Connected
	if probe[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
		file.Link = proc.Broken
	}
}

// describeDevice picks out terminals, by the numbers in the kernel's devices.txt.
func describeDevice(major, minor uint32, deleted bool, file *proc.Descriptor) {
	const consoles, aliases, firstPty, lastPty = 4, 5, 136, 143
	file.Master = major == aliases && minor == 2
	switch {
	case major == aliases && minor == 0: // /dev/tty
	case major == consoles, major == aliases && minor == 1, major >= firstPty && major <= lastPty:
		file.Device = proc.Device(unix.Mkdev(major, minor))
	default:
		return
	}
	// A pty's name is removed when the last holder of its master closes it.
	file.Kind, file.Link = proc.Terminal, proc.Connected
	if deleted {
		file.Link = proc.Broken
	}
}
