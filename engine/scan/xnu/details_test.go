package xnu_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
	"agentreaper/engine/scan/xnu/xnutest"
)

func TestCommandAndEnvironment(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	for name, c := range map[string]struct {
		exe, title string
		args, want []string
		withheld   bool
	}{
		"plain":                     {exe: node, args: []string{"a.js", "", "b"}, want: []string{node, "a.js", "", "b"}},
		"a path that needs no pad":  {exe: "/opt/ab", want: []string{"/opt/ab"}},
		"a path with most padding":  {exe: "/opt/abc", want: []string{"/opt/abc"}},
		"larger than the buffer":    {exe: node, args: []string{long}, want: []string{node, long}},
		"arguments like variables":  {exe: "/opt/make", args: []string{"CC=gcc"}, want: []string{"/opt/make", "CC=gcc"}},
		"Apple's own program":       {exe: "/bin/sleep", args: []string{"9"}, want: []string{"/bin/sleep", "9"}, withheld: true},
		"a short title":             {exe: node, args: []string{"npm", "run", "dev"}, title: "npm run dev", want: []string{"npm run dev"}},
		"a title over every NUL":    {exe: "/n/node", args: []string{"a", "b"}, title: "next-server (v15)", want: []string{"next-server"}},
		"a title over all but some": {exe: "/n/node", args: []string{"a", "b"}, title: "worker one", want: []string{"worker one"}},
	} {
		t.Run(name, func(t *testing.T) {
			mac := xnutest.New(user)
			p := mac.Job(c.exe, c.args...).Retitle(c.title)
			p.Env = []string{"TOKEN=secret", "PATH=/bin", "HOME=/"}
			if row := read(t, mac, p, (*xnu.Reader).Command); row.Exe != c.exe || !slices.Equal(row.Args, c.want) {
				t.Errorf("got %s %.80q, want %.80q", row.Exe, row.Args, c.want)
			}
			var whole bool
			read(t, mac, p, func(reader *xnu.Reader, row *proc.Process) error {
				return reader.Environment(row, func(data []byte) {
					whole = bytes.HasPrefix(bytes.TrimLeft(data, "\x00"), []byte("TOKEN=secret\x00PATH=/bin\x00"))
				})
			})
			if whole == c.withheld {
				t.Errorf("the environment was read: %v", whole)
			}
		})
	}
}

func TestAnUpgradedProgramKeepsItsPath(t *testing.T) {
	mac := xnutest.New(user)
	upgraded := mac.Job(node)
	upgraded.ExeDeleted = true
	if exe := read(t, mac, upgraded, (*xnu.Reader).Command).Exe; exe != node {
		t.Errorf("got %q", exe)
	}
	if exe := read(t, mac, mac.Job("./server"), (*xnu.Reader).Command).Exe; exe != "" {
		t.Errorf("a relative path: got %q", exe)
	}
}

func TestDetailsTellEndedFromRefused(t *testing.T) {
	mac := xnutest.New(user)
	ended, roots, reader := mac.Job(node), mac.Job(node), mac.Reader()
	roots.UID = 0
	rows := table(t, reader, false)
	ended.Exit()
	for name, detail := range map[string]func(*proc.Process) error{
		"command": reader.Command, "usage": reader.Usage, "folder": reader.Folder, "descriptors": reader.Descriptors,
		"environment": func(p *proc.Process) error { return reader.Environment(p, func([]byte) {}) },
	} {
		if err := detail(rows[ended.PID]); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("%s of one that ended: got %v", name, err)
		}
		if err := detail(rows[roots.PID]); err == nil || errors.Is(err, syscall.ESRCH) {
			t.Errorf("%s of root's: got %v", name, err)
		}
	}
}

func TestFolder(t *testing.T) {
	mac := xnutest.New(user)
	p := mac.Job(node)
	p.Cwd = "/Users/dev/Documents/shop"
	if row := read(t, mac, p, (*xnu.Reader).Folder); row.Cwd != p.Cwd || row.CwdDeleted {
		t.Errorf("got %q, %v", row.Cwd, row.CwdDeleted)
	}
	p.Cwd = ""
	if err := mac.Reader().Folder(&proc.Process{ID: p.ID()}); err == nil {
		t.Error("an empty path passed for a folder")
	}
}

func TestJobOrOrphan(t *testing.T) {
	orphan := func(mac *xnutest.Mac) *xnutest.Process {
		shell := mac.Job("/bin/sh").Setsid()
		defer shell.Exit()
		return shell.Fork()
	}
	for name, c := range map[string]struct {
		start         func(*xnutest.Mac) *xnutest.Process
		before, since proc.Launch // macOS 15.4
	}{
		"a job": {func(m *xnutest.Mac) *xnutest.Process { return m.Job(node) }, proc.MaybeService, proc.Service},
		"a job in its own session that called exec": {
			func(m *xnutest.Mac) *xnutest.Process { return m.Job("/bin/sh").Setsid().Exec(node) }, proc.MaybeService, proc.Service,
		},
		"a job's child":              {func(m *xnutest.Mac) *xnutest.Process { return m.Job(node).Start(node).Setsid() }, proc.Ordinary, proc.Ordinary},
		"an orphan":                  {func(m *xnutest.Mac) *xnutest.Process { return orphan(m).Setsid() }, proc.Ordinary, proc.Ordinary},
		"an orphan that called exec": {func(m *xnutest.Mac) *xnutest.Process { return orphan(m).Exec(node) }, proc.Ordinary, proc.Ordinary},
		"the same, leading a shell's job": {func(m *xnutest.Mac) *xnutest.Process {
			p := orphan(m).Exec(node)
			p.Group = p.PID
			return p
		}, proc.Ordinary, proc.Ordinary},
		"the same, after setsid": {
			func(m *xnutest.Mac) *xnutest.Process { return orphan(m).Setsid().Exec(node) }, proc.MaybeService, proc.Ordinary,
		},
	} {
		for before154, want := range map[bool]proc.Launch{true: c.before, false: c.since} {
			mac := xnutest.New(user)
			mac.Before154 = before154
			if got := read(t, mac, c.start(mac), (*xnu.Reader).Launcher).Launch; got != want {
				t.Errorf("%s, before 15.4 %v: got %v, want %v", name, before154, got, want)
			}
		}
	}
}

// resized is a macOS whose records are not of the sizes that are known.
type resized struct{ *xnutest.Mac }

func (k resized) PIDFDInfo(pid, fd, flavor int, into []byte) (int, error) {
	n, err := k.Mac.PIDFDInfo(pid, fd, flavor, into)
	return n - 8, err
}

func (k resized) Sysctl(name []int32, into []byte) (int, error) {
	n, err := k.Mac.Sysctl(name, into)
	return n - 8, err
}

func TestAChangedLayoutIsNotMisread(t *testing.T) {
	mac := xnutest.New(user)
	p := mac.Job(node)
	p.Files[0], _ = mac.Pipe()
	reader, row := xnu.NewReader(resized{mac}, xnu.Timebase{Numer: 1, Denom: 1}), &proc.Process{ID: p.ID()}
	if _, err := reader.Table(false); err == nil {
		t.Error("the table was read")
	}
	if err := reader.Descriptors(row); err != nil || row.File(0).Kind != proc.Unreadable {
		t.Errorf("got %+v, %v", row.File(0), err)
	}
}
