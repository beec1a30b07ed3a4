// Package selfcheck tries the scan and the stop on this machine's own kernel. It starts children whose state it knows,
// and confirms that what is read of them is the truth, both while their owner lives and after it has gone.
package selfcheck

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

// How long the children may take to start, and the kernel to show a change. Only a check that fails waits so long.
const startPatience, patience = 20 * time.Second, 3 * time.Second

// signPatience is shorter, because some systems never show a sign, and every check on them waits this long.
const signPatience = 250 * time.Millisecond

// Probe is the result of one check.
type Probe struct {
	Name   string
	Err    error  // nil if it passed
	Remedy string // what to do about Err
	// Untried says why the probe could not be tried here and now. That is no failure, but it is worth trying again.
	Untried string
	// Sign is set if the probe tests only one sign of work. Its failure then means that less is reaped unasked, not nothing.
	Sign proc.Signs
}

// Failure returns the first failure among probes that stops all that is automatic, or nil.
func Failure(probes []Probe) error {
	for _, probe := range probes {
		if probe.Err != nil && probe.Sign == 0 {
			return fmt.Errorf("%s: %w", probe.Name, probe.Err)
		}
	}
	return nil
}

// Blind returns the signs that probes found this system not to show.
func Blind(probes []Probe) (blind proc.Signs) {
	for _, probe := range probes {
		if probe.Err != nil {
			blind |= probe.Sign
		}
	}
	return blind
}

// reader is the part of a scan.Scanner that is checked.
type reader interface {
	Snapshot(fresh bool) (*proc.Snapshot, error)
	Read(*proc.Snapshot, []proc.Need)
}

type signaller func(proc.ID, syscall.Signal) error

// Run tries every probe. The program must have called Child.
func Run(scanner *scan.Scanner) []Probe {
	return run(scanner, stop.Signal, askServiceManager, patience)
}

// run repeats its second scan for up to settling, until that shows what it should.
func run(scanner reader, signal signaller, services serviceLister, settling time.Duration) []Probe {
	s := new(scene)
	defer s.close()
	if err := s.open(); err != nil {
		return []Probe{{Name: "start", Err: err, Remedy: remedyStart}}
	}
	before, err := s.look(scanner)
	if err != nil {
		return []Probe{{Name: "process table", Err: err, Remedy: remedyScan}}
	}
	if before.launcher == nil {
		return []Probe{{Name: "process table", Err: errors.New("a running child is missing from it"), Remedy: remedyScan}}
	}
	if err := s.work(); err != nil {
		return []Probe{{Name: "start", Err: err, Remedy: remedyStart}}
	}
	signals := Probe{Name: "signals", Err: s.endLauncher(before.launcher.ID, signal), Remedy: remedySignals}
	s.closeFar(fdSubjectLifeline)

	// A child that another goroutine is starting holds copies of the far ends for a moment.
	var probes []Probe
	began := time.Now()
	await(settling, func() bool {
		after, err := s.look(scanner)
		probes = s.judge(before, after, err)
		return Failure(probes) == nil && (Blind(probes) == 0 || time.Since(began) > signPatience)
	})
	s.closeFar(fdCount)
	await(patience, func() bool { return !stop.Alive(before.subject.ID) })

	probes = append(probes, signals, realService(scanner, services))
	for i := range probes {
		if probes[i].Err == nil {
			probes[i].Remedy = ""
		}
	}
	return probes
}

// view is what one scan showed.
type view struct {
	self, launcher, subject *proc.Process // the launcher is nil once it has ended
}

func (s *scene) look(scanner reader) (view, error) {
	snapshot, err := scanner.Snapshot(true)
	if err != nil {
		return view{}, err
	}
	v := view{snapshot.ByPID(snapshot.Self), snapshot.ByPID(s.launcherPID), snapshot.ByPID(s.subjectPID)}
	if v.self == nil || v.subject == nil {
		return view{}, errors.New("a running process is missing from the table")
	}
	scanner.Read(snapshot, []proc.Need{
		{Process: v.self, Facts: proc.Descriptors},
		{Process: v.subject, Facts: proc.Command | proc.Environment | proc.Usage | proc.Folder | proc.Launcher | proc.Descriptors | proc.Work},
	})
	return v, nil
}

// endLauncher aims KILL at identities that share only the launcher's PID, and then TERM at the launcher. The signal
// that it dies of shows which arrived. It ends in any case.
func (s *scene) endLauncher(id proc.ID, signal signaller) error {
	var refusals []error
	for _, start := range []uint64{id.Start - 1, id.Start + 1} {
		refusals = append(refusals, signal(proc.ID{PID: id.PID, Start: start}, syscall.SIGKILL))
	}
	sendErr := signal(id, syscall.SIGTERM)
	if sendErr == nil {
		await(patience, func() bool { return !stop.Alive(id) })
	}
	s.far[fdLauncherLifeline].Close()
	state, err := s.launcher.Wait()
	s.launcher = nil
	if err != nil {
		return err
	}
	diedOf := state.Sys().(syscall.WaitStatus).Signal()
	switch {
	case diedOf == syscall.SIGKILL:
		return errors.New("a signal for an ended process reached the one that has its PID now")
	case sendErr != nil:
		return fmt.Errorf("a child could not be signalled: %w", sendErr)
	case diedOf != syscall.SIGTERM:
		return errors.New("a signal did not arrive")
	case slices.ContainsFunc(refusals, func(err error) bool { return !errors.Is(err, scan.ErrGone) }):
		return errors.New("an ended process was not reported as ended")
	}
	return nil
}

func await(patience time.Duration, done func() bool) {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, 250*time.Millisecond) {
		time.Sleep(pause)
	}
}
