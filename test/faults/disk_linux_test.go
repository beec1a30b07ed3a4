package faults

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/app/control"
	"agentreaper/engine/stop"
	"agentreaper/test/stage"
)

// smallDisk puts the product's data on a disk of its own, and returns what fills that to the last byte.
func (s *scene) smallDisk() (fill func() (free func())) {
	s.t.Helper()
	disk := s.Mkdir(s.Paths().Data)
	s.mount("tmpfs", disk, "tmpfs", 0, "size=4m")
	return func() func() {
		s.t.Helper()
		ballast := filepath.Join(disk, "ballast")
		if err := os.WriteFile(ballast, make([]byte, 4<<20+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
			s.t.Fatalf("filling the disk: %v", err)
		}
		return func() { s.must(os.Remove(ballast)) }
	}
}

func (s *scene) database() string { return filepath.Join(s.Paths().Data, "state.db") }

// edit changes the database as another program would.
func (s *scene) edit(statement string, args ...any) {
	s.t.Helper()
	db, err := sql.Open("sqlite", "file:"+s.database()+"?_busy_timeout=30000")
	s.must(err)
	_, err = db.Exec(statement, args...)
	s.must(errors.Join(err, db.Close()))
}

// wantOnlyWhatIsAskedFor is what holds while nothing can be put on record: due is left, and asked goes when a person says so.
func (s *scene) wantOnlyWhatIsAskedFor(due, asked *stage.Actor, cause string) {
	s.t.Helper()
	s.wantRefusal(cause, "run")
	if result := s.Run("reap", "why", strconv.Itoa(due.PID)); !strings.Contains(result.String(), cause) || strings.Contains(result.Stdout, "next sweep") {
		s.t.Errorf("reap why: %v", result)
	}
	result := s.Run("reap", "kill", "--yes", strconv.Itoa(asked.PID))
	if result.Code != 0 || asked.Alive() || !strings.Contains(result.Stderr, "missing from the history") {
		s.t.Errorf("reap kill: %v", result)
	}
	s.wantAlive(due)
}

func TestAFullDisk(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		fill := s.smallDisk()
		past, due, asked := s.reapOne(), leak(), leak()
		s.ripen(due, asked)
		free := fill()
		s.wantOnlyWhatIsAskedFor(due, asked, "full")
		s.wantVerdict(due, "kill-ready", "")
		s.wantRecordedOnce(past)
		app := s.launch()
		app.awaitProblem("full")
		s.wantAlive(due)
		s.Reap("pause")
		app.await("the pause", func(status control.Status) bool { return status.Pause.On })
		free()
		app.awaitSweep()
		s.wantAlive(due)
		s.Reap("resume")
		app.awaitReaped(due)
		s.wantRecordedOnce(past, due)
	})
}

func TestApprovingAllOnAFullDisk(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		fill, due := s.smallDisk(), leak()
		s.ripen(due)
		fill()
		if result := s.Run("reap", "run", "--approve"); due.Alive() || !strings.Contains(result.Stderr, "missing from the history") {
			t.Errorf("reap run --approve: %v", result)
		}
	})
}

func TestADiskThatWasFullFromTheStart(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		free, server := s.smallDisk()(), leak()
		s.Orphan(server)
		s.wantVerdict(server, "quarantined", "")
		s.wantRefusal("full", "run")
		app := s.launch()
		app.awaitProblem("full")
		s.Reap("pause")
		s.Reap("resume")
		free()
		app.awaitReaped(server)
		s.wantRecordedOnce(server)
	})
}

// The stored quarantine has run out, and the app cannot write that it has seen the server in use since.
func TestAFullDiskShortensNoQuarantine(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		fill := s.smallDisk()
		server := leak().With(func(a *stage.Actor) { a.Listen = "{home}/hub.sock" })
		s.ripen(server)
		s.Settings("interval = '1s'\nquarantine = '3s'\nquarantine_severed = '3s'\nreap_automatically = 'nothing'\n")
		app := s.launch()
		app.await("the server as kill-ready", func(status control.Status) bool { return status.Counts.KillReady > 0 })
		s.edit("PRAGMA wal_checkpoint(TRUNCATE)") // or the log would have room left
		fill()
		client := &stage.Actor{Args: []string{"curl"}, ClientOf: server}
		s.Start(stage.Terminal(client))
		app.awaitProblem("full")

		app.await("the server in use", func(status control.Status) bool { return status.Counts.KillReady == 0 })

		// What the app saw has to last through failed writes, and through the looks between them.
		app.awaitSweep()
		left := time.Now()
		s.Kill(client)
		app.await("the server as kill-ready again", func(status control.Status) bool { return status.Counts.KillReady > 0 })
		if waited := time.Since(left); waited < 3*time.Second {
			t.Errorf("a quarantine of 3 s ended after %v", waited)
		}
	})
}

