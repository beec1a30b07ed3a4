package scan

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// threadsAreEnding reports whether every thread of a process has begun to end, or has been told to. That tells a
// program on its way out from one that runs on without its first thread, since the kernel shows both as Z.
func threadsAreEnding(pid int) bool {
	threads, err := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
	for _, thread := range threads {
		ending := false
		failure := readIn(pid, "task/"+thread.Name()+"/stat", commandLimit, func(line []byte) { ending = threadIsEnding(line) })
		if !ending && !errors.Is(failure, ErrGone) {
			return false
		}
	}
	return err == nil || errors.Is(err, os.ErrNotExist)
}

func threadIsEnding(stat []byte) bool {
	// The fields are numbered as in proc(5), and the flags are PF_EXITING and PF_SIGNALED.
	const state, flags, pending, endingFlags = 3, 9, 31, 0x4 | 0x400
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= pending-state {
		return false
	}
	set, _ := decimal(fields[flags-state])
	signals, _ := decimal(fields[pending-state])
	return set&endingFlags != 0 || signals&(1<<(unix.SIGKILL-1)) != 0
}
