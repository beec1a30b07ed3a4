package engine

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

// taskOf is a command of a living agent.
func (m *machine) taskOf(agent *proc.Process, command string) *proc.Process {
	p := m.orphan(command, proc.Descriptor{})
	p.Parent = agent.PID
	return p
}

func TestStoppingAJobIsRecordedAndLeavesItsAgent(t *testing.T) {
	m := newMachine(t)
	claude := m.agent("claude")
	task, other := m.taskOf(claude, "postgres -D data"), m.taskOf(claude, "vite")
	r := m.must(m.act(report.StopJob, task))
	m.wantAlive(task, false)
	m.wantAlive(claude, true)
	m.wantAlive(other, true)
	if len(m.history) != 1 || m.history[0].Agent != "claude" || m.history[0].Name != "postgres" || !r.ToStop[0].HoldsData {
		t.Errorf("the record is %+v, of %+v", m.history, r.ToStop)
	}
	if _, err := m.act(report.StopJob, task); !errors.Is(err, report.ErrEnded) {
		t.Errorf("stopping it again gave %v", err)
	}
}

func TestFreedMemoryCountsNoSharedPageTwice(t *testing.T) {
	m := newMachine(t)
	task := m.taskOf(m.agent("claude"), "vite")
	task.Memory, m.sharedMemory = 90<<20, 40<<20
	if freed := report.Freed(m.must(m.act(report.StopJob, task)).Stopped); freed.Memory != 50<<20 {
		t.Errorf("it freed %d MB, want 50", freed.Memory>>20)
	}
}

func TestALaterReportKeepsTheNamesOfPlaces(t *testing.T) {
	m := newMachine(t)
	folder := m.paths.Home + "/shop"
	if err := errors.Join(os.MkdirAll(folder+"/.git", 0o700), os.WriteFile(folder+"/.git/HEAD", []byte("ref: refs/heads/fix\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	m.leak("mcp-server-time").Cwd = folder
	e := m.engine()
	e.NamePlaces(m.must(e.Preview()))
	if got := m.must(e.Preview()).Places[folder]; got != "shop @ fix" {
		t.Errorf("the place is %q", got)
	}
}

func TestAJobOutsideTheProjectsIsNotStopped(t *testing.T) {
	m := newMachine(t)
	task := m.taskOf(m.agent("claude"), "vite")
	e := m.engine()
	e.projects = []string{"/work/blog"}
	if _, err := e.Act(report.Action{Kind: report.StopJob, Targets: []proc.ID{task.ID}}, "test"); err == nil {
		t.Error("the stop was not refused")
	}
	m.wantAlive(task, true)
}

func TestAQuickerPreviewGivesTheSameVerdict(t *testing.T) {
	m := newMachine(t)
	other := m.leak("mcp-server-time")
	asked := m.ripeLeak()
	quick, whole := m.must(m.engine().PreviewPorts(asked.PID)), m.must(m.engine().Preview())
	got, want := quick.Findings, holding(whole.Findings, []proc.ID{asked.ID})
	if len(got) != 1 || got[0].Root().ID != asked.ID || got[0].Reason != want[0].Reason || got[0].Next != want[0].Next {
		t.Errorf("got %+v, want only %+v, without %s", got, want, other.Name)
	}
}

func TestAResidentEngineMeasuresCPUSinceItsLastLook(t *testing.T) {
	m := newMachine(t)
	task := m.taskOf(m.agent("claude"), "vite")
	task.CPU, task.Memory = time.Hour, 1<<20
	e := m.engine()
	measure := func() *job.Job {
		r := m.must(e.Preview())
		j := e.Inventory(r).OfPID(task.PID)
		e.Measure(r, j)
		return j
	}
	if j := measure(); j.CPUPercent != 0 || j.Memory != 1<<20 {
		t.Errorf("a job that was busy long ago has %v%% and %d bytes", j.CPUPercent, j.Memory)
	}
	m.Sleep(10 * time.Second)
	task.CPU += 5 * time.Second
	before := m.elapsed
	if j := measure(); j.CPUPercent < 45 || j.CPUPercent > 51 || m.elapsed-before >= cpuSample {
		t.Errorf("half a core reads as %v%%, after %v", j.CPUPercent, m.elapsed-before)
	}
}

func TestTheAppGoesByWhatReapHasSeenOfAGuardedFolder(t *testing.T) {
	m := newMachine(t)
	repository := filepath.Join(m.paths.Home, "Documents", "shop")
	checkOut := func(branch string) {
		m.check(os.MkdirAll(repository+"/.git", 0o700))
		m.check(os.WriteFile(repository+"/.git/HEAD", []byte("ref: refs/heads/"+branch+"\n"), 0o600))
		m.Sleep(placeLasts)
	}
	app := m.engine()
	app.places.shut = proc.ConsentFolders(m.paths.Home)

	checkOut("main")
	if _, sure := app.InRepository(repository); sure || app.Locate(repository) != (job.Checkout{}) {
		t.Errorf("the app has looked into Documents: %+v", app.Locate(repository))
	}
	if got := app.Locate(repository + "/.claude/worktrees/fix/web"); got.Repository != repository {
		t.Errorf("by its path alone, a worktree is %+v", got)
	}
	m.engine().Locate(repository)
	writes := m.writes
	m.engine().Locate(repository)
	checkOut("unseen")
	if got := app.Locate(repository + "/web"); got.Branch != "main" || got.Worktree != repository || m.writes != writes {
		t.Errorf("the app sees %+v, after %d needless writes", got, m.writes-writes)
	}
}

func TestTheAppLooksForNoCheckoutInAnotherAppsData(t *testing.T) {
	m := newMachine(t)
	app := m.engine()
	app.places.shut = proc.ConsentFolders(m.paths.Home)
	for _, name := range []string{"Library/Containers/com.docker.docker/Data", "Library/Group Containers/group.example", "Pictures/site"} {
		folder := filepath.Join(m.paths.Home, name)
		m.check(os.MkdirAll(folder+"/.git", 0o700))
		m.check(os.WriteFile(folder+"/.git/HEAD", []byte("ref: refs/heads/main\n"), 0o600))
		if got := app.Locate(folder); got != (job.Checkout{}) {
			t.Errorf("the app has looked into %s: %+v", name, got)
		}
	}
}
