package notify

import (
	"log"
	"slices"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

const (
	// gap is the least time between two notices of one kind.
	gap = 5 * time.Minute
	// retry is the least time between two tries to deliver one.
	retry = 10 * time.Second
	// mostUntold is the most trees that wait for the end of a flood.
	mostUntold = 500

	ledgerKey store.Key[ledger] = "notices"
)

// ledger is what the user has been told, kept across restarts.
type ledger struct {
	Welcomed bool   `json:"welcomed"`
	Boot     string `json:"boot"`
	// Asked are the roots of the findings that have been asked about, and AskedAt is the awake time of the last question.
	Asked   []proc.ID     `json:"asked"`
	AskedAt time.Duration `json:"asked_at"`
}

// Announcer decides which notices are posted, and when. It is for one goroutine.
type Announcer struct {
	notifier Notifier
	store    *store.Store
	ledger   ledger
	// posted are the notices whose buttons still work, by ID.
	posted map[string]view.Notice
	// questions are the roots that each open approval is about.
	questions map[string][]proc.ID

	untold           []store.Record
	toldAt, failedAt time.Duration // awake times, or zero
	introduced       bool

	teller monitor.Tracker
}

// NewAnnouncer returns an announcer that posts through notifier.
func NewAnnouncer(notifier Notifier) *Announcer {
	return &Announcer{notifier: notifier, posted: map[string]view.Notice{}, questions: map[string][]proc.ID{}}
}

// Consider posts and withdraws what a report calls for. unasked is what a sweep has just reaped.
func (a *Announcer) Consider(s *store.Store, report *engine.Report, unasked []store.Record) {
	if a.store == nil {
		stored, err := store.Get(s, ledgerKey)
		if err != nil {
			return // the menu says what is wrong with the store
		}
		if a.store, a.ledger = s, stored; stored.Boot != report.Snapshot.Boot {
			a.ledger = ledger{Welcomed: stored.Welcomed, Boot: report.Snapshot.Boot}
		}
	}
	a.welcome(report)
	a.ask(report)
	a.sumUp(report, unasked)
}

func (a *Announcer) welcome(report *engine.Report) {
	if a.ledger.Welcomed {
		return
	}
	notice := view.Welcome(report)
	if !a.introduced {
		log.Print(notice.Body)
		a.introduced = true
	}
	if a.try(notice, report) {
		a.ledger.Welcomed = true
		a.save()
	}
}

func (a *Announcer) ask(report *engine.Report) {
	waiting := slices.DeleteFunc(slices.Clone(report.Findings), func(f verdict.Finding) bool {
		return f.Verdict != verdict.KillReady || f.Automatic || !report.Settings.NotifyApprovals
	})
	for id, roots := range a.questions {
		if !slices.ContainsFunc(waiting, func(f verdict.Finding) bool { return slices.Contains(roots, f.Root().ID) }) {
			a.Withdraw(id)
		}
	}
	if report.Pause.On || within(gap, a.ledger.AskedAt, report) {
		return
	}
	waiting = slices.DeleteFunc(waiting, func(f verdict.Finding) bool { return slices.Contains(a.ledger.Asked, f.Root().ID) })
	if len(waiting) == 0 {
		return
	}
	notice, covered := view.Approval(report, waiting)
	if !a.try(notice, report) {
		return
	}
	for i := range covered {
		a.questions[notice.ID] = append(a.questions[notice.ID], covered[i].Root().ID)
	}
	living := slices.DeleteFunc(a.ledger.Asked, func(id proc.ID) bool { return report.Snapshot.Find(id) == nil })
	a.ledger.Asked, a.ledger.AskedAt = append(living, a.questions[notice.ID]...), report.Snapshot.Awake
	a.save()
}

func (a *Announcer) sumUp(report *engine.Report, unasked []store.Record) {
	if !report.Settings.NotifyReaped {
		a.untold = nil
		return
	}
	a.untold = append(a.untold, unasked...)
	// A flood takes several sweeps, and gets one summary.
	flood := slices.ContainsFunc(report.Findings, func(f verdict.Finding) bool { return f.Verdict == verdict.KillReady && f.Automatic })
	if len(a.untold) == 0 || flood && len(a.untold) < mostUntold || within(gap, a.toldAt, report) {
		return
	}
	// A summary that cannot be delivered is dropped: it would be stale, and the history has it all.
	a.try(view.Summary(a.untold, report.Home), report)
	a.untold, a.toldAt = nil, report.Snapshot.Awake
}

func within(span, since time.Duration, report *engine.Report) bool {
	return since != 0 && report.Snapshot.Awake-since < span
}

func (a *Announcer) try(notice view.Notice, report *engine.Report) (delivered bool) {
	if within(retry, a.failedAt, report) {
		return false
	}
	if a.Post(notice) != nil {
		a.failedAt = report.Snapshot.Awake
		return false
	}
	return true
}

func (a *Announcer) save() {
	if err := store.Put(a.store, ledgerKey, a.ledger); err != nil {
		log.Printf("a notification may be repeated after a restart: %v", err)
	}
}

// Post shows a notice now, and remembers its buttons.
func (a *Announcer) Post(notice view.Notice) error {
	err := a.notifier.Post(notice)
	if err == nil && len(notice.Buttons) > 0 {
		a.posted[notice.ID] = notice
	}
	return err
}

// Withdraw takes back a notice.
func (a *Announcer) Withdraw(id string) {
	delete(a.posted, id)
	delete(a.questions, id)
	a.notifier.Withdraw(id)
}

// WithdrawAll takes back every notice with buttons, which nobody will answer once the app has gone.
func (a *Announcer) WithdrawAll() {
	for id := range a.posted {
		a.Withdraw(id)
	}
}

// Request is what an answer asks for. A button that is no longer known, such as one from before a restart, opens the
// preview, as a click on the notice itself does, unless the notice is an agent's.
func (a *Announcer) Request(answer Answer) view.Request {
	for _, button := range a.posted[answer.Notice].Buttons {
		if _, shows := button.Request.(view.ShowAgent); button.Label == answer.Button || shows {
			return button.Request
		}
	}
	return view.ShowPreview{}
}
