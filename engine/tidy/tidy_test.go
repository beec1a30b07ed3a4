package tidy

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// deadPID is above every system's limit, so it is never a real process's.
const deadPID = 5_000_001

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch is short enough for a socket's address, and in the system's temporary folder whatever TMPDIR says.
func scratch(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("/tmp", "tidy")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	t.Setenv("HOME", folder+"/home")
	return folder
}

func write(t *testing.T, file, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(content), 0o600))
}

func member(files ...proc.Descriptor) *proc.Process {
	return &proc.Process{
		ID: proc.ID{PID: deadPID, Start: 1}, UID: os.Geteuid(), Started: time.Now().Add(-time.Minute),
		Known: proc.Command | proc.Folder | proc.Descriptors, Cwd: "/home/dev/shop", Files: files,
	}
}

func living(processes ...*proc.Process) *proc.Snapshot {
	return proc.NewSnapshot(proc.Moment{}, os.Geteuid(), os.Getpid(), processes)
}

func stranger(p proc.Process) *proc.Snapshot {
	if p.PID == 0 {
		p.PID = 77
	}
	return living(&p)
}

func browser(folder string) *proc.Process {
	p := member()
	p.Program = catalog.Program{Kind: catalog.Browser, Profile: folder}
	return p
}

func expect(t *testing.T, items []Item, live *proc.Snapshot, file string, gone bool) {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("planned %v, want one item", items)
	}
	removed := Remove(items, live)
	if _, err := os.Lstat(file); os.IsNotExist(err) != gone || (len(removed) == 1) != gone {
		t.Errorf("removed %q and Lstat says %v; want gone = %v", removed, err, gone)
	}
}

func TestThrowawayProfileGoesButNotWhatItLinksTo(t *testing.T) {
	root := scratch(t)
	folder := root + "/playwright_chromiumdev_profile-Xk2p9Q"
	write(t, folder+"/Default/Cookies", "")
	write(t, root+"/kept/notes", "mine")
	must(t, os.Symlink(root+"/kept", folder+"/Downloads"))
	must(t, os.Symlink(fmt.Sprint("host-", deadPID), folder+"/SingletonLock"))
	items := NewPlanner().Plan([]*proc.Process{browser(folder)})
	crashReporter := proc.Process{Exe: "/opt/chrome_crashpad_handler", Args: []string{"handler", "--database=" + folder}}
	expect(t, items, stranger(crashReporter), folder, true)
	if got := items[0].String(); got != "browser profile "+folder {
		t.Errorf("phrase = %q", got)
	}
	_, err := os.Stat(root + "/kept/notes")
	must(t, err)
}

func TestProfileIsSpared(t *testing.T) {
	for name, arrange := range map[string]func(t *testing.T, folder string) *proc.Snapshot{
		"a live browser names it": func(_ *testing.T, folder string) *proc.Snapshot {
			return stranger(proc.Process{Args: []string{"chrome --user-data-dir=" + folder + "/"}})
		},
		"a live browser reaches it through a link": func(t *testing.T, folder string) *proc.Snapshot {
			link := filepath.Dir(folder) + "/link"
			must(t, os.Symlink(folder, link))
			return stranger(proc.Process{Program: catalog.Program{Profile: link}})
		},
		"a live browser has locked it": func(t *testing.T, folder string) *proc.Snapshot {
			must(t, os.Symlink("my-host-77", folder+"/SingletonLock"))
			return stranger(proc.Process{})
		},
		"a file in it is open, as macOS spells it": func(_ *testing.T, folder string) *proc.Snapshot {
			return stranger(proc.Process{Files: []proc.Descriptor{{Kind: proc.Regular, Path: "/private" + folder + "/Default/Cookies"}}})
		},
		"someone works in it": func(_ *testing.T, folder string) *proc.Snapshot {
			return stranger(proc.Process{Cwd: folder + "/Default"})
		},
		"its browser survived": func(*testing.T, string) *proc.Snapshot { return living(member()) },
		"it is a link": func(t *testing.T, folder string) *proc.Snapshot {
			must(t, os.Rename(folder, folder+".real"))
			must(t, os.Symlink(filepath.Base(folder)+".real", folder))
			return living()
		},
		"it is below a link": func(t *testing.T, folder string) *proc.Snapshot {
			above := filepath.Dir(folder)
			must(t, os.Rename(above, above+".real"))
			must(t, os.Symlink(filepath.Base(above)+".real", above))
			return living()
		},
		"it is a repository": func(t *testing.T, folder string) *proc.Snapshot {
			write(t, folder+"/.git/HEAD", "")
			return living()
		},
		"it is in a repository": func(t *testing.T, folder string) *proc.Snapshot {
			write(t, filepath.Dir(folder)+"/.git", "")
			return living()
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := scratch(t) + "/run/puppeteer_dev_chrome_profile-a81Kd0"
			write(t, folder+"/Default/Cookies", "")
			items := NewPlanner().Plan([]*proc.Process{browser(folder)})
			expect(t, items, arrange(t, folder), folder+"/Default/Cookies", false)
		})
	}
}

