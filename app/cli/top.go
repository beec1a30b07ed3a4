package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "top",
		Short:   "List your processes by memory, with their verdicts",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	limit, asJSON := cmd.Flags().IntP("number", "n", 15, "how many to list"), jsonFlag(cmd)
	cmd.RunE = withPreview(nil, func(out *page, e *engine.Engine, found *report.Report) error {
		if *limit < 1 {
			return usageError{errors.New("--number must be at least 1")}
		}
		top := topJSON{Format: jsonFormat, Machine: readMachine(), Processes: heaviest(e, found, *limit)}
		if *asJSON {
			return printJSON(out, top)
		}
		var rows [][]string
		for _, p := range top.Processes {
			rows = append(rows, []string{
				strconv.Itoa(p.PID), words.Bytes(p.Memory), view.Name(p.Name), view.Project(p.Project, found.Home), p.agentTitle, p.age, string(p.Verdict),
			})
		}
		out.Prose(term.Plain, top.Machine.String())
		out.Blank()
		out.Table([]term.Column{
			{Title: "PID", Right: true, Style: term.Dim}, {Title: "MEMORY", Right: true}, {Title: "NAME", Style: term.Bold, Elastic: true},
			{Title: "PROJECT"}, {Title: "AGENT", Drop: 2}, {Title: "AGE", Right: true, Drop: 1}, {Title: "VERDICT"},
		}, rows)
		return nil
	})
	return cmd
}

type topJSON struct {
	Format    int            `json:"format"`
	Machine   machine        `json:"machine"`
	Processes []heavyProcess `json:"processes"`
}

type heavyProcess struct {
	PID     int             `json:"pid"`
	Name    string          `json:"name"`
	Command string          `json:"command"`
	Project string          `json:"project"`
	Memory  uint64          `json:"memory_bytes"`
	Agent   string          `json:"agent"`
	Verdict verdict.Verdict `json:"verdict"` // empty if it is in no finding

	agentTitle, age string
}

func heaviest(e *engine.Engine, found *report.Report, limit int) []heavyProcess {
	own := slices.DeleteFunc(found.Snapshot.Own(), func(p *proc.Process) bool { return p.PID == os.Getpid() })
	e.Read(found, proc.Usage, own...)
	slices.SortStableFunc(own, func(a, b *proc.Process) int { return cmp.Compare(b.Memory, a.Memory) })
	own = own[:min(limit, len(own))]
	e.Read(found, proc.Command|proc.Folder, own...)

	findingOf := map[*proc.Process]*verdict.Finding{}
	for i := range found.Findings {
		for _, p := range found.Findings[i].Members {
			findingOf[p] = &found.Findings[i]
		}
	}
	listed := make([]heavyProcess, len(own))
	for i, p := range own {
		listed[i] = heavyProcess{
			PID: p.PID, Name: cmp.Or(p.Program.Name, p.Name), Command: view.Command(p), Project: p.Cwd, Memory: p.Memory,
			age: words.Span(found.Snapshot.Now.Sub(p.Started)),
		}
		if f := findingOf[p]; f != nil {
			listed[i].Agent, listed[i].agentTitle, listed[i].Verdict = f.Agent, f.AgentTitle, f.Verdict
		}
	}
	return listed
}
