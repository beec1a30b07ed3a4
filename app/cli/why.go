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
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why PID|:PORT",
		Short:   "Explain a process: who started it, the evidence, and what is next",
		Long:    "Explain a process: who started it, each piece of evidence, and what happens\nnext. If it has been reaped, show its record.",
		GroupID: groupLook,
		Args:    oneTarget,

		ValidArgsFunction: completeJobs(false),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		wanted, err := parseTarget(args[0])
		if err != nil {
			return err
		}
		found, err := e.PreviewPorts(wanted.pid)
		if err != nil {
			return err
		}
		out.warn(found.Problems.All()...)
		inventory := e.Inventory(found)
		jobs := wanted.jobs(inventory)
		reaped, err := wanted.lastRecord(e)
		if len(jobs) == 0 && reaped == nil {
			return cmp.Or(err, wanted.missing(inventory, ", and none was reaped"))
		}
		if *asJSON {
			return printJSON(out, whyOf(e, found, jobs, reaped))
		}
		for i, j := range jobs {
			if i > 0 {
				out.Blank()
			}
			out.explanation(found, j, inventory.Explain(j))
		}
		if reaped == nil {
			return nil
		}
		typed, ago := strings.TrimSpace(args[0]), words.Span(found.Snapshot.Now.Sub(reaped.Time))
		if len(jobs) == 0 {
			out.Line(term.Plain, typed+" was reaped "+ago+" ago.")
			out.Blank()
			out.record(*reaped, true)
		} else {
			out.Blank()
			out.Prose(term.Dim, "An earlier "+typed+", "+reaped.Name+", was reaped "+ago+" ago: see `reap logs`.")
		}
		return nil
	})
	return cmd
}

type whyJSON struct {
	Format  int            `json:"format"`
	Finding *explainedJSON `json:"finding"` // null if it is not running
	Job     *jobJSON       `json:"job"`     // likewise
	Reaped  *report.Record `json:"reaped"`  // the latest record with this PID or port, or null
}

type explainedJSON struct {
	findingJSON
	Evidence []string `json:"evidence"`
	Next     string   `json:"next"`
}

// whyOf describes the first of jobs, if there is one.
func whyOf(e *engine.Engine, found *report.Report, jobs []*job.Job, reaped *report.Record) whyJSON {
	answer := whyJSON{Format: jsonFormat, Reaped: reaped}
	if len(jobs) > 0 {
		j := jobs[0]
		f := e.Inventory(found).Explain(j)
		e.Measure(found, j)
		answer.Finding, answer.Job = &explainedJSON{findingOf(found, f), append([]string{}, f.Evidence...), outlook(j)}, new(jobOf(j))
	}
	return answer
}

func (t target) lastRecord(e *engine.Engine) (*report.Record, error) {
	find, number := e.Store.ByPID, t.pid
	if t.port != 0 {
		find, number = e.Store.ByPort, t.port
	}
	records, err := find(number)
	if len(records) == 0 {
		return nil, err
	}
	return &records[0], err
}

// explanation prints a job in full. f is its finding, with the evidence.
func (p *page) explanation(found *report.Report, j *job.Job, f *verdict.Finding) {
	p.headline(found, j, f)
	p.Blank()
	facts := [][]string{{"Command", j.Command}, {"Folder", withTilde(j.Place.Folder)}, {"Owner", ownerInFull(j)}}
	for _, port := range j.Ports {
		facts = append(facts, []string{":" + strconv.Itoa(port.Number), cmp.Or(view.Clients(port.Clients), "no client now")})
	}
	p.Table([]term.Column{{Style: term.Dim}, {Elastic: true}}, slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
	p.members(j)
	if len(f.Evidence) > 0 {
		p.Heading("Evidence")
	}
	for _, fact := range f.Evidence {
		p.Hang("  - ", term.Plain, fact)
	}
	if j.Spared != "" && j.Spared != f.Reason {
		p.Hang("  - ", term.Plain, j.Spared)
	}
	p.Heading("Next")
	p.Prose(term.Plain, "  "+outlook(j))
}

func ownerInFull(j *job.Job) string {
	owner := view.JobOwner(j)
	if j.Owner.Guessed {
		owner = "probably " + owner
	}
	if j.Owner.Runner != j.Owner.Process {
		owner += ", through its daemon (PID " + strconv.Itoa(j.Owner.Runner.PID) + ")"
	}
	return owner
}

// outlook says in full what happens to a job next, and how to stop one that is left alone.
func outlook(j *job.Job) string {
	switch {
	case j.Next != j.Finding.Next:
		return "It goes with the leftover that it runs under: " + view.JobNext(j) + "."
	case j.Next == verdict.LeftAlone && j.Untouchable == "":
		return view.Outlook(j.Finding) + " `reap kill " + strconv.Itoa(j.Root().PID) + "` stops it, and asks first."
	default:
		return view.Outlook(j.Finding)
	}
}

// headline prints a job's name and ports, and the verdict and reason of f, its finding.
func (p *page) headline(found *report.Report, j *job.Job, f *verdict.Finding) {
	row := view.RowOf(found, f)
	p.title(j, f)
	p.Prose(term.Plain, row.Reason)
	if leftovers := row.Leftovers(); leftovers != "" {
		p.Prose(term.Dim, leftovers)
	}
}

func (p *page) title(j *job.Job, f *verdict.Finding) {
	p.Add(p.Paint(term.Bold, view.Join(view.JobTitle(j), view.Ports(j.PortNumbers()))) + "  " + p.Paint(term.OfVerdict(f.Verdict), string(f.Verdict)))
}

// members prints the processes that an action on a job covers, and marks those that hold its ports.
func (p *page) members(j *job.Job) {
	const shown, commandShown = 25, 120
	held := map[*proc.Process][]int{}
	for _, port := range j.Ports {
		held[port.Holder] = append(held[port.Holder], port.Number)
	}
	var rows [][]string
	for i, b := range view.Tree(j.Finding.Members) {
		if member := b.Process; i < shown || held[member] != nil {
			command := b.Prefix + words.Clip(view.Command(member), commandShown)
			rows = append(rows, []string{strconv.Itoa(member.PID), words.Bytes(member.Memory), view.Ports(held[member]), command})
		}
	}
	p.Blank()
	p.Table([]term.Column{
		{Title: "PID", Right: true, Style: term.Dim}, {Title: "MEMORY", Right: true}, {Title: "PORT", Style: term.Bold}, {Title: "COMMAND", Elastic: true},
	}, rows)
	if more := len(j.Finding.Members) - len(rows); more > 0 {
		p.Line(term.Dim, fmt.Sprintf("  and %d more", more))
	}
}
