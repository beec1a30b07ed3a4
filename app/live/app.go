// Package live is the resident app without its surfaces: when it looks and sweeps, and what a click does.
//
// One goroutine, the loop, owns the state and never waits for anything. All that can take time runs in a lane, and hands
// its outcome back to the loop.
package live

import (
	"context"
	"errors"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/bundle/login"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/files"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
	"agentreaper/engine/store"
)

const (
	// lastWork is how long a stop that is under way may delay quitting.
	lastWork = 8 * time.Second
	// staleFigures is how long ages and measurements may go without a redraw. Some panels never say that the menu opens.
	staleFigures = 10 * time.Minute
	// A second core makes a look quicker, but handing work to it costs a routine sweep a seventh more CPU time.
	coresInHurry, coresAtRest = 2, 1
)

// App is the user's one running app. Its methods may be called from any goroutine, and do not block.
type App struct {
	Paths      config.Paths
	Executable string

	claim    *claim
	platform Platform
	store    *store.Store
	// survey runs in the sweeps lane, and announcer in the notices lane.
	survey    func(task) survey
	announcer *notify.Announcer

	// Stops have a lane of their own, because they wait for the sweep lock and for the grace period.
	loop, sweeps, stops, choices, notices *lane
	// aside holds the lanes, and the jobs that wait for none.
	aside sync.WaitGroup

	life   context.Context
	quit   context.CancelFunc
	status atomic.Pointer[control.Status]
	looked chan struct{} // closed after the first look

	// The rest belongs to the loop.
	state     view.State
	asOf      time.Time // when the survey behind the state began
	lastSweep time.Time
	// storeErr is why the last sweep could not lock or write the store, which a look would not find out.
	storeErr error
	drawn    view.Menu
	drawnAt  time.Time

	wanted    task
	surveying bool
	detailed  bool // see ShowDetails
	settling  bool // an agent has just exited
	timer     *time.Timer
	sweepAt   time.Time
	agents    map[proc.ID]context.CancelFunc
	monitor   monitor
	// stopPacing ends the readings of the machine's memory that follow the last look for alarms.
	stopPacing context.CancelFunc
}

// New claims the user's one app. If another program holds the claim, the error is ErrRunning.
func New() (*App, error) {
	e, err := engine.Open("")
	if err != nil {
		return nil, err
	}
	e.AvoidPrompts()
	resident := &surveyor{engine: e, monitors: true}
	a := newApp(e.Paths, resident.survey)
	a.store, a.monitor.follow = e.Store, resident.followAgents
	if a.Executable, err = os.Executable(); err != nil {
		return nil, err
	}
	if a.claim, err = takeClaim(e.Paths); err != nil {
		return nil, err
	}
	resident.renewClaim = a.renewClaim
	return a, nil
}

func newApp(paths config.Paths, survey func(task) survey) *App {
	a := &App{
		Paths: paths, survey: survey, state: view.State{Home: paths.Home, ConfigFile: paths.ConfigFile()}, looked: make(chan struct{}), agents: map[proc.ID]context.CancelFunc{},
		loop: newLane(), sweeps: newLane(), stops: newLane(), choices: newLane(), notices: newLane(),
	}
	a.life, a.quit = context.WithCancel(context.Background())
	return a
}

// Run runs the app until ctx is done or the user quits. It needs no particular thread.
func (a *App) Run(ctx context.Context, platform Platform) {
	defer a.claim.giveUp()
	defer context.AfterFunc(ctx, a.quit)()
	// With Go's defaults, the heap would be twice what the app needs, and each core would add to it.
	debug.SetGCPercent(50)
	runtime.GOMAXPROCS(coresInHurry)
	a.platform = platform
	a.publish()
	a.claim.listen(a.answer)
	context.AfterFunc(a.life, a.claim.stopListening)
	stopWatching, err := login.WatchForCrash(a.Executable)
	if err != nil {
		log.Printf("the app will not come back after a crash: %v", err)
	}
	context.AfterFunc(a.life, stopWatching)
	relaxTimers()
	go a.watchFiles()
	a.work()
}

// renewClaim quits if another app has taken over since the data folder was deleted.
func (a *App) renewClaim() (wasLost bool, err error) {
	if wasLost, err = a.claim.renew(a.answer); errors.Is(err, files.ErrHeld) {
		a.quit()
	}
	return wasLost, err
}

// work runs the lanes until the app quits.
func (a *App) work() {
	a.announcer = notify.NewAnnouncer(a.platform.Notifier)
	a.aside.Go(func() { inBackground(); a.sweeps.run(a.life) })
	a.aside.Go(func() { a.stops.run(a.life) })
	a.aside.Go(func() { a.choices.run(a.life) })
	a.aside.Go(func() { a.notices.run(a.life); a.announcer.WithdrawAll() })

	a.timer = time.AfterFunc(settings.Defaults().Interval, func() { a.wake(sweep) })
	defer a.timer.Stop()
	a.refreshLogin()
	a.RefreshPermission()
	a.want(look)
	a.loop.run(a.life)

	finished := make(chan struct{})
	go func() { a.aside.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(lastWork):
	}
}

// MenuOpened brings the menu up to date, figures and all, and sweeps.
func (a *App) MenuOpened() {
	a.refreshLogin()
	a.RefreshPermission()
	// The look comes first, because a sweep can wait for a lock and for a grace period.
	a.wake(look | exact)
	a.wake(sweep)
}

// show hands the state to every surface. Unless exact is set, the menu is not redrawn for figures that have drifted.
func (a *App) show(exact bool) {
	a.publish()
	a.platform.Preview.Update(a.state)
	if a.asOf.IsZero() {
		return // nothing is known yet
	}
	if menu := view.MenuOf(a.state); exact || !menu.Alike(a.drawn) || time.Since(a.drawnAt) > staleFigures {
		a.drawn, a.drawnAt = menu, time.Now()
		a.platform.Tray.Draw(menu)
	}
}
