package faults

import (
	"bufio"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"agentreaper/engine/scan"
	"agentreaper/test/stage"
)

// usurp ends a process, and gives its PID and the number of its group to one that looks the same and has a child.
func (s *scene) usurp(old *stage.Actor) *stage.Actor {
	s.t.Helper()
	s.Kill(old)
	stranger := leak()
	stranger.Children = []*stage.Actor{stage.Program("esbuild --service")}
	s.StartAs(old.PID, stranger)
	return stranger
}

func deafToTerm(a *stage.Actor) { a.IgnoresTerm = true }

// inOwnGroup makes a leak whose PID is free as soon as it ends.
func inOwnGroup(a *stage.Actor) { a.Setsid = true }

func (s *scene) awaitSuspended(a *stage.Actor) {
	s.t.Helper()
	s.Until(a.String()+" to be suspended", func() bool {
		p, err := scan.Lookup(a.PID)
		return err == nil && p.Stopped
	})
}

func TestAPIDIsReusedBetweenScanAndSignal(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		replaced, other := leak().With(inOwnGroup), leak()
		s.ripen(replaced, other)
		// A dump comes after the last scan and before the first signal. This debugger suspends its caller there.
		s.Settings(usual + "forensics = \"stack\"\n")
		s.must(os.Chmod(s.WriteFile("{dir}/bin/eu-stack", "#!/bin/sh\nmkdir {tmp}/once && kill -STOP $PPID\n"), 0o700))
		cmd := s.Command("reap", "run")
		reap := s.Background(cmd)
		s.awaitSuspended(reap)
		s.wantAlive(replaced, other)

		stranger := s.usurp(replaced)
		s.Signal(reap, syscall.SIGCONT)
		s.must(cmd.Wait())
		s.wantAlive(stranger)
		s.wantRecordedOnce(replaced, other)
		if other.Alive() {
			t.Error("the sweep did not go on to the other leak")
		}
	})
}

func TestAPIDIsReusedDuringAStop(t *testing.T) {
	// The oldest tree gets the first two signals, TERM and CONT.
	for name, heldAt := range map[string]int{"after the last check": 1, "between TERM and KILL": 3} {
		t.Run(name, func(t *testing.T) {
			playInNamespace(t, func(s *scene) {
				replaced, stubborn := leak().With(inOwnGroup).With(deafToTerm), leak().With(deafToTerm)
				s.ripen(replaced, stubborn)
				signals := 0
				var stranger *stage.Actor
				s.trace(s.Command("reap", "run"), func(call uint64) (kill bool) {
					if call == sendSignal {
						if signals++; signals == heldAt {
							stranger = s.usurp(replaced)
						}
					}
					return false
				})
				if stranger == nil || stubborn.Alive() {
					t.Fatalf("the sweep sent %d signals, and left:\n%s", signals, s.Reap("preview"))
				}
				s.wantAlive(stranger)
			})
		})
	}
}

func TestAPIDIsReusedWhileReapKillAsks(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		shown := leak().With(inOwnGroup)
		s.Orphan(shown)
		keyboard, terminal, err := pty.Open()
		s.must(err)
		defer keyboard.Close()
		cmd := s.Command("reap", "kill", strconv.Itoa(shown.PID))
		cmd.Stdin, cmd.Stderr = terminal, terminal
		s.Background(cmd)
		terminal.Close()
		screen := bufio.NewReader(keyboard)
		_, err = screen.ReadString('?')
		s.must(err)

		stranger := s.usurp(shown)
		_, err = keyboard.WriteString("y\n")
		s.must(err)
		if answer, _ := screen.ReadString(0); cmd.Wait() == nil || !strings.Contains(answer, "already ended") {
			t.Errorf("reap kill answered %q", answer)
		}
		s.wantAlive(stranger)
	})
}
