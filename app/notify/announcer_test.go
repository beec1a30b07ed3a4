package notify

import (
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

// user has had the first launch's notice, and keeps those that follow.
type user struct {
	*Announcer
	t      *testing.T
	db     *store.Store
	report report.Report
	boot   string
	away   bool

	seen      []view.Notice
	withdrawn []string
}

type screen struct{ *user }

func (s screen) Post(notice view.Notice) error {
	if s.away {
		return ErrUnavailable
	}
	s.seen = append(s.seen, notice)
	return nil
}
func (s screen) Withdraw(id string)   { s.withdrawn = append(s.withdrawn, id) }
func (screen) Permission() Permission { return Granted }

func newUser(t *testing.T) *user {
	db := store.At(t.TempDir())
	t.Cleanup(func() { _ = db.Close() })
	u := &user{t: t, db: db, report: report.Report{Settings: settings.Defaults()}}
	u.restart()
	u.at(0, "Agent Reaper is running")
	return u
}

func (u *user) restart() { u.Announcer = NewAnnouncer(screen{u}) }

func (u *user) leak(name string, inReapAll bool) {
	p := &proc.Process{ID: proc.ID{PID: 100 + len(u.report.Findings)}}
	u.report.Findings = append(u.report.Findings, verdict.Finding{
		Verdict: verdict.KillReady, Name: name, InReapAll: inReapAll, Main: p, Members: []*proc.Process{p},
	})
}

// at sweeps at a minute of awake time, and wants one notice whose title begins with title, or none if that is empty.
func (u *user) at(minute int, title string, reaped ...string) view.Notice {
	u.t.Helper()
	var table []*proc.Process
	for _, f := range u.report.Findings {
		table = append(table, f.Main)
	}
	awake := time.Hour + time.Duration(minute)*time.Minute
	u.report.Snapshot = proc.NewSnapshot(proc.Moment{Boot: u.boot, Now: time.Unix(0, 0).Add(awake), Awake: awake}, 1, 1, table)
	var records []report.Record
	for _, name := range reaped {
		records = append(records, report.Record{Name: name, Finished: true, Processes: []report.Process{{EndedBy: "TERM"}}})
	}
	u.seen = nil
	u.report.Settle()
	u.Consider(u.db, &u.report, records)
	if title == "" && len(u.seen) == 0 {
		return view.Notice{}
	}
	if title == "" || len(u.seen) != 1 || !strings.HasPrefix(u.seen[0].Title, title) {
		u.t.Fatalf("at minute %d: got %+v, want %q", minute, u.seen, title)
	}
	return u.seen[0]
}

func TestFindingsAreBatchedAndAskedAboutOnceAcrossRestarts(t *testing.T) {
	u := newUser(t)
	u.leak("vite", true)
	u.at(1, "Reap vite?")
	u.leak("yes", true)
	u.leak("ngrok", true)
	u.at(2, "")
	u.restart()
	u.at(5, "")
	u.at(6, "Reap 2 processes")
	u.restart()
	u.at(60, "")

	u.boot = "the next, in which the same identities are other processes"
	u.restart()
	u.at(0, "Reap 3 processes")
}

func TestAStoreOfDataIsAskedAboutAlone(t *testing.T) {
	u := newUser(t)
	u.leak("postgres", false)
	u.leak("redis", false)
	u.leak("vite", true)
	for i, want := range []struct {
		title string
		kind  report.Kind
	}{{"Reap vite?", report.ReapAll}, {"Reap postgres?", report.Reap}, {"Reap redis?", report.Reap}} {
		act := u.Request(Answer{u.at(5*i, want.title).ID, "Reap Now"}).(view.Act)
		if act.Kind != want.kind || len(act.Targets) != 1 {
			t.Errorf("%s does %+v", want.title, act)
		}
	}
}

func TestButtonsReachOnlyWhatIsListed(t *testing.T) {
	u := newUser(t)
	for _, name := range strings.Fields("aa bb cc dd ee ff") {
		u.leak(name, true)
	}
	notice := u.at(1, "Reap 4 processes")
	for _, f := range u.report.Findings {
		for _, button := range notice.Buttons {
			if reached := slices.Contains(button.Request.(view.Act).Targets, f.Main.ID); reached != strings.Contains(notice.Body, f.Name) {
				t.Errorf("%s reaches %s: %v, in %q", button.Label, f.Name, reached, notice.Body)
			}
		}
	}
}

func TestAQuestionWaitsUntilItCanBeAsked(t *testing.T) {
	u := newUser(t)
	u.leak("vite", true)
	u.away = true
	u.at(1, "")
	u.away, u.report.Pause.On = false, true
	u.at(2, "")
	u.report.Pause.On, u.report.Settings.NotifyApprovals = false, false
	u.at(3, "")
	u.report.Settings.NotifyApprovals = true
	u.at(4, "Reap vite?")
}

func TestASettledQuestionIsWithdrawnAndItsButtonsOnlyPreview(t *testing.T) {
	u := newUser(t)
	u.leak("vite", true)
	notice := u.at(1, "Reap vite?")
	u.report.Findings[0].Verdict = verdict.Protected
	u.at(2, "")
	if request := u.Request(Answer{notice.ID, "Reap Now"}); !slices.Equal(u.withdrawn, []string{notice.ID}) || request != (view.ShowPreview{}) {
		t.Errorf("withdrew %v, and a click does %v", u.withdrawn, request)
	}
}

func TestWhatWasReapedIsSummedUpQuietly(t *testing.T) {
	u := newUser(t)
	u.leak("mcp", true)
	u.report.Findings[0].Automatic = true
	u.at(1, "", "mcp", "mcp") // more is due
	u.report.Findings = nil
	if summary := u.at(2, "Reaped 3 processes", "mcp"); !summary.Quiet || summary.Body != "3× mcp" {
		t.Errorf("got %+v", summary)
	}
	u.at(3, "", "tsc")
	u.at(7, "Reaped 1 process")
	u.report.Settings.NotifyReaped = false
	u.at(20, "", "tsc")
}
