// Package tui is `reap agents top`: the agents on one tab, and the findings on another.
//
// The model never waits. Looks and actions run as commands, each action on an engine of its own, so that a key is
// answered at once whatever is under way.
package tui

import (
	"cmp"
	"errors"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
)

// by is who acts, in the history.
const by = "reap agents top"

// Run shows the interface until the user quits. It looks with e every so often.
func Run(e *engine.Engine, every time.Duration, onFindings bool) error {
	m := &model{engine: e, every: every}
	m.warnings, _ = config.Warnings(e.Paths) // each look reports any fault in the files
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

	found         look
	warnings      []error
	looking       bool
	lookAgain     bool
	timer         int // the one tick that counts
	width, height int

	tab      int
	cursors  [2]cursor
	hideDone bool
	// message answers the last key. If it is a question, onYes is what it asks about, bound to the row that was selected then.
	message string
	style   term.Style
	onYes   func() tea.Cmd
}

// look is what one scan found. Nothing changes it afterwards.
type look struct {
	list     *report.AgentList
	report   *report.Report
	agents   []view.AgentRow
	findings []view.Row
	err      error
}

type tick int

type outcome struct {
	message string
	err     error
}

func (m *model) Init() tea.Cmd { return m.refresh() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.KeyPressMsg:
		return m, m.press(message.String())
	case tick:
		if int(message) == m.timer {
			return m, m.refresh()
		}
	case look:
		return m, m.adopt(message)
	case outcome:
		switch {
		case m.onYes != nil: // the question stays on the screen
		case message.err != nil:
			m.message, m.style = view.Sentence(message.err, m.engine.Paths.Home), term.Red
		default:
			m.message, m.style = message.message, term.Bold
		}
		return m, m.refresh()
	}
	return m, nil
}

// inBackground starts work at once, and returns the command that waits for it.
func (m *model) inBackground(work func() tea.Msg) tea.Cmd {
	done := make(chan tea.Msg, 1)
	m.busy.Go(func() { done <- work() })
	return func() tea.Msg { return <-done }
}

func (m *model) refresh() tea.Cmd {
	m.lookAgain = m.looking
	if m.looking {
		return nil
	}
	m.looking = true
	return m.inBackground(func() tea.Msg {
		r, err := m.engine.Preview()
		if err != nil {
			return look{err: err}
		}
		found := look{report: r, list: m.engine.AgentsIn(r)}
		m.engine.ReadCommands(found.list)
		found.agents, found.err = view.AgentRows(found.list), cmp.Or(r.Problems.First(), found.list.Problem)
		for _, section := range view.GroupedSections(r) {
			found.findings = append(found.findings, section.Rows...)
		}
		return found
	})
}

func (m *model) adopt(found look) tea.Cmd {
	m.found, m.looking = found, false
	m.follow()
	if m.lookAgain {
		return m.refresh()
	}
	wait := m.every
	if found.list != nil && !found.list.Sure {
		wait = min(wait, monitor.SampleTime)
	}
	m.timer++
	due := tick(m.timer)
	return tea.Tick(wait, func(time.Time) tea.Msg { return due })
}

// act starts an action, and shows doing until it has ended.
func (m *model) act(doing string, do func(*engine.Engine) (string, error)) tea.Cmd {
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
