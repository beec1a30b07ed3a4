package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestAnOutcomeIsShownBesideAnOpenQuestion(t *testing.T) {
	m := &model{looking: true} // so that it starts no look
	m.ask("Reap vite?", func() tea.Cmd { return nil })
	m.Update(outcome{message: "1 process could not be stopped."})
	if m.message != "1 process could not be stopped. Reap vite? [y/N]" || m.onYes == nil {
		t.Errorf("the message is %q", m.message)
	}
}
