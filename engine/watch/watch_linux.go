package watch

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// polled hands a non-blocking descriptor to the runtime's poller, so that waiting on it holds no thread.
func polled(ctx context.Context, fd int, name string) *os.File {
	file := os.NewFile(uintptr(fd), name)
	context.AfterFunc(ctx, func() { _ = file.Close() })
	return file
}

func onExit(ctx context.Context, pid int, ended func()) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	pidfd, err := polled(ctx, fd, "pidfd").SyscallConn()
	if err != nil {
		return err
	}
	go func() {
		if pidfd.Read(isReadable) == nil {
			ended()
		}
	}()
	return nil
}

func isReadable(fd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

const (
	entryLeaves = unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	itselfGoes  = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
)

func onChange(ctx context.Context, folders []string, changed func()) error {
	fd, err := newInotify()
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if _, err := addWatch(fd, folder, unix.IN_CREATE|unix.IN_MODIFY|entryLeaves|itselfGoes); err != nil {
			return errors.Join(watchError(folder, err), unix.Close(fd))
		}
	}
	go eachEvent(polled(ctx, fd, "inotify"), func(subject) { changed() })
	return nil
}

func onRemoval(ctx context.Context, routes []route, removed func(path string)) error {
	fd, err := newInotify()
	if err != nil {
		return err
	}
	paths := map[subject]string{}
	for _, r := range routes {
		watch, err := addWatch(fd, r.target, itselfGoes)
		if err != nil {
			return errors.Join(watchError(r.path, err), unix.Close(fd))
		}
		paths[subject{watch: watch}] = r.path
		// A file that is open, or is someone's working folder, reports no deletion until it is let go. Its folder does.
		if watch, err := addWatch(fd, filepath.Dir(r.target), entryLeaves); err == nil {
			paths[subject{watch, filepath.Base(r.target)}] = r.path
		}
		for _, step := range r.way {
			if watch, err := addWatch(fd, step, itselfGoes|unix.IN_DONT_FOLLOW); err == nil {
				paths[subject{watch: watch}] = r.path
			}
		}
	}
	go eachEvent(polled(ctx, fd, "inotify"), func(s subject) {
		if path, watched := paths[s]; watched {
			removed(path)
		}
	})
	return nil
}

// subject is what an event is about: an entry of a watched folder or, with no name, the watched file itself.
type subject struct {
	watch int
	name  string
}

func newInotify() (int, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return -1, fmt.Errorf("watch files (see sysctl fs.inotify.max_user_instances): %w", err)
	}
	return fd, nil
}

func addWatch(fd int, path string, events uint32) (int, error) {
	watch, err := unix.InotifyAddWatch(fd, path, events|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("too many watches (see sysctl fs.inotify.max_user_watches)")
	}
	return watch, err
}

// eachEvent reads events until the file is closed.
func eachEvent(inotify *os.File, visit func(subject)) {
	const nameSizeAt = 12
	buffer := make([]byte, 4096)
	for {
		n, err := inotify.Read(buffer)
		if err != nil {
			return
		}
		for rest := buffer[:n]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[nameSizeAt:]))
			visit(subject{int(int32(binary.NativeEndian.Uint32(rest))), unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])})
			rest = rest[end:]
		}
	}
}
