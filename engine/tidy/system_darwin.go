package tidy

import (
	"os"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"agentreaper/engine/scan/xnu"
)

// ipcsCommand is xnu's struct IPCS_command, the request that ipcs(1) makes.
type ipcsCommand struct {
	magic, operation, cursor, length int32
	record                           *darwinSegment
}

// listSegments asks for one segment after another. The kernel moves the cursor past each, and fails at the end.
func listSegments() []segment {
	const magic, iterate = 1, 2
	sysctlByName, err := xnu.Function("sysctlbyname")
	if err != nil {
		return nil
	}
	name := []byte("kern.sysv.ipcs.shm\x00")
	command := &ipcsCommand{magic: magic, operation: iterate, length: int32(len(darwinSegment{})), record: new(darwinSegment)}
	var segments []segment
	for {
		size, before := unsafe.Sizeof(*command), command.cursor
		status, _, _ := purego.SyscallN(sysctlByName, uintptr(unsafe.Pointer(&name[0])),
			uintptr(unsafe.Pointer(command)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(command)), size)
		if int32(status) != 0 || command.cursor <= before {
			return segments
		}
		segments = append(segments, command.record.decode(int(command.cursor)-1))
	}
}

// birthOf returns when a file was made.
func birthOf(file *os.File) (_ time.Time, recorded bool) {
	var info unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &info)
	return time.Unix(info.Btim.Unix()), err == nil
}
