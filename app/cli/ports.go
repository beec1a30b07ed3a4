package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/job"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func portsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ports",
		Short:   "List your ports: what listens, where it works, and whose it is",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withEngine(project, func(out *page, e *engine.Engine, _ []string) error {
		found, err := e.PreviewPorts()
		if err != nil {
			return err
		}
		out.warn(found.Problems.All()...)
		inventory := e.Inventory(found)
		ports := inventory.Ports()
		if inventory.Problem != nil {
			return fmt.Errorf("list the ports: %w", inventory.Problem)
		}
		if *asJSON {
			return printJSON(out, portsOf(e, found, ports))
		}
		out.portTable(ports)
		return nil
	})
	return cmd
}

func (p *page) portTable(ports []job.Port) {
	if len(ports) == 0 {
		p.Line(term.Plain, "None of your processes listens on a TCP port.")
		return
	}
	rows := make([][]string, len(ports))
	for i, port := range ports {
		j := port.Job
		rows[i] = []string{
			":" + strconv.Itoa(port.Number), strconv.Itoa(port.Holder.PID), cmp.Or(view.Name(port.Container), view.JobName(j)), j.Place.Label,
			view.JobOwner(j), view.Clients(port.Clients), view.JobNext(j),
		}
	}
	if _, whole := new(term.Page).Layout(portColumns, rows); !slices.ContainsFunc(whole, func(line string) bool { return !p.Fits(line) }) {
		p.Table(portColumns, rows)
		return
	}
	// On a narrow terminal, what happens next gets a line of its own, unless that is nothing.
	const owner, next = 4, 6
	for _, row := range rows {
		row[owner], _, _ = strings.Cut(row[owner], " (PID ")
		row[next] = ""
	}
	heading, lines := p.Layout(portColumns, rows)
	p.Add(heading)
	for i, port := range ports {
		p.Add(lines[i])
		if port.Job.Next != verdict.LeftAlone {
			p.Prose(term.Dim, "    └─ "+view.JobNext(port.Job))
		}
	}
}

var portColumns = []term.Column{
	{Title: "PORT", Style: term.Bold}, {Title: "PID", Right: true, Style: term.Dim, Drop: 1}, {Title: "JOB", Style: term.Bold, Elastic: true},
	term.PlaceColumn, {Title: "OWNER"}, {Title: "CLIENTS", Elastic: true}, {Title: "NEXT", Style: term.Dim},
}

// portsJSON is the public format of `reap ports --json`.
type portsJSON struct {
	Format int        `json:"format"`
	Ports  []portJSON `json:"ports"`
}

type portJSON struct {
	Port      int          `json:"port"`
	PID       int          `json:"pid"`
	Addresses []string     `json:"addresses"`
	Container string       `json:"container,omitempty"` // the name of the one that publishes it
	Clients   []clientJSON `json:"clients"`
	Job       jobJSON      `json:"job"`
}

type clientJSON struct {
	PID  int    `json:"pid"` // 0 if it is on another machine, or is not the user's
	Name string `json:"name"`
}

func portsOf(e *engine.Engine, found *report.Report, ports []job.Port) portsJSON {
	var jobs []*job.Job
	for _, port := range ports {
		if !slices.Contains(jobs, port.Job) {
			jobs = append(jobs, port.Job)
		}
	}
	e.Measure(found, jobs...)
	list := portsJSON{Format: jsonFormat, Ports: []portJSON{}}
	for _, port := range ports {
		described := portJSON{Port: port.Number, PID: port.Holder.PID, Container: port.Container, Clients: []clientJSON{}, Job: jobOf(port.Job)}
		for _, address := range port.Addresses {
			described.Addresses = append(described.Addresses, address.String())
		}
		for _, client := range port.Clients {
			named := clientJSON{Name: client.Name}
			if client.Process != nil {
				named.PID = client.Process.PID
			}
			described.Clients = append(described.Clients, named)
		}
		list.Ports = append(list.Ports, described)
	}
	return list
}