func TestProfileMustHaveBeenMadeForThisBrowser(t *testing.T) {
	folder := scratch(t) + "/puppeteer_dev_chrome_profile-a81Kd0"
	write(t, folder+"/Local State", "")
	self, err := os.Open(folder)
	must(t, err)
	defer self.Close()
	_, recorded := birthOf(self)

	late := browser(folder)
	late.Started = time.Now().Add(time.Hour)
	expect(t, NewPlanner().Plan([]*proc.Process{late}), living(), folder, !recorded)

	write(t, folder+"/Local State", "")
	replaced := NewPlanner().Plan([]*proc.Process{browser(folder)})
	replaced[0].planned = time.Now().Add(-time.Hour)
	expect(t, replaced, living(), folder, !recorded)
}

func TestPlanKeepsToItsPlaces(t *testing.T) {
	t.Setenv("HOME", "/home/dev")
	runtime := fmt.Sprint("/run/user/", os.Geteuid())
	for _, c := range []struct {
		cwd, file string
		planned   bool
	}{
		{"/home/dev/shop", "/tmp/a.sock", true},
		{"/home/dev/shop", "/private/var/folders/ab/cd/T/a.sock", true},
		{"/home/dev/shop", runtime + "/a.sock", true},
		{"/home/dev", "/home/dev/.tool/a.sock", true},
		{"/", "/tmp/a.sock", true},
		{"/tmp", "/tmp/a.sock", true},
		{"/tmp/shop", "/tmp/shop-2/a.sock", true},
		{"/tmp/shop", "/tmp/shop/run/a.sock", false},
		{"/private/tmp/shop", "/tmp/shop/a.sock", false},
		{"/home/dev/.worktrees/fix", "/home/dev/.worktrees/fix/a.sock", false},
		{"/", "/home/dev/shop/a.sock", false},
		{"/", "/home/dev/Documents/.hidden/a.sock", false},
		{"/", "/home/dev/.Trash/a.sock", false},
		{"/", "/tmp/../etc/a.sock", false},
		{"/", runtime + "1/a.sock", false},
		{"/", "/Volumes/share/a.sock", false},
		{"/", "@/tmp/abstract", false},
		{"/tmp", "a.sock", false},
	} {
		p := member(proc.Descriptor{Kind: proc.Unix, Link: proc.Listening, Path: c.file})
		p.Cwd = c.cwd
		if items := NewPlanner().Plan([]*proc.Process{p}); (len(items) == 1) != c.planned {
			t.Errorf("%s, working in %s: planned %v", c.file, c.cwd, items)
		}
	}
}

