package xnu

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

var library = sync.OnceValues(func() (uintptr, error) {
	return purego.Dlopen("/usr/lib/libSystem.B.dylib", purego.RTLD_LAZY|purego.RTLD_LOCAL)
})

// Function returns the address of one of libSystem's functions.
func Function(name string) (uintptr, error) {
	handle, err := library()
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(handle, name)
}

// libSystem is the running kernel.
type libSystem struct {
	sysctl, sysctlByName, pidInfo, pidFDInfo, pidPath, pidRusage uintptr
	tick                                                         Timebase
}

var bound = sync.OnceValues(func() (*libSystem, error) {
	var failures error
	find := func(name string) uintptr {
		address, err := Function(name)
		failures = errors.Join(failures, err)
		return address
	}
	l := &libSystem{
		sysctl: find("sysctl"), sysctlByName: find("sysctlbyname"), pidInfo: find("proc_pidinfo"),
		pidFDInfo: find("proc_pidfdinfo"), pidPath: find("proc_pidpath"), pidRusage: find("proc_pid_rusage"),
	}
	timebase := find("mach_timebase_info")
	if failures != nil {
		return nil, fmt.Errorf("load libSystem: %w", failures)
	}
	if status, _, _ := purego.SyscallN(timebase, uintptr(unsafe.Pointer(&l.tick))); int32(status) != 0 || l.tick.Denom == 0 {
		return nil, errors.New("mach_timebase_info failed")
	}
	// Rosetta reports Intel's tick while the kernel counts in Apple silicon's, which would make busy processes look idle.
	if translated, _ := unix.SysctlUint32("sysctl.proc_translated"); translated == 1 {
		l.tick = Timebase{Numer: 125, Denom: 3}
	}
	return l, nil
})

// Open returns a Reader of this Mac.
func Open() (*Reader, error) {
	l, err := bound()
	if err != nil {
		return nil, err
	}
	return NewReader(l, l.tick), nil
}

// start must be converted to a uintptr within the call that uses it, which keeps the buffer alive and in place.
func start[T byte | int32](buffer []T) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(buffer))
}

// written reads the result of a libproc function, which is zero for a failure. A C int fills only half of a register.
func written(result, _, errno uintptr) (int, error) {
	if n := int32(result); n > 0 || int32(errno) == 0 {
		return int(max(n, 0)), nil
	}
	return 0, syscall.Errno(int32(errno))
}

// failure reads the result of a function that returns -1 for a failure.
func failure(result, _, errno uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	return syscall.Errno(int32(errno))
}

func (l *libSystem) Sysctl(name []int32, into []byte) (int, error) {
	size := uintptr(len(into))
	err := failure(purego.SyscallN(l.sysctl, uintptr(start(name)), uintptr(len(name)), uintptr(start(into)), uintptr(unsafe.Pointer(&size)), 0, 0))
	return int(size), err
}

func (l *libSystem) SysctlByName(name string, into []byte) (int, error) {
	text, size := []byte(name+"\x00"), uintptr(len(into))
	err := failure(purego.SyscallN(l.sysctlByName, uintptr(start(text)), uintptr(start(into)), uintptr(unsafe.Pointer(&size)), 0, 0))
	return int(size), err
}

func (l *libSystem) PIDInfo(pid, flavor int, into []byte) (int, error) {
	return written(purego.SyscallN(l.pidInfo, uintptr(pid), uintptr(flavor), 0, uintptr(start(into)), uintptr(len(into))))
}

func (l *libSystem) PIDFDInfo(pid, fd, flavor int, into []byte) (int, error) {
	return written(purego.SyscallN(l.pidFDInfo, uintptr(pid), uintptr(fd), uintptr(flavor), uintptr(start(into)), uintptr(len(into))))
}

func (l *libSystem) PIDPath(pid int, into []byte) (int, error) {
	return written(purego.SyscallN(l.pidPath, uintptr(pid), uintptr(start(into)), uintptr(len(into))))
}

func (l *libSystem) PIDRusage(pid, flavor int, into []byte) error {
	return failure(purego.SyscallN(l.pidRusage, uintptr(pid), uintptr(flavor), uintptr(start(into))))
}

func (*libSystem) Getsid(pid int) (int, error) { return unix.Getsid(pid) }

func (*libSystem) Lstat(path string) error { return unix.Lstat(path, new(unix.Stat_t)) }
