package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"agentreaper/engine/report"
)

// Share is the part of a tally that falls to one day, program, agent or project.
type Share struct {
	Name string `json:"name"`
	report.Tally
}

// Totals is what was reaped in a period.
type Totals struct {
	report.Tally
	// Days are named as "2006-01-02", oldest first. Those with no reaping are left out.
	Days []Share `json:"days"`
	// The others have the most processes first. The name is empty for trees with no known agent or project.
	Programs []Share `json:"programs"`
	Agents   []Share `json:"agents"`
	Projects []Share `json:"projects"`
}

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }

// totalsRow is what was reaped of one program on one day.
type totalsRow struct {
	day, program, agent, project string
	report.Tally
}

func (c *connection) addToTotals(row totalsRow) error {
	if row.Processes == 0 {
		return nil
	}
	return c.exec(`INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		trees = trees + excluded.trees, processes = processes + excluded.processes, memory = memory + excluded.memory`,
		row.day, row.program, row.agent, row.project, row.Trees, row.Processes, int64(row.Memory))
}

func (c *connection) eachTotal(firstDay string, visit func(totalsRow)) error {
	return c.each(func(rows *sql.Rows) {
		var row totalsRow
		if rows.Scan(&row.day, &row.program, &row.agent, &row.project, &row.Trees, &row.Processes, &row.Memory) == nil {
			visit(row)
		}
	}, "SELECT day, program, agent, project, trees, processes, memory FROM totals WHERE day >= ?", firstDay)
}

// Totals adds up the whole local days from that of since onwards.
func (s *Store) Totals(since time.Time) (Totals, error) {
	var days, programs, agents, projects tallies
	err := s.read(func(c *connection) error {
		days, programs, agents, projects = tallies{}, tallies{}, tallies{}, tallies{}
		return c.eachTotal(day(since), func(row totalsRow) {
			if c.format == formatFirst { // the disk had no room to migrate it
				row = row.masked()
			}
			days.add(row.day, row.Tally)
			programs.add(row.program, row.Tally)
			agents.add(row.agent, row.Tally)
			projects.add(row.project, row.Tally)
		})
	})
	if err != nil {
		return Totals{}, err
	}
	totals := Totals{
		Days:     days.sorted(byName),
		Programs: programs.sorted(worstFirst),
		Agents:   agents.sorted(worstFirst),
		Projects: projects.sorted(worstFirst),
	}
	for _, share := range totals.Days {
		totals.Add(share.Tally)
	}
	return totals, nil
}

// Sum is all that was reaped from the day of since onwards, named by the first day on which anything was.
func (s *Store) Sum(since time.Time) (Share, error) {
	var all Share
	err := s.read(func(c *connection) error {
		return c.row(`SELECT coalesce(min(day), ''), CAST(total(trees) AS INT), CAST(total(processes) AS INT),
			CAST(max(total(memory), 0) AS INT) FROM totals WHERE day >= ?`, day(since)).Scan(&all.Name, &all.Trees, &all.Processes, &all.Memory)
	})
	return all, err
}

type tallies map[string]report.Tally

func (t tallies) add(name string, amount report.Tally) {
	amount.Add(t[name])
	t[name] = amount
}

func (t tallies) sorted(order func(a, b Share) int) []Share {
	shares := make([]Share, 0, len(t))
	for name, tally := range t {
		shares = append(shares, Share{name, tally})
	}
	slices.SortFunc(shares, order)
	return shares
}

func byName(a, b Share) int { return cmp.Compare(a.Name, b.Name) }

func worstFirst(a, b Share) int {
	return cmp.Or(cmp.Compare(b.Processes, a.Processes), cmp.Compare(b.Memory, a.Memory), byName(a, b))
}
