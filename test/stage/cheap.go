package stage

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Cheaply gives an actor the role Cheap, for use with With. A copy of the system's shell then plays it, and waits for
// ever to open its script, which is made a FIFO. So Args[1] must be a path in the world that no other role uses, and the
// fields after Children do not apply.
func Cheaply(a *Actor) { a.Role = Cheap }

func (w *World) cheapStandIn(exe string, args []string) string {
	w.t.Helper()
	if len(args) < 2 {
		w.t.Fatalf("stage: the cheap actor %q names no script", args)
	}
	w.Mkdir(filepath.Dir(args[1]))
	if err := syscall.Mkfifo(args[1], 0o600); !errors.Is(err, fs.ErrExist) {
		w.must(err)
		w.own(args[1])
	}
	exe = filepath.Join(w.Dir, "cheap", strings.TrimPrefix(exe, w.Dir))
	if _, err := os.Stat(exe); err == nil {
		return exe
	}
	w.Program("actor")
	// On macOS, sh only starts another shell.
	shell, err := exec.LookPath("dash")
	if err != nil {
		shell = "/bin/sh"
	}
	w.Mkdir(filepath.Dir(exe))
	w.must(copyProgram(shell, exe))
	return exe
}
