package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"
)

// Share is the part of a tally that falls to one day, program, agent or project.
type Share struct {
	Name string `json:"name"`
	Tally
}

// Totals is what was reaped in a period.
type Totals struct {
	Tally
	// Days are named as "2006-01-02", oldest first. Those with no reaping are left out.
	Days []Share `json:"days"`
	// The others have the most processes first. The name is empty for trees with no known agent or project.
	Programs []Share `json:"programs"`
	Agents   []Share `json:"agents"`
	Projects []Share `json:"projects"`
}

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }

func (c *connection) addToTotals(r *Record) error {
	freed := r.Freed()
	if freed.Processes == 0 {
		return nil
	}
	return c.exec(`INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		trees = trees + excluded.trees, processes = processes + excluded.processes, memory = memory + excluded.memory`,
		day(r.Time), r.Name, r.Agent, r.Project, freed.Trees, freed.Processes, int64(freed.Memory))
}

// Totals adds up the whole local days from that of since onwards.
func (s *Store) Totals(since time.Time) (Totals, error) {
	var days, programs, agents, projects tallies
	err := s.read(func(c *connection) error {
		days, programs, agents, projects = tallies{}, tallies{}, tallies{}, tallies{}
		return c.each(func(rows *sql.Rows) error {
			var (
				day, program, agent, project string
				t                            Tally
			)
			if err := rows.Scan(&day, &program, &agent, &project, &t.Trees, &t.Processes, &t.Memory); err != nil {
				return err
			}
			days.add(day, t)
			programs.add(program, t)
			agents.add(agent, t)
			projects.add(project, t)
			return nil
		}, "SELECT day, program, agent, project, trees, processes, memory FROM totals WHERE day >= ?", day(since))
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

// Lifetime is all that was ever reaped, named by the first day on which anything was.
func (s *Store) Lifetime() (Share, error) {
	var all Share
	err := s.read(func(c *connection) error {
		all = Share{}
		return c.each(func(rows *sql.Rows) error { return rows.Scan(&all.Name, &all.Trees, &all.Processes, &all.Memory) },
			"SELECT min(day), sum(trees), sum(processes), sum(memory) FROM totals HAVING count(*) > 0")
	})
	return all, err
}

type tallies map[string]Tally

func (t tallies) add(name string, amount Tally) {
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
