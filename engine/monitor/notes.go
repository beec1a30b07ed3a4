package monitor

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agentreaper/engine/proc"
)

const mostByHand, mostTodos, longestText = 1000, 200, 4000

// Find returns the entry with an id.
func (r *Roster) Find(id int) (*Entry, error) {
	if i := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.ID == id && !e.Removed }); i >= 0 {
		return &r.Entries[i], nil
	}
	return nil, NoSuch(id)
}

// NoSuch is the error for an id that is not listed.
func NoSuch(id int) error { return fmt.Errorf("no agent has the id %d", id) }

// Add lists an agent that has no process here, and returns its id.
func (r *Roster) Add(e Entry, now time.Time) (int, error) {
	byHand := 0
	for i := range r.Entries {
		if len(r.Entries[i].Own) == 0 && r.Entries[i].State != Done {
			byHand++
		}
	}
	if byHand >= mostByHand {
		return 0, fmt.Errorf("%d unfinished agents have been added by hand, which is the limit", byHand)
	}
	e.Started, e.Since = now, now
	return r.append(e).ID, nil
}

// Clear drops the agents that work under projects, and counts them. Those that still run are found again, under new ids.
func (r *Roster) Clear(projects []string) (count int) {
	c := Case{Projects: projects}
	r.Entries = slices.DeleteFunc(r.Entries, func(e Entry) bool {
		if c.covers(e.Project) && !e.Removed {
			count++
		}
		return c.covers(e.Project)
	})
	return count
}

// NoteStop records that the user is stopping the agents among these processes, so that their end is no news.
func (r *Roster) NoteStop(boot string, ids []proc.ID) {
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Boot == boot && slices.ContainsFunc(e.Own, func(id proc.ID) bool { return slices.Contains(ids, id) }) {
			e.Stopped = true
		}
	}
}

// SetState sets what is shown, until the agent is next seen to change.
func (e *Entry) SetState(state State, now time.Time) {
	if e.State != state {
		e.State, e.Since = state, now
	}
}

// Remove takes the agent off the list. The entry of one that runs stays, hidden, or it would be found again at once.
func (e *Entry) Remove() {
	e.Removed = true
	if !e.runs() {
		e.State = Done
	}
}

// AddTodo adds a note.
func (e *Entry) AddTodo(text string) error {
	if len(e.Todos) >= mostTodos {
		return fmt.Errorf("agent %d has %d to-dos, which is the limit", e.ID, len(e.Todos))
	}
	if err := CheckText("to-do", text); err != nil {
		return err
	}
	e.Todos = append(e.Todos, Todo{Text: text})
	return nil
}

// FinishTodo ticks a note. They are numbered from 1.
func (e *Entry) FinishTodo(number int) error {
	if number < 1 || number > len(e.Todos) {
		return fmt.Errorf("agent %d has no to-do %d: it has %d", e.ID, number, len(e.Todos))
	}
	e.Todos[number-1].Done = true
	return nil
}

// CheckText refuses text that is blank or too long. what names it in the error.
func CheckText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("the %s is empty", what)
	}
	return CheckLength(what, text)
}

// CheckLength refuses text that is too long.
func CheckLength(what, text string) error {
	if length := utf8.RuneCountInString(text); length > longestText {
		return fmt.Errorf("the %s has %d characters, and the limit is %d", what, length, longestText)
	}
	return nil
}
