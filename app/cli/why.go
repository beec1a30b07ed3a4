package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/store"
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
	cmd.RunE = withEngine(nil, func(cmd *cobra.Command, e *engine.Engine, args []string) error {
		wanted, err := parseTarget(args[0])
		if err != nil {
			return err
		}
		report, err := wanted.explain(e)
		if err != nil {
			return err
		}
		warn(cmd, report.Problem)
		answer := whyJSON{Format: jsonFormat}
		if answer.Reaped, err = wanted.lastRecord(e); report.Explained == nil && answer.Reaped == nil {
			return cmp.Or(err, fmt.Errorf("%w, and none was reaped%s", wanted.missing(), wanted.portHint(e)))
		}
		if f := report.Explained; f != nil {
			answer.Finding = &explainedJSON{findingOf(report, f), append([]string{}, f.Evidence...), view.Outlook(report, f)}
		}
		if *asJSON {
			return printJSON(cmd, answer)
		}
		out := newPage(cmd)
		switch {
		case report.Explained == nil:
			out.line(strings.TrimSpace(args[0]) + " was reaped " + words.Span(report.Snapshot.Now.Sub(answer.Reaped.Time)) + " ago.")
			out.line("")
			out.record(*answer.Reaped, true)
		case answer.Reaped != nil:
			out.explanation(report)
			out.line("")
			out.prose(dim, "An earlier "+strings.TrimSpace(args[0])+", "+answer.Reaped.Name+", was reaped "+
				words.Span(report.Snapshot.Now.Sub(answer.Reaped.Time))+" ago: see `reap logs`.")
		default:
			out.explanation(report)
		}
		return out.flush()
	})
	return cmd
}

type whyJSON struct {
	Format  int            `json:"format"`
	Finding *explainedJSON `json:"finding"` // null if it is not running
	Reaped  *store.Record  `json:"reaped"`  // the latest record with this PID or port, or null
}

type explainedJSON struct {
	findingJSON
	Evidence []string `json:"evidence"`
	Next     string   `json:"next"`
}

func (t target) lastRecord(e *engine.Engine) (*store.Record, error) {
	s, err := e.Store()
	if err != nil {
		return nil, err
	}
	find, number := s.ByPID, t.pid
	if t.port != 0 {
		find, number = s.ByPort, t.port
	}
	records, err := find(number)
	if len(records) == 0 {
		return nil, err
	}
	return &records[0], err
}

// explanation prints the report's explained finding in full.
func (p *page) explanation(report *engine.Report) {
	f := report.Explained
	p.headline(report, f)
	if len(f.Evidence) > 0 {
		p.line("")
		p.styled(bold, "Evidence")
	}
	for _, fact := range f.Evidence {
		p.hang("  - ", plain, fact)
	}
	p.line("")
	p.styled(bold, "Next")
	p.prose(plain, "  "+view.Outlook(report, f))
}

// headline prints a finding's verdict, reason and processes.
func (p *page) headline(report *engine.Report, f *verdict.Finding) {
	const shown = 25
	row := view.RowOf(report, f)
	p.write(p.paint(bold, view.Join(row.Title(), row.Ports)) + "  " + p.paint(styleOf(f.Verdict), string(f.Verdict)) +
		p.paint(dim, cmp.Or(inBrackets(string(f.Basis)), inBrackets(string(f.Protection)))))
	p.prose(plain, row.Reason)
	if leftovers := row.Leftovers(); leftovers != "" {
		p.prose(dim, leftovers)
	}
	p.line("")
	var rows [][]string
	branches := view.Tree(f.Members)
	for _, b := range branches[:min(len(branches), shown)] {
		rows = append(rows, []string{strconv.Itoa(b.Process.PID), words.Bytes(b.Process.Memory), words.Clip(b.Prefix+b.Command, 120)})
	}
	p.table([]column{{right: true, style: dim}, {right: true}, {elastic: true}}, rows)
	if len(branches) > shown {
		p.styled(dim, "  and "+strconv.Itoa(len(branches)-shown)+" more")
	}
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
