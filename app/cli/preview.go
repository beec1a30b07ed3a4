package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func previewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "preview",
		Aliases: []string{"dry-run"},
		Short:   "Show what is kill-ready, quarantined and protected, and why",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withEngine(project, func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		report, err := e.Preview()
		if err != nil {
			return err
		}
		warn(cmd, report.Problem)
		if *asJSON {
			return printJSON(cmd, previewOf(report))
		}
		out := newPage(cmd)
		out.findings(report)
		out.summary(report)
		return out.flush()
	})
	return cmd
}

var findingColumns = []column{
	{title: "PID", right: true, style: dim}, {title: "NAME", style: bold, elastic: true}, {title: "PROJECT"}, {title: "AGENT", spare: 1},
	{title: "PORTS", spare: 4}, {title: "AGE", right: true, spare: 3}, {title: "MEMORY", right: true}, {title: "CPU", right: true, spare: 2},
	{title: "NEXT"},
}

func findingCells(row *view.Row) []string {
	return []string{strconv.Itoa(row.ID.PID), row.Name, row.Project, row.Agent, row.Ports, row.Age, row.Memory, row.CPU, row.Next}
}

func styleOf(v verdict.Verdict) style {
	switch v {
	case verdict.KillReady:
		return red
	case verdict.Quarantined:
		return yellow
	default:
		return green
	}
}

// findings prints the three sections, with each row's reason under it. Each is a table of its own, so that on a narrow
// terminal none gives up a column for another's sake.
func (p *page) findings(report *engine.Report) {
	for _, section := range view.GroupedSections(report) {
		if len(section.Rows) == 0 {
			continue
		}
		cells, pidWidth := make([][]string, len(section.Rows)), len("PID")
		for i := range section.Rows {
			cells[i] = findingCells(&section.Rows[i])
			pidWidth = max(pidWidth, len(cells[i][0]))
		}
		heading, lines := p.layout(findingColumns, cells)
		indent := strings.Repeat(" ", pidWidth+2*len(gutter))
		p.write(p.paint(styleOf(section.Verdict), section.Title) + p.paint(dim, view.Separator+words.Count(section.Processes, "process")))
		p.write(heading)
		for i := range section.Rows {
			p.write(lines[i])
			p.prose(dim, indent+section.Rows[i].Reason)
			if leftovers := section.Rows[i].Leftovers(); leftovers != "" {
				p.prose(dim, indent+leftovers)
			}
		}
		p.line("")
	}
}

// summary prints the counts, and what the user can do about them.
func (p *page) summary(report *engine.Report) {
	p.prose(plain, view.Join(view.Counts(report.Counts()), view.Paused(report.Pause, report.Snapshot.Now)))
	waiting := 0
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Verdict == verdict.KillReady && f.InReapAll && !f.Automatic {
			waiting += len(f.Members)
		}
	}
	if waiting > 0 {
		p.prose(dim, "`reap run --approve` also reaps the "+words.Count(waiting, "process")+" left by ended agents; `reap kill PID` reaps one finding.")
	}
}

// previewJSON is the public format of `reap preview --json`.
type previewJSON struct {
	Format   int            `json:"format"`
	Counts   verdict.Counts `json:"counts"`
	Findings []findingJSON  `json:"findings"`
}

type findingJSON struct {
	Verdict    verdict.Verdict    `json:"verdict"`
	Basis      verdict.Basis      `json:"basis"`
	Protection verdict.Protection `json:"protection"`
	Automatic  bool               `json:"automatic"`
	PID        int                `json:"pid"`
	PIDs       []int              `json:"pids"`
	Name       string             `json:"name"`
	Kind       string             `json:"kind"`
	Agent      string             `json:"agent"`
	Project    string             `json:"project"`
	Ports      []int              `json:"ports"`
	AgeSeconds int                `json:"age_seconds"`
	Memory     uint64             `json:"memory_bytes"`
	CPUPercent float64            `json:"cpu_percent"`
	ReadyIn    int                `json:"ready_in_seconds"`
	Reason     string             `json:"reason"`
	CleanUp    []string           `json:"clean_up"`
}

func previewOf(report *engine.Report) previewJSON {
	preview := previewJSON{Format: jsonFormat, Counts: report.Counts(), Findings: make([]findingJSON, 0, len(report.Findings))}
	for _, v := range []verdict.Verdict{verdict.KillReady, verdict.Quarantined, verdict.Protected} {
		for i := range report.Findings {
			if f := &report.Findings[i]; f.Verdict == v {
				preview.Findings = append(preview.Findings, findingOf(report, f))
			}
		}
	}
	return preview
}

func findingOf(report *engine.Report, f *verdict.Finding) findingJSON {
	pids := make([]int, len(f.Members))
	for i, p := range f.Members {
		pids[i] = p.PID
	}
	return findingJSON{
		Verdict: f.Verdict, Basis: f.Basis, Protection: f.Protection, Automatic: f.Automatic, PID: pids[0], PIDs: pids,
		Name: f.Name, Kind: string(f.Kind), Agent: f.Agent, Project: f.Project, Ports: append([]int{}, f.Ports...),
		AgeSeconds: int(f.Age.Seconds()), Memory: f.Memory, CPUPercent: math.Round(10*f.CPUPercent) / 10,
		ReadyIn: int(math.Ceil(f.ReadyIn.Seconds())), Reason: f.Reason, CleanUp: view.Leftovers(report, f),
	}
}
