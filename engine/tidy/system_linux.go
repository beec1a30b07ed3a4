package tidy

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// listSegments returns none if the kernel was built without System V IPC.
func listSegments() []segment {
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	return parseLinuxSegments(string(table))
}

// birthOf returns when a file was made, on the file systems that record it.
func birthOf(file *os.File) (_ time.Time, recorded bool) {
	var info unix.Statx_t
	err := unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &info)
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)), err == nil && info.Mask&unix.STATX_BTIME != 0
}
