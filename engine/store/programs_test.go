package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/files"
	"agentreaper/engine/report"
)

const roleVariable = "STORE_TEST_ROLE"

// roles are what a copy of the test program can do with the store in a folder.
var roles = map[string]func(s *Store) error{
	// Get and Put are two transactions, so only the sweep lock keeps the count right.
	"count": func(s *Store) error {
		unlock, err := s.Lock()
		if err != nil {
			return err
		}
		n, err := Get(s, counter)
		err = errors.Join(err, Put(s, counter, n+1))
		unlock()
		records := []report.Record{tree("x", time.Now(), 1)}
		return errors.Join(err, Update(s, counter+"2", func(n *int) error { *n++; return nil }), s.Begin(records), s.Finish(records))
	},
	"sweep for ever": func(s *Store) error {
		_, err := s.Lock()
		for err == nil {
			records := []report.Record{tree("x", time.Now(), 1, 2)}
			err = errors.Join(s.Begin(records), s.Finish(records))
			fmt.Println("finished")
		}
		return err
	},
	// A limit on the size of files stands in for a full disk, which takes privileges to stage.
	"fill the disk": func(s *Store) error {
		var limit syscall.Rlimit
		if err := errors.Join(Put(s, counter, 5), s.Close(), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit)); err != nil {
			return err
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: limit.Max}); err != nil {
			return err
		}
		for _, folder := range []string{s.folder, filepath.Join(s.folder, "new")} {
			s := At(folder)
			n, err := Get(s, counter)
			fmt.Println("full:", n, err, strings.Contains(fmt.Sprint(Put(s, counter, 6)), "is the disk full"), s.Check() != nil)
			defer func() { fmt.Println("freed:", Put(s, counter, 6), len(s.SetAside())) }()
		}
		return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	},
}

func TestMain(m *testing.M) {
	role := roles[os.Getenv(roleVariable)]
	if role == nil {
		os.Exit(m.Run())
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // closing it starts all copies at once
	s := At(os.Args[1])
	if err := errors.Join(role(s), s.Close()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func program(t *testing.T, role, folder string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, folder)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	return cmd
}

func TestTwentyProgramsAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		folder string
		aside  int
	}{
		"on nothing": {filepath.Join(t.TempDir(), "new", "folder"), 0},
		"on damage":  {folderWith(t, []byte(strings.Repeat("junk", 999))), 1},
	} {
		t.Run(name, func(t *testing.T) {
			gate, opener, err := os.Pipe()
			must(t, err)
			programs := make([]*exec.Cmd, 20)
			for i := range programs {
				programs[i] = program(t, "count", c.folder)
				programs[i].Stdin = gate
				must(t, programs[i].Start())
			}
			must(t, errors.Join(gate.Close(), opener.Close()))
			for _, p := range programs {
				must(t, p.Wait())
			}
			s := open(t, c.folder)
			wantCounter(t, s, 20)
			if n, err := Get(s, counter+"2"); n != 20 {
				t.Errorf("%d updates of 20 took effect (%v)", n, err)
			}
			wantTally(t, s, report.Tally{Trees: 20, Processes: 20, Memory: 2000})
			if got := s.SetAside(); len(got) != c.aside {
				t.Errorf("set aside: %q", got)
			}
		})
	}
}

func TestSIGKILLLosesNothingAndFreesTheLock(t *testing.T) {
	folder, reported := t.TempDir(), 0
	for round := range 12 {
		p := program(t, "sweep for ever", folder)
		out, err := p.StdoutPipe()
		must(t, errors.Join(err, p.Start()))
		lines := bufio.NewScanner(out)
		if !lines.Scan() {
			t.Fatal("it finished no record")
		}
		if _, err := files.Lock(filepath.Join(folder, "sweep.lock"), 0); !errors.Is(err, files.ErrHeld) {
			t.Fatalf("taking a held lock gave %v", err)
		}
		time.Sleep(time.Duration(round) * 370 * time.Microsecond) // to land at another point of the write each time
		must(t, p.Process.Kill())
		for reported++; lines.Scan(); {
			reported++
		}
		_ = p.Wait()
	}
	s := open(t, folder)
	must(t, s.Check())
	records, err := s.After(0)
	must(t, err)
	var want report.Tally
	for _, r := range records {
		want.Add(r.Freed())
	}
	wantTally(t, s, want)
	if want.Trees < reported {
		t.Errorf("%d records were finished, and %d are there", reported, want.Trees)
	}
}

func TestAFullDiskIsReadAndRecoveredFrom(t *testing.T) {
	out, err := program(t, "fill the disk", t.TempDir()).Output()
	must(t, err)
	if want := "full: 5 <nil> true true\nfull: 0 <nil> true true\nfreed: <nil> 0\nfreed: <nil> 0\n"; string(out) != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}
