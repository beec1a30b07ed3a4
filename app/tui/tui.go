// Package tui is `reap agents top`: the agents with their jobs, the findings, the ports and what was reaped.
//
// The model never waits. Looks and actions run as commands, each action on an engine of its own, so that a key is
// answered at once whatever is under way.
package tui

import (
	"cmp"
	"errors"
	"strings"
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

const recordsShown = 50

// Run shows the interface until the user quits. It looks with e every so often. If the user has chosen to start a
// reaped job again, which needs the terminal, it returns that record's ID.
func Run(e *engine.Engine, every time.Duration, onFindings bool) (again int64, err error) {
	m := &model{engine: e, every: every}
	m.warnings, _ = config.Warnings(e.Paths) // each look reports any fault in the files
	if onFindings {
		m.shown = findingsTab
	}
	_, err = tea.NewProgram(m).Run()
	// A stop that is cut short would leave a tree half ended.
	m.busy.Wait()
	if errors.Is(err, tea.ErrInterrupted) {
		return 0, nil
	}
	return m.again, err
}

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

	shown             int // one of the lists
	cursors           [lists]cursor
	opened            int // the agent whose jobs are listed
	hideDone, helping bool
	again             int64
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
	reaped   []view.ReapedRow
	err      error
}

type tick int

type outcome struct {
	message string
	err     error
	quit    bool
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
		if message.quit {
			return m, tea.Quit
		}
		m.tell(message)
		return m, m.refresh()
	}
	return m, nil
}

// tell shows an outcome. A question that is open stays on the screen, after it.
func (m *model) tell(done outcome) {
	text, style := done.message, term.Bold
	if done.err != nil {
		text, style = view.Sentence(done.err, m.engine.Paths.Home), term.Red
	}
	if m.onYes != nil {
		text, style = strings.TrimSpace(text+" "+m.message), m.style
	}
	m.message, m.style = text, style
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
		noPorts := m.engine.ListJobs(r)
		m.engine.Measure(r, r.Jobs...)
		m.engine.DescribeAgents(found.list)
		m.engine.MeasureAgents(found.list)
		records, noHistory := m.engine.Store.Recent(recordsShown)
		found.reaped = view.ReapedRows(records, r.Home, r.Snapshot.Now)
		found.agents, found.err = view.AgentRows(found.list), cmp.Or(r.Problems.First(), found.list.Problem, noPorts, noHistory)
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
		return outcome{message: message, err: err}
	})
}
