package stage

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"agentreaper/test/stage/script"
)

const namespaceVariable, lastPID = "STAGE_NAMESPACE", "/proc/sys/kernel/ns_last_pid"

func inNamespace() bool { return os.Getenv(namespaceVariable) != "" }

// InNamespace runs the calling test again in new PID and mount namespaces, and takes on that run's result. It reports
// whether this is that run, in which orphans go to PID 1, no other process is seen, and mounts are allowed:
//
//	if !stage.InNamespace(t) {
//		return
//	}
//
// It skips the test where the system forbids namespaces.
func InNamespace(t *testing.T) bool {
	t.Helper()
	skipIfShort(t)
	if inNamespace() {
		return true
	}
	actor, err := builds["actor"]()
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The namespace ends with the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	run := func(pattern string) ([]byte, error) {
		cmd := exec.Command(actor, script.Init, self, "-test.v", "-test.run="+pattern)
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), namespaceVariable+"=1"), newNamespaces()
		return cmd.CombinedOutput()
	}
	if output, err := run("^$"); err != nil {
		t.Skipf("this system forbids new PID and mount namespaces: %v %s", err, output)
	}
	output, err := run("^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$")
	switch {
	case err == nil && bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", output)
	case err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Fatalf("in a namespace: %v\n%s", err, output)
	}
	return false
}

func newNamespaces() *syscall.SysProcAttr {
	how := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		how.Cloneflags |= unix.CLONE_NEWUSER
		how.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		how.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		how.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_TIME} // for mounts, and the offsets of a time namespace
	}
	return how
}

// StartAs starts a tree whose root has a given PID, which must be free. It works only InNamespace.
func (w *World) StartAs(pid int, root *Actor) {
	w.t.Helper()
	if !inNamespace() {
		w.t.Fatalf("stage: a PID can be chosen only in a namespace")
	}
	line := w.Line(root)
	// A thread that starts meanwhile takes the number, and may hold it for a while.
	w.Until("PID "+strconv.Itoa(pid)+" to be given out", func() bool {
		cmd := w.command("/bin/sh", append([]string{"-c", `read go && exec "$@"`, "sh"}, line...)...)
		cmd.SysProcAttr.Setsid = true
		proceed, err := cmd.StdinPipe()
		w.must(err)
		defer proceed.Close()
		newest, err := os.ReadFile(lastPID)
		w.must(err)
		w.must(os.WriteFile(lastPID, []byte(strconv.Itoa(pid-1)), 0))
		w.must(cmd.Start())
		// The shell waits until the numbering is back, or the actor's threads would take the free PIDs after its own.
		w.must(os.WriteFile(lastPID, newest, 0))
		go cmd.Wait() //nolint:errcheck // only collects it
		if cmd.Process.Pid != pid {
			return false
		}
		_, err = proceed.Write([]byte("\n"))
		return err == nil
	})
	w.Await(root)
}
