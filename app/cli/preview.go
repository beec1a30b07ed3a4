package cli

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func previewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "preview",
		Aliases: []string{"dry-run"},
		Short:   "Show what would be reaped, and why",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	all := cmd.Flags().BoolP("all", "a", false, "list what is protected too")
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withPreview(project, func(out *page, e *engine.Engine, found *report.Report) error {
		if *asJSON {
			return printJSON(out, previewOf(found))
		}
		e.NamePlaces(found)
		out.findings(found, *all)
		out.summary(found)
		return nil
	})
	return cmd
}

var findingColumns = []term.Column{
	{Title: "PID", Right: true, Style: term.Dim}, {Title: "NAME", Style: term.Bold, Elastic: true},
	{Title: "PROJECT", Elastic: true, KeepEnd: true}, {Title: "AGENT", Drop: 1},
	{Title: "PORTS", Drop: 4}, {Title: "AGE", Right: true, Drop: 3}, {Title: "MEMORY", Right: true}, {Title: "CPU", Right: true, Drop: 2},
	{Title: "NEXT"},
}

func findingCells(row *view.Row) []string {
	return []string{strconv.Itoa(row.ID.PID), row.Name, row.Project, row.Agent, row.Ports, row.Age, row.Memory, row.CPU, row.Next}
}

// findings prints the three sections, with each row's reason under it. Each is a table of its own, so that on a narrow
// terminal none gives up a column for another's sake.
func (p *page) findings(found *report.Report, withProtected bool) {
	for _, section := range view.GroupedSections(found) {
		if len(section.Rows) == 0 {
			continue
		}
		title := p.Paint(term.OfVerdict(section.Verdict), section.Title) + p.Paint(term.Dim, view.Separator+section.Size())
		if section.Verdict == verdict.Protected && !withProtected {
			p.Hang(title+p.Paint(term.Dim, view.Separator), term.Dim, "`reap preview --all` lists them")
			p.Blank()
			continue
		}
		cells, pidWidth := make([][]string, len(section.Rows)), len("PID")
		for i := range section.Rows {
			cells[i] = findingCells(&section.Rows[i])
			pidWidth = max(pidWidth, len(cells[i][0]))
		}
		heading, lines := p.Layout(findingColumns, cells)
		indent := strings.Repeat(" ", pidWidth+2*len(term.Gutter))
		p.Add(title, heading)
		for i := range section.Rows {
			p.Add(lines[i])
			p.Prose(term.Dim, indent+section.Rows[i].Reason)
			if leftovers := section.Rows[i].Leftovers(); leftovers != "" {
				p.Prose(term.Dim, indent+leftovers)
			}
		}
		p.Blank()
	}
}

// summary prints the counts, and what the user can do about them.
func (p *page) summary(found *report.Report) {
	p.Prose(term.Plain, view.Headline(found))
	approved := view.ActionOf(report.ReapAll).For(found, nil)
	approved.Findings = slices.DeleteFunc(approved.Findings, func(f *verdict.Finding) bool { return f.Next != verdict.WaitsForYou })
	if waiting := len(approved.Members()); waiting > 0 {
		p.Prose(term.Dim, "`reap run --approve` reaps "+view.InJobs(waiting, len(approved.Findings))+" that ended agents left; `reap kill PID` reaps one job.")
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
	NextStep   verdict.Next       `json:"next_step"`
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
	Containers []report.Container `json:"containers,omitempty"`
}

func previewOf(found *report.Report) previewJSON {
	preview := previewJSON{Format: jsonFormat, Counts: found.Counts(), Findings: make([]findingJSON, 0, len(found.Findings))}
	for _, v := range []verdict.Verdict{verdict.KillReady, verdict.Quarantined, verdict.Protected} {
		for i := range found.Findings {
			if f := &found.Findings[i]; f.Verdict == v {
				preview.Findings = append(preview.Findings, findingOf(found, f))
			}
		}
	}
	return preview
}

func findingOf(found *report.Report, f *verdict.Finding) findingJSON {
	pids := make([]int, len(f.Members))
	for i, p := range f.Members {
		pids[i] = p.PID
	}
	return findingJSON{
		Verdict: f.Verdict, Basis: f.Basis, Protection: f.Protection, Automatic: f.Automatic, NextStep: f.Next, PID: pids[0], PIDs: pids,
		Name: f.Name, Kind: string(f.Kind), Agent: f.Agent, Project: f.Project, Ports: append([]int{}, f.Ports...),
		AgeSeconds: int(f.Age.Seconds()), Memory: f.Memory, CPUPercent: math.Round(10*f.CPUPercent) / 10,
		ReadyIn: int(math.Ceil(f.ReadyIn.Seconds())), Reason: f.Reason, CleanUp: append([]string{}, found.Leftovers[f.Root().ID]...),
		Containers: report.ContainersOf(f),
	}
}