func TestPlanNeedsEvidence(t *testing.T) {
	unknownFolder := browser("/tmp/playwright_chromiumdev_profile-Xk2p9Q")
	unknownFolder.Known = proc.Command
	for name, p := range map[string]*proc.Process{
		"a lasting profile":    browser("/tmp/my-profile"),
		"the temporary folder": browser("/tmp/"),
		"an unknown project":   unknownFolder,
		"a client's socket":    member(proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, Path: "/tmp/a.sock"}),
		"an ordinary file":     member(proc.Descriptor{Kind: proc.Regular, Path: "/tmp/deadlock", Size: 7}),
		"an empty lock":        member(proc.Descriptor{Kind: proc.Regular, Path: "/tmp/a.lock", Modified: time.Now()}),
	} {
		if items := NewPlanner().Plan([]*proc.Process{p}); len(items) > 0 {
			t.Errorf("%s: planned %v", name, items)
		}
	}
}

func listen(t *testing.T, file string) *net.UnixListener {
	t.Helper()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: file})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestSocket(t *testing.T) {
	file := scratch(t) + "/a.sock"
	held := proc.Descriptor{Kind: proc.Unix, Link: proc.Listening, Path: file}
	listener := listen(t, file)
	items := NewPlanner().Plan([]*proc.Process{member(held), member(held)})
	expect(t, items, living(), file, false) // someone whom the snapshot missed still answers

	must(t, listener.Close())
	expect(t, items, stranger(proc.Process{Files: []proc.Descriptor{held}}), file, false)
	newer := slices.Clone(items)
	newer[0].planned = time.Now().Add(-time.Hour)
	expect(t, newer, living(), file, false)
	expect(t, items, living(), file, true)

	write(t, file, "a file has taken its name")
	expect(t, NewPlanner().Plan([]*proc.Process{member(held)}), living(), file, false)
}

func planLock(t *testing.T, content string) (string, []Item) {
	t.Helper()
	file := scratch(t) + "/home/.tool/server.pid"
	write(t, file, content)
	info, err := os.Stat(file)
	must(t, err)
	return file, NewPlanner().Plan([]*proc.Process{member(proc.Descriptor{Kind: proc.Regular, Path: file, Inode: inodeOf(info)})})
}

func TestLockFileMustHoldAMembersPID(t *testing.T) {
	for content, gone := range map[string]bool{
		"5000001": true, "   5000001\r\n": true, "5000001\n/data\n": true, `{"pid": 5000001, "port": 80}`: true,
		"": false, "5000002": false, "50000012": false, "job 5000001 finished": false, `{"port": 5000001}`: false,
	} {
		t.Run(content, func(t *testing.T) {
			file, items := planLock(t, content)
			expect(t, items, living(), file, gone)
		})
	}
}

func TestLockThatANewProcessHasTakenIsSpared(t *testing.T) {
	for name, take := range map[string]func(t *testing.T, file string) *proc.Snapshot{
		"rewritten": func(t *testing.T, file string) *proc.Snapshot {
			write(t, file, "77")
			return living()
		},
		"replaced": func(t *testing.T, file string) *proc.Snapshot {
			write(t, file+".new", fmt.Sprint(deadPID))
			must(t, os.Rename(file+".new", file))
			return living()
		},
		"locked": func(t *testing.T, file string) *proc.Snapshot {
			held, err := os.Open(file)
			must(t, err)
			t.Cleanup(func() { _ = held.Close() })
			must(t, unix.Flock(int(held.Fd()), unix.LOCK_SH))
			return living()
		},
		"opened": func(_ *testing.T, file string) *proc.Snapshot {
			return stranger(proc.Process{Files: []proc.Descriptor{{Kind: proc.Regular, Path: file}}})
		},
		"under the same PID": func(*testing.T, string) *proc.Snapshot {
			return stranger(proc.Process{ID: proc.ID{PID: deadPID, Start: 2}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			file, items := planLock(t, fmt.Sprint(deadPID))
			expect(t, items, take(t, file), file, false)
		})
	}
}

func FuzzPIDIn(f *testing.F) {
	f.Add([]byte(`{"pid": -1}`))
	f.Add([]byte(" 412\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if pid := pidIn(content); pid < 0 {
			t.Errorf("pid = %d", pid)
		}
	})
}
