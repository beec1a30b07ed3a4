// Package stage runs the product against real processes, for black-box tests, the demo and the benchmark.
//
//	w := stage.New(t)
//	w.Settings(stage.ShortWaits)
//	server := stage.MCPServer()
//	claude := stage.Claude(server)
//	w.Start(stage.Terminal(claude))
//	w.Kill(claude)
//	w.SweepUntilGone(server)
//
// The product is confined to the world's folder, so it can signal nothing else on the machine. When the test ends, or
// its binary is killed, all that was started is ended and the folder is removed. Any failure is fatal to the test.
package stage

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agentreaper/test/stage/script"
)

// Patience is how long anything is waited for. It is long because a loaded machine is slow.
const Patience = 60 * time.Second

// unprivileged is the user and group of a world that root creates. It needs no account.
const unprivileged = 61234

// World is a scratch folder, and the processes started in it. Worlds may run in parallel.
type World struct {
	Dir     string // holds all the rest, and is short enough for the paths of Unix sockets
	Home    string
	Project string // where actors and commands work unless told otherwise: Home/code/shop
	Tmp     string
	UID     int // whom everything runs as: never root

	// Env is the whole environment of commands and of actors without a parent. Append to it before starting them.
	Env []string

	t        T
	scripts  atomic.Int64
	requests io.WriteCloser
	keeper   *exec.Cmd
	close    func()
}

// New makes an empty world, which is closed when t ends.
func New(t T) *World {
	t.Helper()
	return newWorld(t, unprivileged)
}

// NewWithAccount is New for programs that refuse a user with no account, such as dbus-daemon. Under root, its user is nobody.
func NewWithAccount(t T) *World {
	t.Helper()
	return newWorld(t, 65534)
}

// skipIfShort leaves the tests on real processes out of `go test -short`.
func skipIfShort(t T) {
	if test, isTest := t.(*testing.T); isTest && testing.Short() {
		test.Skip("it runs the built programs on real processes")
	}
}

// catchIgnoredSignals keeps a run under nohup, or in a script's background, from changing how the product behaves. An
// ignored signal stays ignored in every child, while one that is caught here goes back to its default there.
var catchIgnoredSignals = sync.OnceFunc(func() {
	for _, number := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(number) {
			signal.Notify(make(chan os.Signal, 1), number)
		}
	}
})

func newWorld(t T, insteadOfRoot int) *World {
	t.Helper()
	skipIfShort(t)
	catchIgnoredSignals()
	w := &World{t: t, UID: os.Geteuid()}
	if w.UID == 0 {
		w.UID = insteadOfRoot
	}
	// The keeper is built first: until it runs, nobody would remove the folder of a program that is interrupted.
	_, err := builds["actor"]()
	w.must(err)
	// The user's own temporary folder has too long a path on macOS.
	dir, err := os.MkdirTemp("/tmp", "stage")
	w.must(err)
	w.Dir, err = filepath.EvalSymlinks(dir)
	w.must(err)
	w.close = sync.OnceFunc(w.strike)
	t.Cleanup(w.Close)

	w.Home, w.Tmp = filepath.Join(w.Dir, "home"), filepath.Join(w.Dir, "tmp")
	w.Project = filepath.Join(w.Home, "code", "shop")
	w.own(w.Dir)
	for _, folder := range []string{w.Project, w.Tmp, w.bin(""), script.Folder(w.Dir), filepath.Join(w.Dir, "run")} {
		w.Mkdir(folder)
	}
	w.WriteFile(script.ProcessList(w.Dir), "")
	w.Env = []string{
		"HOME=" + w.Home, "TMPDIR=" + w.Tmp, "PATH=" + w.bin("") + ":/usr/bin:/bin:/usr/sbin:/sbin",
		"USER=dev", "LOGNAME=dev", "SHELL=/bin/sh", "LANG=C.UTF-8",
		"XDG_CONFIG_HOME=" + w.Home + "/.config", "XDG_DATA_HOME=" + w.Home + "/.local/share",
		"XDG_RUNTIME_DIR=" + w.Dir + "/run", w.confinement(),
	}
	w.startKeeper()
	return w
}

func (w *World) confinement() string { return "AGENT_REAPER_PROJECT=" + w.Dir }

// startKeeper starts the process that starts the actors and outlives this program to end them. On Linux it adopts
// their orphans under the name of an init that the catalogue knows, so they look detached whatever runs the tests.
func (w *World) startKeeper() {
	w.t.Helper()
	w.keeper = w.command(w.standIn("tini"), script.Keep, w.Dir, strconv.FormatBool(!inNamespace()))
	w.keeper.Args[0], w.keeper.Dir, w.keeper.Stderr = "tini", "/", new(bytes.Buffer)
	w.keeper.SysProcAttr.Setsid = true
	requests, err := w.keeper.StdinPipe()
	w.must(err)
	w.must(w.keeper.Start())
	w.requests = requests
}

// Close ends every process of the world, and removes its folder.
func (w *World) Close() { w.close() }

func (w *World) strike() {
	var err error
	if w.requests != nil {
		w.requests.Close()
		if err = w.keeper.Wait(); err != nil {
			err = errors.Join(err, errors.New(w.keeper.Stderr.(*bytes.Buffer).String()))
		}
	}
	w.must(errors.Join(err, os.RemoveAll(w.Dir)))
}

// Path fills in {dir}, {home}, {project} and {tmp}. Every path, argument and text given to a world may hold them.
func (w *World) Path(text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return strings.NewReplacer("{dir}", w.Dir, "{home}", w.Home, "{project}", w.Project, "{tmp}", w.Tmp).Replace(text)
}

// Mkdir makes a folder and its parents, owned by the world's user, and returns its path.
func (w *World) Mkdir(path string) string {
	w.t.Helper()
	path = w.inside(path)
	if _, err := os.Stat(path); err != nil {
		w.Mkdir(filepath.Dir(path))
		if err := os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
			w.must(err)
		}
		w.own(path)
	}
	return path
}

// WriteFile writes a file and its folders, owned by the world's user, and returns its path.
func (w *World) WriteFile(path, text string) string {
	w.t.Helper()
	path = w.inside(path)
	w.Mkdir(filepath.Dir(path))
	w.must(os.WriteFile(path, []byte(w.Path(text)), 0o600))
	w.own(path)
	return path
}

// Until waits for a condition, and names what it waited for if that never holds.
func (w *World) Until(what string, holds func() bool) {
	w.t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("stage: waited %v for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

func (w *World) contains(path string) bool {
	return strings.HasPrefix(filepath.Clean(path)+"/", w.Dir+"/")
}

func (w *World) inside(path string) string {
	w.t.Helper()
	if path = w.Path(path); !w.contains(path) {
		w.t.Fatalf("stage: %s is outside the world: begin it with {dir}, {home}, {project} or {tmp}", path)
	}
	return path
}

func (w *World) own(path string) {
	w.t.Helper()
	if os.Geteuid() == 0 {
		w.must(os.Lchown(path, w.UID, w.UID))
	}
}

func (w *World) credential() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: uint32(w.UID), Gid: uint32(w.UID)}
}

func (w *World) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatalf("stage: %v", err)
	}
}
