package xnu

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/proc"
)

// struct proc_fdinfo, and its types of descriptor.
const (
	listFlavor, entrySize, entryType = 1, 8, 4

	typeNode, typeSocket, typePipe = 1, 2, 6
)

// struct proc_fileinfo, with which every description of a descriptor starts.
const headerSize, openForWriting = 24, 0x2

// struct vnode_fdinfowithpath, and the types of file.
const (
	fileFlavor, fileSize = 2, 1200

	modeMask, modeFIFO, modeCharacter, modeRegular = 0o170000, 0o010000, 0o020000, 0o100000
)

// struct pipe_fdinfo.
const (
	pipeFlavor, pipeSize            = 6, 184
	pipeHandle, pipePeer, pipeState = 160, 168, 176

	pipeAtEnd = 0x80 // PIPE_EOF
)

// Descriptors fills in Files.
func (r *Reader) Descriptors(p *proc.Process) error {
	list, err := r.listDescriptors(p.PID)
	if err != nil {
		return err
	}
	files := make([]proc.Descriptor, 0, len(list)/entrySize)
	for ; len(list) >= entrySize; list = list[entrySize:] {
		fd := list.i32(0)
		file, err := r.describe(p, fd, list.u32(entryType))
		if errors.Is(err, syscall.ESRCH) {
			return err
		}
		// That includes EBADF: it may have been closed since it was listed, but also replaced by another type.
		if err != nil {
			file = proc.Descriptor{Kind: proc.Unreadable}
		}
		file.FD = fd
		files = append(files, file)
	}
	p.Files = files
	return nil
}

// Stdio fills in Channels. It asks nothing about files, so it raises no consent prompt.
func (r *Reader) Stdio(p *proc.Process) error {
	list, err := r.listDescriptors(p.PID)
	for ; len(list) >= entrySize; list = list[entrySize:] {
		fd, kind := list.i32(0), list.u32(entryType)
		if fd > syscall.Stderr || kind == typeNode {
			continue
		}
		if file, _ := r.describe(p, fd, kind); file.IsChannel() {
			p.Channels = append(p.Channels, file)
		}
	}
	return err
}

// Sockets returns those of a process's TCP and Unix sockets that can be read. It asks nothing about files, since one on a
// mount that hangs would hang the call.
func (r *Reader) Sockets(pid int) (sockets []proc.Descriptor) {
	list, _ := r.listDescriptors(pid)
	for ; len(list) >= entrySize; list = list[entrySize:] {
		if list.u32(entryType) != typeSocket {
			continue
		}
		socket, _ := r.describe(&proc.Process{ID: proc.ID{PID: pid}}, list.i32(0), typeSocket)
		if socket.Kind == proc.TCP || socket.Kind == proc.Unix {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}

// listDescriptors grows its buffer until some is left over, because the kernel cuts the list short without saying so.
func (r *Reader) listDescriptors(pid int) (record, error) {
	for size := 256 * entrySize; ; size *= 8 {
		list := make(record, size)
		n, err := r.kernel.PIDInfo(pid, listFlavor, list)
		if err != nil {
			return nil, err
		}
		if n < size {
			return list[:n], nil
		}
	}
}

func (r *Reader) describe(p *proc.Process, fd int, kind uint32) (proc.Descriptor, error) {
	read := func(flavor, size int, decode func(record) proc.Descriptor) (proc.Descriptor, error) {
		info, err := exact(size, func(into []byte) (int, error) { return r.kernel.PIDFDInfo(p.PID, fd, flavor, into) })
		if err != nil {
			return proc.Descriptor{}, err
		}
		file := decode(info)
		file.Writes = info.u32(0)&openForWriting != 0
		return file, nil
	}
	switch kind {
	case typePipe:
		return read(pipeFlavor, pipeSize, decodePipe)
	case typeSocket:
		return read(socketFlavor, socketSize, decodeSocket)
	case typeNode:
		file, err := read(fileFlavor, fileSize, decodeFile)
		// A revoked terminal gives ENOENT, but so does a file on a disk that was pulled out. So it is believed only
		// in a session that is known to have lost its terminal, where /dev/tty leads nowhere either.
		revoked := errors.Is(err, syscall.ENOENT) || file.Kind == proc.Terminal && file.Device == 0
		if revoked && r.hungUp[p.Session] {
			return proc.Descriptor{Kind: proc.Terminal, Link: proc.Broken, Writes: true}, nil
		}
		return file, err
	}
	return proc.Descriptor{Kind: proc.Other}, nil
}

// decodePipe calls a pipe broken only if two fields agree, so that a kernel that blanked its handles would break none.
func decodePipe(info record) proc.Descriptor {
	file := proc.Descriptor{Kind: proc.Pipe, Handle: info.u64(pipeHandle), Peer: info.u64(pipePeer)}
	switch {
	case info.u32(pipeState)&pipeAtEnd == 0:
		file.Link = proc.Connected
	case file.Peer == 0:
		file.Link = proc.Broken
	}
	return file
}

func decodeFile(info record) proc.Descriptor {
	node := info[headerSize:]
	path := node.text(nodePath, pathSize)
	switch node.u16(nodeMode) & modeMask {
	case modeRegular:
		return proc.Descriptor{
			Kind: proc.Regular, Path: path, Inode: node.u64(nodeInode), Size: int64(node.u64(nodeBytes)),
			Modified: time.Unix(int64(node.u64(nodeSeconds)), int64(node.u64(nodeNanoseconds))),
		}
	case modeFIFO:
		// Anyone may open a named pipe later, so its far end is never known to be gone.
		return proc.Descriptor{Kind: proc.Pipe, Path: path}
	case modeCharacter:
		return decodeDevice(path, node.u32(nodeDevice))
	}
	return proc.Descriptor{Kind: proc.Other}
}

// decodeDevice picks out terminals by name, because their numbers are handed out at boot. Masters are /dev/ptmx and
// /dev/pty*.
func decodeDevice(path string, number uint32) proc.Descriptor {
	switch {
	case path == "":
		return proc.Descriptor{Kind: proc.Unreadable}
	case path == "/dev/tty":
		return proc.Descriptor{Kind: proc.Terminal, Link: proc.Connected}
	case path == "/dev/console", strings.HasPrefix(path, "/dev/tty"), strings.HasPrefix(path, "/dev/cu."):
		return proc.Descriptor{Kind: proc.Terminal, Link: proc.Connected, Device: terminalDevice(number)}
	}
	return proc.Descriptor{Kind: proc.Other, Master: path == "/dev/ptmx"}
}
