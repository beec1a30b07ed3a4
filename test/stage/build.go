package stage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// builds has an entry for each program that is built from this module. Each builds once, and returns the binary's path.
var builds = map[string]func() (string, error){
	"actor":        buildOnce("test/stage/actor", false),
	"reap":         buildOnce("app/reap", false),
	"agent-reaper": buildOnce("app/agent-reaper", runtime.GOOS == "darwin"),
}

// Program puts "reap" or "agent-reaper" on the world's PATH, built from the present source, and returns its path.
func (w *World) Program(name string) string {
	w.t.Helper()
	build, ours := builds[name]
	if !ours {
		w.t.Fatalf("stage: this module has no program called %q", name)
	}
	built, err := build()
	w.must(err)
	w.must(install(built, w.bin(name)))
	return w.bin(name)
}

// UsePrograms makes every world take reap and agent-reaper from a folder, and not build them. Call it before New.
func UsePrograms(folder string) {
	for _, name := range []string{"reap", "agent-reaper"} {
		builds[name] = func() (string, error) { return filepath.Abs(filepath.Join(folder, name)) }
	}
}

func (w *World) bin(name string) string { return filepath.Join(w.Dir, "bin", name) }

// standIn puts the actor program where exe says, but always within the world, and returns that path.
func (w *World) standIn(exe string) string {
	w.t.Helper()
	if !filepath.IsAbs(exe) {
		exe = filepath.Join("/usr/local/bin", exe)
	}
	if !w.contains(exe) {
		exe = filepath.Join(w.Dir, "root", exe)
	}
	w.Mkdir(filepath.Dir(exe))
	w.must(install(w.Program("actor"), exe))
	return exe
}

// ModuleRoot returns the folder that holds go.mod.
var ModuleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

// buildOnce keeps the binary in the user's cache, where `go build` finds it up to date and need not link it again.
func buildOnce(pkg string, cgo bool) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		root, rootErr := ModuleRoot()
		cache, cacheErr := os.UserCacheDir()
		if err := errors.Join(rootErr, cacheErr); err != nil {
			return "", err
		}
		noteSources(root)
		tags := ""
		if MacLike {
			tags = "maclike"
		}
		checkout := sha256.Sum256([]byte(root + tags))
		binary := filepath.Join(cache, "agent-reaper-stage", fmt.Sprintf("%x", checkout[:6]), filepath.Base(pkg))
		build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-tags="+tags, "-o", binary, "./"+pkg)
		build.Dir, build.Env = root, os.Environ()
		if !cgo {
			build.Env = append(build.Env, "CGO_ENABLED=0")
		}
		return binary, whileLocked(binary, func() error {
			if output, err := build.CombinedOutput(); err != nil {
				return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
			}
			return os.Chmod(binary, 0o755) // whatever root's umask, the world's user runs it
		})
	})
}

// noteSources reads the source folders, which tells `go test` not to reuse a result after the product has changed.
func noteSources(root string) {
	for _, folder := range []string{"app", "engine", "bundle", "assets", "test/stage"} {
		_ = filepath.WalkDir(filepath.Join(root, folder), func(string, fs.DirEntry, error) error { return nil })
	}
}

// whileLocked keeps the test binaries of several packages from building one program at once.
func whileLocked(binary string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(binary + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return do()
}

var installing sync.Mutex

func install(from, to string) error {
	installing.Lock()
	defer installing.Unlock()
	if _, err := os.Stat(to); err == nil {
		return nil
	}
	// macOS may name a running program by any of its file's links.
	if runtime.GOOS != "darwin" && os.Link(from, to) == nil {
		return nil
	}
	return copyProgram(from, to)
}

func copyProgram(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A child forked now would hold the file open for writing, and Linux would refuse to run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(to, data, 0o755), os.Chmod(to, 0o755))
}
