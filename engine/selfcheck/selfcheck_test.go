package selfcheck

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

func TestMain(m *testing.M) {
	Child()
	os.Exit(m.Run())
}

func newScanner(t testing.TB) *scan.Scanner {
	t.Helper()
	programs, err := catalog.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	scanner, err := scan.New(t.TempDir(), programs)
	if err != nil {
		t.Fatal(err)
	}
	return scanner
}

// liar is a scanner that misreads the subject.
type liar struct {
	*scan.Scanner
	lie     func(*proc.Process)
	subject proc.ID
}

func (l *liar) Read(snapshot *proc.Snapshot, needs []proc.Need) {
	l.Scanner.Read(snapshot, needs)
	for _, need := range needs {
		if need.Process.PID != snapshot.Self {
			l.subject = need.Process.ID
			l.lie(need.Process)
		}
	}
}

func noServices(*proc.Snapshot) []int { return nil }

func eachFile(kind proc.FileKind, change func(*proc.Descriptor)) func(*proc.Process) {
	return func(p *proc.Process) {
		for i := range p.Files {
			if file := &p.Files[i]; file.Kind == kind && file.Link != proc.Listening {
				change(file)
			}
		}
	}
}

func always(kind proc.FileKind, link proc.Link) func(*proc.Process) {
	return eachFile(kind, func(file *proc.Descriptor) { file.Link = link })
}

func failures(t *testing.T, probes []Probe) (names []string) {
	for _, probe := range probes {
		if (probe.Err == nil) != (probe.Remedy == "") {
			t.Errorf("%s has the error %v and the remedy %q", probe.Name, probe.Err, probe.Remedy)
		}
		if probe.Err != nil {
			names = append(names, probe.Name)
		}
	}
	return names
}

func TestPassesAndLeavesNothing(t *testing.T) {
	scanner := &liar{Scanner: newScanner(t), lie: func(*proc.Process) {}}
	openFiles := func() int {
		snapshot, err := scanner.Snapshot(true)
		if err != nil {
			t.Fatal(err)
		}
		self := snapshot.ByPID(snapshot.Self)
		scanner.Read(snapshot, []proc.Need{{Process: self, Facts: proc.Descriptors}})
		if len(snapshot.Children(self)) > 0 {
			t.Error("a child is left")
		}
		return len(self.Files)
	}
	var open []int
	for range 5 {
		probes := run(scanner, stop.Signal, noServices, time.Minute)
		if len(failures(t, probes)) > 0 || len(probes) != 16 {
			t.Fatalf("%+v", probes)
		}
		if stop.Alive(scanner.subject) {
			t.Error("the orphan is left")
		}
		open = append(open, openFiles())
	}
	if len(slices.Compact(slices.Clone(open))) != 1 {
		t.Errorf("descriptors leak: %v were open", open)
	}
}

func TestCatchesAScanThatLies(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for checks to time out")
	}
	for name, test := range map[string]struct {
		lie   func(*proc.Process)
		fails []string
	}{
		"live pipes look dead":     {always(proc.Pipe, proc.Broken), []string{"pipes"}},
		"dead pipes look live":     {always(proc.Pipe, proc.Connected), []string{"pipes"}},
		"peers are not traced":     {eachFile(proc.Pipe, func(d *proc.Descriptor) { d.Peer = d.Handle }), []string{"pipes"}},
		"live sockets look dead":   {always(proc.Unix, proc.Broken), []string{"sockets", "Unix clients"}},
		"dead sockets look live":   {always(proc.Unix, proc.Connected), []string{"sockets", "Unix clients"}},
		"live terminals look dead": {always(proc.Terminal, proc.Broken), []string{"terminals"}},
		"dead terminals look live": {always(proc.Terminal, proc.Connected), []string{"terminals"}},
		"live clients look dead":   {always(proc.TCP, proc.Broken), []string{"TCP clients"}},
		"dead clients look live":   {always(proc.TCP, proc.Connected), []string{"TCP clients"}},
		"logs never grow":          {eachFile(proc.Regular, func(d *proc.Descriptor) { d.Size = 0 }), []string{"output"}},
		"all look orphaned":        {func(p *proc.Process) { p.Parent = 1 }, []string{"parents"}},
		"arguments are shifted":    {func(p *proc.Process) { p.Args = p.Args[1:] }, []string{"arguments"}},
		"variables are lost":       {func(p *proc.Process) { p.Env = nil }, []string{"environment"}},
		"orphans look like jobs":   {func(p *proc.Process) { p.Launch = proc.MaybeService }, []string{"services"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := failures(t, run(&liar{Scanner: newScanner(t), lie: test.lie}, stop.Signal, noServices, 100*time.Millisecond))
			if !slices.Equal(got, test.fails) {
				t.Errorf("%q failed, want %q", got, test.fails)
			}
		})
	}
}

