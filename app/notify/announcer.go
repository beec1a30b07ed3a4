package notify

import (
	"log"
	"slices"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

const (
	// gap is the least time between two notices of one kind.
	gap = 5 * time.Minute
	// retry is the least time between two tries to deliver one.
	retry = 10 * time.Second
	// mostPending is the most trees that wait for the end of a flood.
	mostPending = 500

	toldKey store.Key[told] = "notices"
)

// told is what the user has been told, kept across restarts.
type told struct {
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
	told     told
	// posted are the notices whose buttons still work, by ID.
	posted map[string]view.Notice
	// questions are the roots that each open approval is about.
	questions map[string][]proc.ID

	pending                []report.Record
	summarizedAt, failedAt time.Duration // awake times, or zero
	introduced             bool

	tracker monitor.Tracker
	// alarmed is the awake time at which each alarm's notice was posted.
	alarmed map[string]time.Duration
}

// NewAnnouncer returns an announcer that posts through notifier.
func NewAnnouncer(notifier Notifier) *Announcer {
	return &Announcer{notifier: notifier, posted: map[string]view.Notice{}, questions: map[string][]proc.ID{}, alarmed: map[string]time.Duration{}}
}

// Consider posts and withdraws what a report calls for. unasked is what a sweep has just reaped.
func (a *Announcer) Consider(s *store.Store, found *report.Report, unasked []report.Record) {
	if a.store == nil {
		stored, err := store.Get(s, toldKey)
		if err != nil {
			return // the menu says what is wrong with the store
		}
		a.store, a.told = s, stored
		if stored.Boot != found.Snapshot.Boot {
			a.told = told{Welcomed: stored.Welcomed, Boot: found.Snapshot.Boot}
		}
	}
	a.welcome(found)
	a.ask(found)
	a.summarize(found, a.tellOfRunaways(unasked))
}

func (a *Announcer) welcome(found *report.Report) {
	if a.told.Welcomed {
		return
	}
	notice := view.Welcome(found)
	if !a.introduced {
		log.Print(notice.Body)
		a.introduced = true
	}
	if a.try(notice, found) {
		a.told.Welcomed = true
		a.save()
	}
}

func (a *Announcer) ask(found *report.Report) {
	waits := map[proc.ID]bool{}
	for i := range found.Findings {
		if f := &found.Findings[i]; f.Next == verdict.WaitsForYou && found.Settings.NotifyApprovals {
			waits[f.Root().ID] = true
		}
	}
	for id, roots := range a.questions {
		if !slices.ContainsFunc(roots, func(root proc.ID) bool { return waits[root] }) {
			a.Withdraw(id)
		}
	}
	if found.Pause.On || within(gap, a.told.AskedAt, found) || within(retry, a.failedAt, found) {
		return
	}
	for _, root := range a.told.Asked {
		delete(waits, root)
	}
	if len(waits) == 0 {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(found.Findings), func(f verdict.Finding) bool { return !waits[f.Root().ID] })
	notice, covered := view.Approval(found, waiting)
	if !a.try(notice, found) {
		return
	}
	for i := range covered {
		a.questions[notice.ID] = append(a.questions[notice.ID], covered[i].Root().ID)
	}
	living := slices.DeleteFunc(a.told.Asked, func(id proc.ID) bool { return found.Find(id) == nil })
	a.told.Asked, a.told.AskedAt = append(living, a.questions[notice.ID]...), found.Snapshot.Awake
	a.save()
}

func (a *Announcer) summarize(found *report.Report, unasked []report.Record) {
	if !found.Settings.NotifyReaped {
		a.pending = nil
		return
	}
	a.pending = append(a.pending, unasked...)
	// A flood takes several sweeps, and gets one summary.
	flood := len(view.Due(found, verdict.ReapedNextSweep).Findings) > 0
	if len(a.pending) == 0 || flood && len(a.pending) < mostPending || within(gap, a.summarizedAt, found) {
		return
	}
	// A summary that cannot be delivered is dropped: it would be stale, and the history has it all.
	a.try(view.Summary(a.pending, found.Home), found)
	a.pending, a.summarizedAt = nil, found.Snapshot.Awake
}

func within(span, since time.Duration, found *report.Report) bool {
	return since != 0 && found.Snapshot.Awake-since < span
}

func (a *Announcer) try(notice view.Notice, found *report.Report) (delivered bool) {
	if within(retry, a.failedAt, found) {
		return false
	}
	if a.Post(notice) != nil {
		a.failedAt = found.Snapshot.Awake
		return false
	}
	return true
}

func (a *Announcer) save() {
	if err := store.Put(a.store, toldKey, a.told); err != nil {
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
		_, shows := button.Request.(view.ShowAgent)
		if button.Label == answer.Button || shows {
			return button.Request
		}
	}
	return view.ShowPreview{}
}
