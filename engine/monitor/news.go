package monitor

import (
	"time"

	"agentreaper/engine/proc"
)

const (
	// flicker is how long a state must last to be news.
	flicker = time.Second
	// longTurn is how long a turn must take for the user to have looked away.
	longTurn = time.Minute
)

// Event is what the user is told of an agent.
type Event int

// The events.
const (
	// Answered takes back what was last told: the agent has moved on.
	Answered Event = iota
	Asks
	Finished
	Died
)

// News is an event of one agent.
type News struct {
	Event Event
	Agent Agent
	Turn  time.Duration // how long the turn had taken
}

// Tracker turns successive lists into news. What it finds at first is none. The zero value is ready to use.
type Tracker struct {
	tracked map[int]*tracked
}

// tracked is what has been seen of one running agent.
type tracked struct {
	last Agent
	// settled is the last state that outlasted a flicker, or empty until the state at start-up is known.
	settled State
	changed time.Duration // the awake time at which the state was first seen to differ from the one before
	turn    time.Time     // when the present turn began
	told    bool
}

// Update returns the news in a list. If again is not zero, a change is waiting to be confirmed by a list taken that much
// later. leftRecord tells whether an agent that has gone left its record behind, as only a crash or a kill does.
func (t *Tracker) Update(agents []Agent, at proc.Moment, leftRecord func(*proc.Process) bool) (news []News, again time.Duration) {
	before := t.tracked
	t.tracked = map[int]*tracked{}
	for _, a := range agents {
		s := before[a.ID]
		if s != nil && s.settlesSilently() {
			s.follow(s.last, at)
		}
		if a.Seen == nil {
			if s != nil {
				news = append(news, s.end(a, at, leftRecord)...)
			}
			delete(before, a.ID)
			continue
		}
		if s == nil {
			s = &tracked{last: a, changed: at.Awake}
			if before != nil {
				s.settled = Idle
			}
		}
		t.tracked[a.ID] = s
		delete(before, a.ID)
		news = append(news, s.follow(a, at)...)
		if !a.Seen.Guessed && s.settled != a.Seen.State && !s.settlesSilently() {
			again = flicker
		}
	}
	for _, s := range before {
		news = append(news, s.takeBack(s.last)...) // it has been taken off the list
	}
	return news, again
}

// settlesSilently reports whether the last state needs no list to confirm it. That is so if it would be no news, and its
// end would bring a list at once: the next list then shows how long it lasted.
func (s *tracked) settlesSilently() bool {
	seen := s.last.Seen
	return seen.Sign.isExact() && !s.told && (seen.State == Working || seen.State == Idle && s.length(seen.Since) <= longTurn)
}

func (s *tracked) follow(a Agent, at proc.Moment) []News {
	state, was := a.Seen.State, s.settled
	if state != s.last.Seen.State || s.last.Seen.Guessed {
		s.changed = at.Awake
	}
	s.last = a
	if a.Seen.Guessed || state == was || was != "" && at.Awake-s.changed < flicker {
		return nil
	}
	s.settled = state
	turn := s.length(a.Seen.Since)
	switch {
	case state == Idle:
		s.turn = time.Time{}
	case state == Working && s.turn.IsZero():
		s.turn = a.Seen.Since
	}
	switch {
	case was != "" && state == NeedsYou:
		s.told = true
		return []News{{Asks, a, turn}}
	case was == Working && state == Idle && turn > longTurn && a.Seen.Sign != BySuspense:
		s.told = true
		return []News{{Finished, a, turn}}
	default:
		return s.takeBack(a)
	}
}

func (s *tracked) length(end time.Time) time.Duration {
	if s.turn.IsZero() {
		return 0
	}
	return end.Sub(s.turn)
}

func (s *tracked) end(a Agent, at proc.Moment, leftRecord func(*proc.Process) bool) []News {
	last, turn := s.last.Seen, s.length(at.Now)
	isExact := last.Sign.isExact()
	// A program ends its agent as soon as the turn is over, too soon for that to be seen.
	endsWithTurn := last.OneTurn || isExact && last.Terminal == ""
	working := last.State == Working && last.Sign != ByQuiet && (isExact || s.settled == Working)
	switch {
	case a.Stopped:
	case working && (!endsWithTurn || last.Sign == ByRecord && leftRecord(last.Main())):
		return []News{{Died, a, turn}}
	case s.settled == Working && turn > longTurn && endsWithTurn:
		return []News{{Finished, a, turn}}
	}
	return s.takeBack(a)
}

func (s *tracked) takeBack(a Agent) []News {
	if !s.told {
		return nil
	}
	s.told = false
	return []News{{Event: Answered, Agent: a}}
}
