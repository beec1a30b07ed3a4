package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "top",
		Short:   "Show which agents and jobs use the most memory or CPU",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	limit, asJSON := cmd.Flags().IntP("number", "n", 15, "list about `N` rows"), jsonFlag(cmd)
	byCPU := cmd.Flags().Bool("cpu", false, "watch the CPU for a quarter of a second, and order by that")
	cmd.RunE = withPreview(nil, func(out *page, e *engine.Engine, found *report.Report) error {
		if *limit < 1 {
			return usageError{errors.New("--number must be at least 1")}
		}
		inventory := e.Inventory(found)
		jobs := slices.DeleteFunc(inventory.OfEach(found.Snapshot.Own()), func(j *job.Job) bool {
			return j.Root().PID == os.Getpid() || j.Root().Gone || !inventory.Covers(j)
		})
		if *byCPU || *asJSON {
			e.Measure(found, jobs...)
		} else {
			e.MeasureMemory(found, jobs...)
		}
		loads := view.Loads(jobs, *byCPU)
		if *asJSON {
			return printJSON(out, topJSON{jsonFormat, readMachine(), heaviest(e, found, *limit), heaviestJobs(loads, *limit, *byCPU)})
		}
		out.Prose(term.Plain, readMachine().String())
		out.Blank()
		out.loads(found, loads, view.LoadOf(nil, jobs), *limit, *byCPU)
		return nil
	})
	return cmd
}

// jobsUnderAgent is how many of an agent's jobs have a row when rows are short.
const jobsUnderAgent = 6

// spareRows is how many of limit rows are left once each load has its usual ones.
func spareRows(loads []view.Load, limit int) int {
	for _, l := range loads {
		limit -= min(len(l.Jobs), jobsUnderAgent)
		if len(l.Jobs) > 1 {
			limit-- // the agent's total
		}
	}
	return max(limit, 0)
}

func (p *page) loads(found *report.Report, loads []view.Load, all view.Load, limit int, withCPU bool) {
	var rows [][]string
	add := func(pid string, l view.Load, name, place, ports, next string) {
		cpu := "" // an empty column is not drawn
		if withCPU {
			cpu = view.Percent(l.CPUPercent)
		}
		rows = append(rows, []string{pid, words.Bytes(l.Memory), cpu, name, ports, place, next})
	}
	addJob := func(prefix string, j *job.Job, beside string) {
		row := view.JobRowOf(found, j)
		if j.Next == verdict.LeftAlone {
			row.Next = ""
		}
		if row.Place == beside {
			row.Place = ""
		}
		add(row.PID, view.LoadOf(j, []*job.Job{j}), prefix+row.Name, row.Place, row.Ports, row.Next)
	}
	var rest []*job.Job
	spare := spareRows(loads, limit)
	for _, l := range loads {
		head := view.JobRowOf(found, l.Head)
		switch {
		case len(rows) >= limit:
			rest = append(rest, l.Jobs...)
		case len(l.Jobs) == 1:
			addJob("", l.Head, "")
		default:
			add("", l, view.Name(agents.Title(l.Head.Finding.Main.Program.Agent))+", in all", head.Place, "", "")
			shown := l.Jobs[:min(len(l.Jobs), jobsUnderAgent+spare)]
			spare -= max(len(shown)-jobsUnderAgent, 0)
			for i, j := range shown {
				addJob(twig(i == len(l.Jobs)-1), j, head.Place)
			}
			if more := l.Jobs[len(shown):]; len(more) > 0 {
				add("", view.LoadOf(nil, more), twig(true)+words.Count(len(more), "other job"), "", "", "")
			}
		}
	}
	if rest != nil {
		add("", view.LoadOf(nil, rest), words.Count(len(rest), "other job"), "", "", "")
	}
	p.Table([]term.Column{
		{Title: "PID", Right: true, Style: term.Dim}, {Title: "MEMORY", Right: true}, {Title: "CPU", Right: true}, {Title: "JOB", Elastic: true},
		{Title: "PORTS", Drop: 2}, term.PlaceColumn, {Title: "NEXT", Drop: 1},
	}, rows)
	if withCPU {
		p.Prose(term.Bold, "Yours in all: "+view.Join(words.Bytes(all.Memory), view.Percent(all.CPUPercent)+" CPU", all.Size()))
		return
	}
	p.Prose(term.Bold, "Yours in all: "+view.Join(words.Bytes(all.Memory), all.Size()))
	p.Prose(term.Dim, "`reap top --cpu` shows what keeps the processor busy.")
}

func twig(last bool) string {
	if last {
		return "└─ "
	}
	return "├─ "
}

// heaviestJobs lists every job of the first few loads, the most costly first.
func heaviestJobs(loads []view.Load, limit int, byCPU bool) []jobJSON {
	var jobs []*job.Job
	for _, l := range loads[:min(limit, len(loads))] {
		jobs = append(jobs, l.Jobs...)
	}
	slices.SortStableFunc(jobs, view.ByCost(byCPU))
	listed := make([]jobJSON, len(jobs))
	for i, j := range jobs {
		listed[i] = jobOf(j)
	}
	return listed
}

type topJSON struct {
	Format    int            `json:"format"`
	Machine   machine        `json:"machine"`
	Processes []heavyProcess `json:"processes"`
	Jobs      []jobJSON      `json:"jobs"`
}

type heavyProcess struct {
	PID     int             `json:"pid"`
	Name    string          `json:"name"`
	Command string          `json:"command"`
	Project string          `json:"project"`
	Memory  uint64          `json:"memory_bytes"`
	Agent   string          `json:"agent"`
	Verdict verdict.Verdict `json:"verdict"` // empty if it is in no finding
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
		}
		if f := findingOf[p]; f != nil {
			listed[i].Agent, listed[i].Verdict = f.Agent, f.Verdict
		}
	}
	return listed
}
