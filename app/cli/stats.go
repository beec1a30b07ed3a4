package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/engine/agents"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/engine/words"
)

const (
	weekDays       = 7
	monthDays      = 30
	offendersShown = 5
	barWidth       = 24
)

// statsReport is what `reap stats` shows. All but AllTime and Since cover the last 30 days at most.
type statsReport struct {
	Format  int          `json:"format"`
	Today   report.Tally `json:"today"`
	Week    report.Tally `json:"week"`
	Month   report.Tally `json:"month"`
	AllTime report.Tally `json:"all_time"`
	Since   string       `json:"since"`

	BusiestDay *store.Share  `json:"busiest_day"`
	Days       []store.Share `json:"days"` // every day, oldest first
	Programs   []store.Share `json:"programs"`
	Agents     []store.Share `json:"agents"`
	Projects   []store.Share `json:"projects"`
}

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Aliases: []string{"history"},
		Short:   "Show how much was reaped, and the worst offenders",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHistory(func(out *page, history *store.Store) error {
		stats, err := gatherStats(history, time.Now())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(out, stats)
		}
		out.stats(stats)
		return nil
	})
	return cmd
}

func gatherStats(history *store.Store, now time.Time) (statsReport, error) {
	// Noon is on the same date whatever daylight saving does.
	first := time.Date(now.Year(), now.Month(), now.Day()-(monthDays-1), 12, 0, 0, 0, now.Location())
	month, err := history.Totals(first)
	if err != nil {
		return statsReport{}, err
	}
	lifetime, err := history.Sum(time.Time{})
	stats := statsReport{
		Format: jsonFormat, Month: month.Tally, AllTime: lifetime.Tally, Since: lifetime.Name,
		Programs: month.Programs, Agents: month.Agents, Projects: month.Projects,
	}
	for i := range monthDays {
		day := store.Share{Name: first.AddDate(0, 0, i).Format(time.DateOnly)}
		if at := slices.IndexFunc(month.Days, func(s store.Share) bool { return s.Name == day.Name }); at >= 0 {
			day = month.Days[at]
			if stats.BusiestDay == nil || day.Processes >= stats.BusiestDay.Processes {
				stats.BusiestDay = &day
			}
		}
		if i >= monthDays-weekDays {
			stats.Week.Add(day.Tally)
		}
		stats.Days, stats.Today = append(stats.Days, day), day.Tally
	}
	return stats, err
}

func (p *page) stats(r statsReport) {
	if r.AllTime.Processes == 0 {
		p.Line(term.Plain, nothingReaped)
		return
	}
	period := func(name string, t report.Tally) []string {
		return []string{name, strconv.Itoa(t.Trees), strconv.Itoa(t.Processes), freedCell(t)}
	}
	p.Line(term.Bold, "Reaped")
	p.Table([]term.Column{{}, {Title: "JOBS", Right: true}, {Title: "PROCESSES", Right: true}, {Title: "FREED", Right: true}}, [][]string{
		period("Today", r.Today),
		period("Last 7 days", r.Week),
		period("Last 30 days", r.Month),
		period("Since "+dayAs(r.Since, "2 Jan 2006"), r.AllTime),
	})
	if r.BusiestDay == nil {
		return
	}
	if r.Week.Processes > 0 {
		p.Heading("Processes by day")
		p.dayChart(r.Days[monthDays-weekDays:])
	}
	p.Heading("Worst of the last 30 days")
	p.offenders(r)
	p.Blank()
	p.Line(term.Plain, fmt.Sprintf("  The busiest day was %s: %s, %s.", dayAs(r.BusiestDay.Name, "Monday 2 January"),
		words.Count(r.BusiestDay.Processes, "process"), words.Bytes(r.BusiestDay.Memory)))
}

func (p *page) dayChart(days []store.Share) {
	most := slices.MaxFunc(days, func(a, b store.Share) int { return cmp.Compare(a.Processes, b.Processes) }).Processes
	rows := make([][]string, len(days))
	for i, day := range days {
		rows[i] = []string{dayAs(day.Name, "Mon _2 Jan"), strconv.Itoa(day.Processes), chartBar(day.Processes, most), freedCell(day.Tally)}
	}
	p.Table([]term.Column{{}, {Right: true}, {Style: term.Green}, {Right: true, Style: term.Dim}}, rows)
}

// offenders prints three lists as one table, so that their numbers line up.
func (p *page) offenders(r statsReport) {
	var rows [][]string
	add := func(label string, shares []store.Share, show func(string) string) {
		for _, share := range shares[:min(len(shares), offendersShown)] {
			name := words.Clip(cmp.Or(show(share.Name), "(unknown)"), 44)
			rows, label = append(rows, []string{label, name, strconv.Itoa(share.Processes), freedCell(share.Tally)}), ""
		}
		rows = append(rows, make([]string, 4))
	}
	add("Programs", r.Programs, withTilde)
	add("Agents", r.Agents, agents.Title)
	add("Projects", r.Projects, withTilde)
	p.Table([]term.Column{{Style: term.Dim}, {Elastic: true}, {Title: "PROCESSES", Right: true}, {Title: "FREED", Right: true}}, rows[:len(rows)-1])
}

// chartBar draws in eighths of a cell, and rounds up, so that any amount shows.
func chartBar(amount, most int) string {
	eighths := (amount*barWidth*8 + most - 1) / most
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func freedCell(t report.Tally) string {
	if t.Processes == 0 {
		return ""
	}
	return words.Bytes(t.Memory)
}

func dayAs(day, layout string) string {
	date, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return day
	}
	return date.Format(layout)
}
