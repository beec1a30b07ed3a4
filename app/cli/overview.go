package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// overviewLines leaves room on a screen of 24 for the command and the next prompt.
const overviewLines = 22

// asOverview makes cmd answer "is there anything for me?". Its JSON is that of `reap status`.
func asOverview(cmd *cobra.Command) *cobra.Command {
	return showsStatus(cmd, func(out *page, e *engine.Engine, status statusJSON, found *report.Report) {
		list := e.AgentsIn(found)
		e.DescribeAgents(list)
		e.NamePlaces(found)
		inventory := e.Inventory(found)
		found.Ports = inventory.Ports()
		out.warn(inventory.Problem)
		out.overview(status, found, list)
	})
}

// part is a section of the overview. Its rows are cut to the room that there is, and more says where the rest are.
type part struct {
	heading string
	rows    []string
	more    string
}

func (p *page) overview(status statusJSON, found *report.Report, list *report.AgentList) {
	p.appState(status, found.Snapshot.Now)
	p.Prose(term.Dim, view.Headline(found))
	p.alarms(found, 2)
	if len(status.Problems) > 0 {
		p.Prose(term.Red, "Problem: "+status.Problems[0])
	}
	if len(status.Warnings) > 0 {
		p.Prose(term.Yellow, "Warning: "+status.Warnings[0])
	}
	if others := max(len(status.Warnings)-1, 0) + max(len(status.Problems)-1, 0); others > 0 {
		p.Line(term.Yellow, "`reap status` shows "+strconv.Itoa(others)+" more.")
	}
	// The rest is laid out for one screen in a pipe too.
	p.Width = cmp.Or(p.Width, 80)
	parts := []part{p.agentsPart(list), p.waitingPart(found), p.portsPart(found)}
	next := &term.Page{Width: p.Width, Colour: p.Colour}
	next.Blank()
	next.Prose(term.Plain, view.NextSweep(found, status.App != nil))

	shown := shareLines(parts, overviewLines-len(p.Lines)-len(next.Lines)-2*len(parts))
	for i, part := range parts {
		p.Add("", part.heading)
		if shown[i] >= len(part.rows) {
			p.Add(part.rows...)
			continue
		}
		p.Add(part.rows[:shown[i]-1]...)
		p.Line(term.Dim, fmt.Sprintf("  and %d more: `%s`", len(part.rows)-shown[i]+1, part.more))
	}
	p.Add(next.Lines...)
}

// shareLines deals out lines to the parts in turn. Each gets at least one.
func shareLines(parts []part, lines int) []int {
	shown := make([]int, len(parts))
	for round := range max(lines, 1) {
		for i := range parts {
			if round < len(parts[i].rows) && (lines > 0 || round == 0) {
				shown[i], lines = shown[i]+1, lines-1
			}
		}
	}
	return shown
}

func (p *page) partHeading(s term.Style, title, remark string) string {
	if remark == "" || !p.Fits(title+term.Gutter+remark) {
		return p.Paint(s, p.Cut(title))
	}
	return p.Paint(s, title) + term.Gutter + p.Paint(term.Dim, remark)
}

// agentsPart has rows only for those that want the user: the rest are counted.
func (p *page) agentsPart(list *report.AgentList) part {
	count, advice := monitor.Tally(list.Agents), ""
	agents := slices.DeleteFunc(view.CurrentAgents(list), func(r view.AgentRow) bool { return r.State != monitor.NeedsYou && !r.Died })
	var cells [][]string
	for _, r := range agents {
		cells = append(cells, []string{r.Status, r.For, r.Title, r.Called, r.At, r.Where})
		advice = cmp.Or(advice, "`reap agents` says how to resume")
	}
	if count.NeedsYou > 0 {
		advice = "`reap agents go` takes you there"
	}
	_, rows := p.Layout([]term.Column{{}, {Right: true, Drop: 1}, {}, {Elastic: true}, {Elastic: true, KeepEnd: true}, {Drop: 2}}, cells)
	for i := range rows {
		rows[i] = p.Paint(term.OfAgent(agents[i]), rows[i])
	}
	return part{p.partHeading(term.Bold, "Agents: "+cmp.Or(view.AgentCounts(count), "none running"), advice), rows, "reap agents"}
}

func (p *page) waitingPart(found *report.Report) part {
	waiting := view.Due(found, verdict.WaitsForYou)
	if len(waiting.Findings) == 0 {
		return part{heading: p.Paint(term.Bold, "Waiting for you: nothing")}
	}
	var cells [][]string
	for _, row := range view.GroupedSections(found)[0].Rows {
		if row.Findings[0].Next == verdict.WaitsForYou {
			cells = append(cells, []string{strconv.Itoa(row.ID.PID), row.Name, row.Project, row.Ports, row.Age, row.Memory, row.Reason})
		}
	}
	_, rows := p.Layout([]term.Column{
		{Right: true, Style: term.Dim}, {Elastic: true}, term.PlaceColumn, {}, {Right: true, Drop: 1}, {Right: true}, {Style: term.Dim, Elastic: true, Drop: 2},
	}, cells)
	title := "Waiting for you: " + view.InJobs(len(waiting.Members()), len(waiting.Findings))
	return part{p.partHeading(term.Bold, title, "`reap kill PID` reaps one"), rows, "reap preview"}
}

func (p *page) portsPart(found *report.Report) part {
	if len(found.Ports) == 0 {
		return part{heading: p.Paint(term.Bold, "Ports: none")}
	}
	_, rows := p.Ports(view.PortRows(found))
	return part{p.partHeading(term.Bold, "Ports: "+strconv.Itoa(len(rows)), "`reap why :PORT` explains one"), rows, "reap ports"}
}
