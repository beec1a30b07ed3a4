package scan

import (
	"os/exec"
	"slices"
	"testing"

	"agentreaper/engine/proc"
)

func TestWhatIsSwappedOutStillCountsAsTaken(t *testing.T) {
	text := "MemTotal:  1000 kB\nMemAvailable:   90 kB\nSwapTotal: 500 kB\nSwapFree: 200 kB\nAnonPages: 700 kB\nShmem: 10 kB\nShmemHugePages: 4 kB\n"
	if ram := decodeMeminfo([]byte(text)); ram != (proc.RAM{Total: 1000 << 10, Available: 90 << 10, Taken: 1010 << 10}) {
		t.Errorf("%+v", ram)
	}
}

func TestWhereLimitsAreFound(t *testing.T) {
	want := []string{"/sys/fs/cgroup/pids", "/sys/fs/cgroup/user.slice/app.scope", "/sys/fs/cgroup/user.slice", "/sys/fs/cgroup"}
	if folders := groupFolders("8:pids:/\n4:memory:/a\n0::/user.slice/app.scope\n"); !slices.Equal(folders, want) {
		t.Errorf("%q", folders)
	}
	if limit := terminalsOfMount("devpts /dev/pts devpts rw,max=1024 0 0\ndevpts /dev/pts devpts rw,max=20,mode=620 0 0\n"); limit != 20 {
		t.Errorf("the topmost mount allows %d terminals", limit)
	}
}

func TestASmallProcessIsCountedWithoutItsLibraries(t *testing.T) {
	s := newSleepers(t)
	s.start("read x", func(*exec.Cmd) {})
	shell := s.settle()[0]
	shell.Memory = min(shell.Memory, smallProcess-1) // some systems have a larger shell
	data, err := readSize(shell.PID, "status", "\nRssAnon:")
	if share := s.scanner.MemoryShares(shell)[0]; share != data || err != nil {
		t.Errorf("a shell's share is %d bytes, and its data %d (%v)", share, data, err)
	}
}
