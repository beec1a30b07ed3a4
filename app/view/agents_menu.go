package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// ShowAgent brings an agent's terminal to the front.
type ShowAgent struct {
	Process proc.ID
	Pane    monitor.Pane
}

func (ShowAgent) request() {}

// AgentCount is the agents of the state, by what they are doing.
func (s State) AgentCount() monitor.Count {
	if s.AgentList == nil {
		return monitor.Count{}
	}
	return monitor.Tally(s.AgentList.Agents)
}

// WithAgentsOf returns the menu of a state that differs from that of drawn only in what the agents are doing.
func WithAgentsOf(drawn Menu, s State) Menu {
	drawn.Icon.NeedsYou, drawn.Items = s.AgentCount().NeedsYou > 0, slices.Clone(drawn.Items)
	for i, item := range drawn.Items {
		if item.Key == agentsKey {
			drawn.Items[i] = s.agentsItem(item.Items)
		}
	}
	return drawn
}

// agentsInSubmenu is generous, because past it each change of state can cost the tray a row with all its submenus.
const agentsInSubmenu = 50

// AgentsInMenu are the agents that have a row in the menu.
func AgentsInMenu(list *report.AgentList) []*monitor.Agent {
	current := inMenuOrder(list)
	return current[:min(len(current), agentsInSubmenu)]
}

// inMenuOrder does not go by state, since to move a row the tray must make all that follow it anew, with their
// submenus. If there are too many, those that need the user are among those shown.
func inMenuOrder(list *report.AgentList) []*monitor.Agent {
	current := currentAgents(list)
	byID := func(a, b *monitor.Agent) int { return a.ID - b.ID }
	slices.SortFunc(current[monitor.Tally(list.Agents).NeedsYou:], byID)
	slices.SortFunc(current[:min(len(current), agentsInSubmenu)], byID)
	return current
}

const agentsKey = "agents"

// agentsItem lists the agents, each with its jobs. Its labels hold no age, so that only a change of state redraws it.
// An agent that has a row in drawn keeps what is under that row.
func (s State) agentsItem(drawn []Item) Item {
	item := Item{Key: agentsKey, Label: "Agents: " + cmp.Or(AgentCounts(s.AgentCount()), "none running")}
	if s.AgentList == nil {
		return item
	}
	item.Items = capped(inMenuOrder(s.AgentList), agentsInSubmenu, nil, func(a **monitor.Agent) Item {
		key := "agent " + strconv.Itoa((*a).ID)
		at := slices.IndexFunc(drawn, func(old Item) bool { return old.Key == key })
		if at >= 0 && strings.HasPrefix(drawn[at].Label, stateMarks[(*a).State]) {
			return drawn[at]
		}
		row := AgentRowOf(s.AgentList, *a)
		line := Item{Key: key, Label: label(row.Status, row.Heading(), row.Where)}
		if at >= 0 {
			line.Items = drawn[at].Items
			return line
		}
		line.Items = slices.Concat(paragraph("", row.HowToResume(), false), offerItems(Subject{Agent: row.Agent}.Offers()),
			s.withStopsMarked(s.JobMenus.ofAgent[row.ID]))
		return line
	})
	item.Items = divided(item.Items, s.Connections.items())
	return item
}

// Connections are the titles of the agents on this machine that have hooks, by whether those are installed.
type Connections struct{ Connected, NotConnected []string }

func (c Connections) items() (items []Item) {
	if c.Connected != nil {
		items = append(items, Item{Key: "connected", Label: "Connected: " + strings.Join(c.Connected, ", ")})
	}
	if c.NotConnected != nil {
		items = append(items, Item{Key: "not connected", Label: "Not connected: " + strings.Join(c.NotConnected, ", ") + " (run reap connect)"})
	}
	return items
}

func showAgent(a *monitor.Agent) Request {
	if a.Seen == nil {
		return nil
	}
	return ShowAgent{a.Seen.Head().ID, a.Seen.Pane}
}

// AgentNoticeID is the same for all of one agent's notices, so that each replaces the last.
func AgentNoticeID(a *monitor.Agent) string { return fmt.Sprint("agent-", a.ID) }

// AgentNotice tells that an agent needs the user, has finished or has died.
func AgentNotice(list *report.AgentList, news monitor.News) Notice {
	row := AgentRowOf(list, &news.Agent)
	notice := Notice{ID: AgentNoticeID(row.Agent)}
	var what string
	switch news.Event {
	case monitor.Asks:
		notice.Title, what = row.Title+" needs you", Name(row.Seen.WaitingFor)
	case monitor.Finished:
		notice.Title, what = row.Title+" has finished", "worked for "+words.Span(news.Turn)
	default:
		notice.Title, what = row.Title+" has died", "it ended in the middle of a turn"
	}
	notice.Body = Join(row.Called, row.At, row.Where, what)
	if news.Event == monitor.Died && ResumeCommand(row.Agent) != "" {
		notice.Body += "\nTo resume it: " + ResumeCommand(row.Agent)
	}
	if show := showAgent(row.Agent); show != nil {
		notice.Buttons = []Button{{"Show", show}}
	}
	return notice
}