func TestCatchesSignalsThatGoAstray(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for checks to time out")
	}
	for name, signal := range map[string]signaller{
		"by bare PID": func(id proc.ID, signal syscall.Signal) error {
			p, err := scan.Lookup(id.PID)
			if err != nil {
				return err
			}
			return stop.Signal(p.ID, signal)
		},
		"never sent":     func(proc.ID, syscall.Signal) error { return nil },
		"always refused": func(proc.ID, syscall.Signal) error { return syscall.EPERM },
	} {
		t.Run(name, func(t *testing.T) {
			if got := failures(t, run(newScanner(t), signal, noServices, patience)); !slices.Equal(got, []string{"signals"}) {
				t.Errorf("%q failed, want only the signals", got)
			}
		})
	}
}

func TestASignThatIsNotShownOnlyNarrows(t *testing.T) {
	for blind, lie := range map[proc.Signs]func(*proc.Process){
		proc.FileWrites:    func(p *proc.Process) { p.Counters.Written, p.Counters.Stored = 0, 0 },
		proc.BriefChildren: func(p *proc.Process) { p.Counters.Collected = 0 },
		proc.Traffic: func(p *proc.Process) {
			p.Counters.SystemCalls = 0
			eachFile(proc.TCP, func(d *proc.Descriptor) { d.Moved = 0 })(p)
		},
		proc.DepartedClients: func(p *proc.Process) {
			for i := range p.Files {
				p.Files[i].BriefClients = 0
			}
		},
	} {
		probes := run(&liar{Scanner: newScanner(t), lie: lie}, stop.Signal, noServices, patience)
		if Failure(probes) != nil || Blind(probes) != blind || len(failures(t, probes)) != 1 {
			t.Errorf("blind to %b, want %b: %+v", Blind(probes), blind, probes)
		}
	}
}

func TestARealServiceMustReadAsOne(t *testing.T) {
	job := exec.Command("/bin/sleep", "60")
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = job.Process.Kill(), job.Wait() })
	listed := func(*proc.Snapshot) []int {
		return leadingPIDs(fmt.Sprintf("PID\tStatus\tLabel\n-\t0\tcom.example.idle\n0\n\n%d\t-9\tcom.example.job\n", job.Process.Pid))
	}
	for launch, blind := range map[proc.Launch]proc.Signs{proc.Service: 0, proc.MaybeService: 0, proc.Ordinary: proc.Services} {
		probe := realService(&liar{Scanner: newScanner(t), lie: func(p *proc.Process) { p.Launch = launch }}, listed)
		if probes := []Probe{probe}; Blind(probes) != blind || Failure(probes) != nil || probe.Untried != "" {
			t.Errorf("launch %d: %+v", launch, probe)
		}
	}
	if probe := realService(newScanner(t), noServices); probe.Err != nil || probe.Untried == "" {
		t.Errorf("with no service: %+v", probe)
	}
}

func BenchmarkRun(b *testing.B) {
	scanner := newScanner(b)
	for b.Loop() {
		if err := Failure(Run(scanner)); err != nil {
			b.Fatal(err)
		}
	}
}
