package monitor

import (
	"cmp"
	"slices"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

// Some agents have no event for a permission that is given, or for Esc. Their terminals and commands then tell that
// what the hooks last said is over.
const (
	// drawTime is how long an agent may go on drawing what a hook has told of.
	drawTime = 3 * time.Second
	// A spinner that turns for spinTime is no answer to a key, and one that stands for standTime has been put away.
	spinTime, standTime = time.Second, 5 * time.Second
	// checkAtPrompt is how often such an agent is sampled while it asks.
	checkAtPrompt = 700 * time.Millisecond
)

// sessionsOfDaemons gives each session of a daemon to the terminal that it was last prompted from, as far as that can
// be told.
func (c *Case) sessionsOfDaemons(seen []*Running) map[*Running][]agents.Session {
	heads, clients := map[*proc.Process][]*proc.Process{}, map[*proc.Process]*Running{}
	for _, s := range seen {
		for _, daemon := range s.daemons {
			heads[daemon], clients[s.Head()] = append(heads[daemon], s.Head()), s
		}
	}
	shared := map[*Running][]agents.Session{}
	for daemon := range heads {
		for _, session := range c.Sessions[daemon.ID] {
			older := slices.DeleteFunc(slices.Clone(heads[daemon]), func(head *proc.Process) bool { return head.Started.After(session.Prompted) })
			if head, _ := job.ClientOfRun(session.ID, []string{session.Folder}, older); head != nil {
				shared[clients[head]] = append(shared[clients[head]], session)
			}
		}
	}
	return shared
}

// fromHooks is the state of an agent's sessions taken together: one that asks comes before one that works.
func (c *Case) fromHooks(s *Running) (Reading, bool) {
	sessions := slices.Clone(s.sessions)
	for _, p := range s.Own {
		sessions = append(sessions, c.Sessions[p.ID]...)
	}
	if len(sessions) == 0 || agents.Of(s.Type()).Hooks == nil {
		return Reading{}, false
	}
	urgency := []agents.Status{agents.Idle, agents.Busy, agents.Waiting}
	first := slices.MaxFunc(sessions, func(a, b agents.Session) int {
		return cmp.Or(slices.Index(urgency, a.Status)-slices.Index(urgency, b.Status), a.Changed.Compare(b.Changed))
	})
	reading, ok := fromRecord(&agents.Record{Status: first.Status, Changed: first.Changed})
	reading.Sign = ByHook
	return reading, ok
}

// follow takes what the hooks have told, unless it has ended without an event.
func (t *trace) follow(c *Case, s *Running, told Reading) (sure bool) {
	hooks := agents.Of(s.Type()).Hooks
	if t.told.State != told.State || !t.told.Since.Equal(told.Since) {
		t.told, t.over = told, false
	}
	if told.State == Idle || !hooks.SilentCancel && (told.State != NeedsYou || !hooks.SilentApproval) {
		s.Reading, t.sampler = told, nil
		return true
	}
	sure = t.sample(c, s)
	// Another program may have seen the end, and this one too little to tell.
	entry := c.Roster.entryOf(c.Snapshot.Boot, s)
	seenOver := entry != nil && entry.Sign != ByHook && entry.Observed != told.State && entry.Since.After(told.Since)
	approved := told.State == NeedsYou && c.runsCommandSince(s, told.Since)
	t.over = t.over || seenOver || approved || t.sampler.outlasted(told)
	switch {
	case !t.over:
		s.Reading, sure = told, true
	case approved || !hooks.SilentCancel:
		s.Reading, sure = Reading{State: Working, Sign: ByCommand}, true
	case !s.Since.After(told.Since):
		s.Since = c.Snapshot.Now
	}
	return sure
}

// runsCommandSince leaves a moment for the agent's other hooks, which start at the same event and look like commands.
func (c *Case) runsCommandSince(s *Running, asked time.Time) bool {
	return slices.ContainsFunc(s.Members, func(p *proc.Process) bool {
		parent := c.Snapshot.ParentOf(p)
		return p.LeadsSession() && parent != nil && parent.IsAgent() && p.Started.Sub(asked) > SampleTime
	})
}

// outlasted reports whether the terminal shows that a state which a hook told of is over.
func (s *sampler) outlasted(told Reading) bool {
	if !s.animated() || s.last.At.Now.IsZero() {
		return false
	}
	now, drawn := s.last.At.Now, told.Since.Add(drawTime)
	steadyFor := now.Sub(slices.MaxFunc([]time.Time{s.steadySince, told.Since.Add(spinTime)}, time.Time.Compare))
	switch {
	case told.State == Working:
		return now.After(drawn) && (!s.Drawn.IsZero() || !s.spinning && steadyFor >= standTime)
	case s.spinning && steadyFor >= spinTime:
		return true
	default:
		// Linux stamps a terminal only every eight seconds, so the bytes written are looked at too.
		keyed := s.last.Input.After(told.Since) && !s.last.Output.Before(s.last.Input)
		return s.agent.Hooks.SilentCancel && (keyed || s.wroteSince.After(drawn))
	}
}
