package guard

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const descriptorFolder, lastSignal = "/proc/self/fd", 64

// surviveReservedSignals ignores two signals that would kill the guard. Go leaves them to the C library, so package
// signal can neither catch nor ignore them. Call it after starting the command, which would inherit this.
func surviveReservedSignals() {
	const ignore, maskSize = 1, 8
	action := [4]uint64{ignore} // struct sigaction, which starts with the handler
	for _, number := range []uintptr{32, 34} {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	}
}
