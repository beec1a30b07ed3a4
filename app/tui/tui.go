// Package tui is `reap agents top`: the agents on one tab, and the findings on another.
//
// The model never waits. Looks and actions run as commands, each action on an engine of its own, so that a key is
// answered at once whatever is under way.
package tui

import (
	"errors"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
)

// by is who acts, in the history.
const by = "reap agents top"

// Run shows the interface until the user quits. It looks with e every so often.
func Run(e *engine.Engine, every time.Duration, onFindings bool) error {
	m := &model{engine: e, every: every}
	if onFindings {
		m.tab = findingsTab
	}
	_, err := tea.NewProgram(m).Run()
	// A stop that is cut short would leave a tree half ended.
	m.busy.Wait()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// The tabs.
const (
	agentsTab = iota
	findingsTab
)

type model struct {
	engine *engine.Engine
	every  time.Duration
	busy   sync.WaitGroup

	sight         sight
	looking       bool
	lookAgain     bool
	timer         int // the one tick that counts
	width, height int

	tab      int
	cursors  [2]cursor
	hideDone bool
	question *question
	// message is the outcome of the last key, and failed says that it is bad news.
	message string
	failed  bool
}

// sight is the outcome of a look. Nothing changes it afterwards.
type sight struct {
	roll     *engine.AgentList
	report   *engine.Report
	agents   []view.AgentRow
	findings []view.Row
	err      error
}

// question holds an action until the user agrees. The action is bound to the row that was selected when it was asked.
type question struct {
	text, doing string
	action      action
}

// action does something, and says what.
type action func(*engine.Engine) (string, error)

type (
	tick    int
	outcome struct {
		message string
		err     error
	}
)

func (m *model) Init() tea.Cmd { return m.look() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.KeyPressMsg:
		return m, m.press(message.String())
	case tick:
		if int(message) == m.timer {
			return m, m.look()
		}
	case sight:
		return m, m.adopt(message)
	case outcome:
		if m.message, m.failed = message.message, message.err != nil; m.failed {
			m.message = view.Sentence(message.err, m.engine.Paths.Home)
		}
		return m, m.look()
	}
	return m, nil
}

// inBackground starts work at once, and returns the command that waits for it.
func (m *model) inBackground(work func() tea.Msg) tea.Cmd {
	done := make(chan tea.Msg, 1)
	m.busy.Go(func() { done <- work() })
	return func() tea.Msg { return <-done }
}

func (m *model) look() tea.Cmd {
	if m.lookAgain = m.looking; m.looking {
		return nil
	}
	m.looking = true
	return m.inBackground(func() tea.Msg {
		report, err := m.engine.Preview()
		if err != nil {
			return sight{err: err}
		}
		found := sight{report: report, roll: m.engine.AgentsIn(report)}
		m.engine.ReadCommands(found.roll)
		found.agents, found.err = view.AgentRows(found.roll), found.roll.Problem
		for _, section := range view.GroupedSections(report) {
			found.findings = append(found.findings, section.Rows...)
		}
		return found
	})
}

func (m *model) adopt(found sight) tea.Cmd {
	m.sight, m.looking = found, false
	m.follow()
	if m.lookAgain {
		return m.look()
	}
	wait := m.every
	if found.roll != nil && !found.roll.Sure {
		wait = min(wait, monitor.SampleTime)
	}
	m.timer++
	due := tick(m.timer)
	return tea.Tick(wait, func(time.Time) tea.Msg { return due })
}

// act starts an action, and shows doing until it has ended.
func (m *model) act(doing string, do action) tea.Cmd {
	m.message = doing
	return m.inBackground(func() tea.Msg {
		e, err := engine.Open("")
		if err != nil {
			return outcome{err: err}
		}
		defer e.Close() //nolint:errcheck // every write has been committed
		message, err := do(e)
		return outcome{message, err}
	})
}
