package term

import (
	"strconv"

	"agentreaper/app/view"
)

// PlaceColumn is the column of a repository and its branch.
var PlaceColumn = Column{Title: "PLACE", Elastic: true, KeepEnd: true}

// OfAgent is the style of an agent's row.
func OfAgent(r view.AgentRow) Style {
	if r.Died {
		return Red
	}
	return OfState(r.State)
}

// Agents is Layout for the table of agents. The rows are not painted.
func (p *Page) Agents(agents []view.AgentRow) (heading string, lines []string) {
	var rows [][]string
	for _, r := range agents {
		rows = append(rows, []string{strconv.Itoa(r.ID), r.Status, r.For, r.Title, r.Called, r.At, r.Where, r.Up, r.CPU, r.Memory})
	}
	return p.Layout([]Column{
		{Title: "ID", Right: true}, {Title: "STATE"}, {Title: "FOR", Right: true, Drop: 3}, {Title: "AGENT"}, {Title: "NAME", Elastic: true}, PlaceColumn,
		{Title: "WHERE", Drop: 5}, {Title: "UP", Right: true, Drop: 1}, {Title: "CPU", Right: true, Drop: 4}, {Title: "MEMORY", Right: true, Drop: 2},
	}, rows)
}

// Jobs is Layout for the jobs of one agent. The rows are not painted.
func (p *Page) Jobs(jobs []view.JobRow) (heading string, lines []string) {
	var rows [][]string
	for _, r := range jobs {
		rows = append(rows, []string{r.PID, r.Name, r.Ports, r.CPU, r.Memory, r.Command})
	}
	return p.Layout([]Column{
		{Title: "PID", Right: true}, {Title: "JOB", Elastic: true}, {Title: "PORTS"}, {Title: "CPU", Right: true, Drop: 2},
		{Title: "MEMORY", Right: true, Drop: 3}, {Title: "COMMAND", Elastic: true, Drop: 1},
	}, rows)
}

// Ports is Layout for a brief table of ports. The rows are not painted.
func (p *Page) Ports(ports []view.JobRow) (heading string, lines []string) {
	var rows [][]string
	for _, r := range ports {
		rows = append(rows, []string{r.Ports, r.Name, r.Place, r.Owner, r.Clients})
	}
	return p.Layout([]Column{
		{Title: "PORT"}, {Title: "JOB", Elastic: true}, PlaceColumn, {Title: "OWNER", Drop: 2}, {Title: "OPEN IN", Elastic: true, Drop: 1},
	}, rows)
}
