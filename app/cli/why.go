package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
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

		ValidArgsFunction: completeFindings(true),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		wanted, err := parseTarget(args[0])
		if err != nil {
			return err
		}
		found, err := wanted.explain(e)
		if err != nil {
			return err
		}
		out.warn(found.Problems.All()...)
		answer := whyJSON{Format: jsonFormat}
		answer.Reaped, err = wanted.lastRecord(e)
		if found.Explained == nil && answer.Reaped == nil {
			return cmp.Or(err, fmt.Errorf("%w, and none was reaped%s", wanted.missing(), wanted.portHint(e)))
		}
		if f := found.Explained; f != nil {
			answer.Finding = &explainedJSON{findingOf(found, f), append([]string{}, f.Evidence...), view.Outlook(f)}
		}
		if *asJSON {
			return printJSON(out, answer)
		}
		switch {
		case found.Explained == nil:
			out.Line(term.Plain, strings.TrimSpace(args[0])+" was reaped "+words.Span(found.Snapshot.Now.Sub(answer.Reaped.Time))+" ago.")
			out.Blank()
			out.record(*answer.Reaped, true)
		case answer.Reaped != nil:
			out.explanation(found)
			out.Blank()
			out.Prose(term.Dim, "An earlier "+strings.TrimSpace(args[0])+", "+answer.Reaped.Name+", was reaped "+
				words.Span(found.Snapshot.Now.Sub(answer.Reaped.Time))+" ago: see `reap logs`.")
		default:
			out.explanation(found)
		}
		return nil
	})
	return cmd
}

type whyJSON struct {
	Format  int            `json:"format"`
	Finding *explainedJSON `json:"finding"` // null if it is not running
	Reaped  *report.Record `json:"reaped"`  // the latest record with this PID or port, or null
}

type explainedJSON struct {
	findingJSON
	Evidence []string `json:"evidence"`
	Next     string   `json:"next"`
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

// explanation prints the report's explained finding in full.
func (p *page) explanation(found *report.Report) {
	f := found.Explained
	p.headline(found, f)
	if len(f.Evidence) > 0 {
		p.Heading("Evidence")
	}
	for _, fact := range f.Evidence {
		p.Hang("  - ", term.Plain, fact)
	}
	p.Heading("Next")
	p.Prose(term.Plain, "  "+view.Outlook(f))
}

// headline prints a finding's verdict, reason and processes.
func (p *page) headline(found *report.Report, f *verdict.Finding) {
	const shown = 25
	row := view.RowOf(found, f)
	p.Add(p.Paint(term.Bold, view.Join(row.Title(), row.Ports)) + "  " + p.Paint(term.OfVerdict(f.Verdict), string(f.Verdict)) +
		p.Paint(term.Dim, " ("+cmp.Or(string(f.Basis), string(f.Protection))+")"))
	p.Prose(term.Plain, row.Reason)
	if leftovers := row.Leftovers(); leftovers != "" {
		p.Prose(term.Dim, leftovers)
	}
	p.Blank()
	p.Tree(f.Members, shown)
}
