package monitor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func TestNews(t *testing.T) {
	for name, test := range map[string]struct {
		command string
		story   string // statuses and ends, each with the time that then passes
		want    []Event
	}{
		"a question at start-up":  {"claude", "waiting 1m", nil},
		"a question, answered":    {"claude", "busy 5s waiting 5m busy 5s", []Event{Asks, Answered}},
		"a flicker":               {"claude", "busy 2m waiting 500ms busy 5s idle 500ms busy 5s", nil},
		"a short turn":            {"claude", "idle 5s busy 50s idle 5s", nil},
		"a long turn":             {"claude", "idle 5s busy 70s shell 5m busy 5s", []Event{Finished, Answered}},
		"a turn with a question":  {"claude", "idle 5s busy 40s waiting 5s busy 30s idle 5s", []Event{Asks, Answered, Finished}},
		"a refusal":               {"claude", "busy 2m waiting 5s idle 5s", []Event{Asks, Answered}},
		"a death":                 {"claude", "idle 5s busy 5s kill 5s", []Event{Died}},
		"an exit from a dialogue": {"claude", "idle 5s waiting 5s exit 5s", []Event{Asks, Answered}},
		"a stop by the user":      {"claude", "busy 2m stop 5s", nil},
		"a removal":               {"claude", "idle 5s waiting 5s remove 5s", []Event{Asks, Answered}},
		"one short turn":          {"claude -p hello", "busy 5s exit 5s", nil},
		"one long turn":           {"claude -p hello", "busy 2m exit 5s", []Event{Finished}},
		"one turn, killed":        {"claude -p hello", "busy 2m kill 5s", []Event{Died}},
	} {
		m, tracker, crashed := newMachine(t), Tracker{}, false
		claude := m.inPane(test.command)
		var got []Event
		for part := range slices.Chunk(strings.Fields(test.story), 2) {
			switch part[0] {
			case "remove":
				m.roster.Entries[0].Remove()
			case "stop":
				m.roster.NoteStop(m.boot, ids(claude))
				fallthrough
			case "kill", "exit":
				m.end(claude)
				crashed = part[0] != "exit"
			default:
				m.say(claude, agents.Status(part[0]))
			}
			// As in the app, there is a look at each change, and after that only those that are asked for.
			for left, _ := time.ParseDuration(part[1]); left > 0; {
				news, again := tracker.Update(m.look(), m.now(), func(*proc.Process) bool { return crashed })
				for _, item := range news {
					got = append(got, item.Event)
				}
				if again == 0 || again > left {
					again = left
				}
				m.pass(again)
				left -= again
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: told %v, want %v", name, got, test.want)
		}
	}
}