func TestAReadOnlyHome(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		past, due, asked := s.reapOne(), leak(), leak()
		s.ripen(due, asked)
		s.mount(s.Home, s.Home, "", unix.MS_BIND, "")
		readOnly := func(change unix.MountAttr) { s.must(unix.MountSetattr(unix.AT_FDCWD, s.Home, 0, &change)) }
		readOnly(unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		s.wantOnlyWhatIsAskedFor(due, asked, "read-only")
		s.wantVerdict(due, "kill-ready", "")
		s.wantRecordedOnce(past)
		s.wantRefusal("read-only", "pause")
		s.wantRefusal("read-only", "whitelist", "add", "ngrok")
		s.wantAlive(due)

		// With nowhere to keep its lock and its socket, the app says so and ends, for its service manager to try again.
		if result := s.Run("agent-reaper"); result.Code != 1 || !strings.Contains(result.Stderr, "read-only") {
			t.Errorf("agent-reaper: %v", result)
		}
		readOnly(unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
		s.launch().awaitReaped(due)
		s.wantRecordedOnce(past, due)
	})
}

var damages = map[string]func(database []byte) []byte{
	"overwritten": func([]byte) []byte { return bytes.Repeat([]byte("not a database\n"), 1000) },
	"cut short":   func(database []byte) []byte { return database[:5000] },
	"bad pages": func(database []byte) []byte {
		return append(database[:4096], bytes.Repeat([]byte{0xa5}, len(database)-4096)...)
	},
}

func (s *scene) damage(how func([]byte) []byte) []byte {
	s.t.Helper()
	sound, err := os.ReadFile(s.database())
	s.must(err)
	damaged := how(sound)
	s.must(os.WriteFile(s.database(), damaged, 0))
	return damaged
}

// damageDatabase holds the app still meanwhile. Otherwise it could keep sound pages in the log, or find the file empty
// in the middle of the write, and so never meet the damage.
func (a *app) damageDatabase(how func([]byte) []byte) {
	s := a.s
	s.t.Helper()
	s.Until("the app to be between transactions", func() bool {
		s.must(stop.Signal(a.ID, syscall.SIGSTOP))
		defer func() { s.must(stop.Signal(a.ID, syscall.SIGCONT)) }()
		db, err := sql.Open("sqlite", "file:"+s.database())
		s.must(err)
		var busy, frames, moved int
		err = db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved)
		s.must(db.Close())
		if err != nil || busy != 0 {
			return false
		}
		s.damage(how)
		return true
	})
}

func TestADamagedDatabase(t *testing.T) {
	for name, how := range damages {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *scene) {
				due := leak()
				s.ripen(due)
				damaged := s.damage(how)
				s.Reap("run")
				s.wantAlive(due) // its quarantine starts again
				aside := s.setAside()
				if len(aside) != 1 {
					t.Fatalf("%q were set aside", aside)
				}
				s.SweepUntilGone(due)
				s.wantRecordedOnce(due)
				for _, command := range []string{"status", "logs", "stats", "doctor"} {
					if result := s.Run("reap", command); !strings.Contains(result.String(), filepath.Base(aside[0])) {
						t.Errorf("reap %s does not mention it: %v", command, result)
					}
				}
				if kept, err := os.ReadFile(aside[0]); !bytes.Equal(kept, damaged) {
					t.Errorf("it was not kept as it was: %v", err)
				}
			})
		})
	}
}

func TestADatabaseIsDamagedUnderTheApp(t *testing.T) {
	play(t, func(s *scene) {
		app := s.launch()
		app.reapOne()
		app.damageDatabase(damages["bad pages"])
		s.wantRecordedOnce(app.reapOne())
		if aside := s.setAside(); len(aside) != 1 {
			t.Errorf("%q were set aside", aside)
		}
	})
}

func TestADatabaseFromANewerVersion(t *testing.T) {
	play(t, func(s *scene) {
		past, due, asked := s.reapOne(), leak(), leak()
		s.ripen(due, asked)
		s.edit("PRAGMA user_version = 999")
		before := s.damage(bytes.Clone)
		s.wantOnlyWhatIsAskedFor(due, asked, "newer")
		s.wantRefusal("newer", "logs")
		s.wantRefusal("newer", "stats")
		if result := s.Run("reap", "preview"); result.Code != 0 || !strings.Contains(result.Stderr, "newer") {
			t.Errorf("reap preview: %v", result)
		}
		s.launch().awaitProblem("newer")
		s.wantAlive(due)
		if after, err := os.ReadFile(s.database()); !bytes.Equal(before, after) || len(s.setAside()) > 0 {
			t.Errorf("the database was touched: %v", err)
		}
		if !bytes.Contains(before, []byte(`"pid":`+strconv.Itoa(past.PID))) {
			t.Error("it held no history, so this shows little")
		}
	})
}
