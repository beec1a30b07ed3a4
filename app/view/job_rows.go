package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// What is said in place of an empty list.
const (
	NoPorts       = "Nothing of yours listens on a port."
	NothingReaped = "Nothing has been reaped yet."
)

// JobRow is a job, or one of its ports, in words. CPU and Memory are empty until the job has been measured.
type JobRow struct {
	Subject
	// Key names the row from one report to the next.
	Key                                     string
	PID, Name, Command, Place, Owner, Ports string
	Clients, CPU, Memory, Next              string
}

// JobRowOf is the row of one of a report's jobs.
func JobRowOf(r *report.Report, j *job.Job) JobRow {
	row := JobRow{
		Subject: Subject{Report: r, Job: j}, Key: fmt.Sprint(j.Root().ID), PID: strconv.Itoa(j.Root().PID), Name: JobName(j),
		Command: words.Clean(j.Command), Place: PlaceName(j.Place), Owner: JobOwner(j), Ports: Ports(j.PortNumbers()), Next: JobNext(j),
	}
	if j.Memory > 0 {
		row.CPU, row.Memory = Percent(j.CPUPercent), words.Bytes(j.Memory)
	}
	return row
}

// PortRows has a row for each port of a report, which may be nil.
func PortRows(r *report.Report) (rows []JobRow) {
	if r == nil {
		return nil
	}
	for i := range r.Ports {
		port := &r.Ports[i]
		row := JobRowOf(r, port.Job)
		row.Port, row.Ports, row.Clients = port, Ports([]int{port.Number}), Clients(port.Clients)
		row.Key, row.Name = row.Key+row.Ports, cmp.Or(Name(port.Container), row.Name)
		rows = append(rows, row)
	}
	return rows
}

// JobRowsOf has a row for each job that an agent has started, those with ports first. The report may be nil.
func JobRowsOf(r *report.Report, a *monitor.Agent) (rows []JobRow) {
	if r == nil || a.Seen == nil {
		return nil
	}
	for _, j := range r.Jobs {
		if owner := j.Owner.Process; owner != nil && owner.ID == a.Seen.Head().ID && owner != j.Root() {
			rows = append(rows, JobRowOf(r, j))
		}
	}
	slices.SortStableFunc(rows, func(a, b JobRow) int { return min(len(b.Job.Ports), 1) - min(len(a.Job.Ports), 1) })
	return rows
}

// Details describe the job beyond its name, a sentence each.
func (r *JobRow) Details() []string {
	details := []string{"Started by " + r.Owner + "."}
	switch r.Job.Owner.Kind {
	case job.ByService:
		details[0] = "Run as a service."
	case job.ByEndedAgent:
		details[0] = "Left running by " + Name(agents.Title(r.Job.Owner.Agent)) + ", which has ended."
	}
	if r.Clients != "" {
		details = append(details, "Open in "+r.Clients+".")
	}
	return details
}

// PlaceName is a place, fit for a row. A long one loses its middle, since its end is the branch.
func PlaceName(place job.Place) string { return shortPlace(place.Label) }

func shortPlace(whole string) string {
	const longest = 48
	label := []rune(words.Clean(whole))
	if len(label) <= longest {
		return string(label)
	}
	return string(label[:longest/3]) + "…" + string(label[len(label)-2*longest/3+1:])
}

// ReapedRow is a record in words.
type ReapedRow struct {
	Subject
	Key, Title                                         string
	Name, Command, Project, Folder, Agent, Ports       string
	When, Ago, Size, Memory, Reason, By, WhyNotRestart string
}

// ReapedRows has a row for each record, in their order.
func ReapedRows(records []report.Record, home string, now time.Time) []ReapedRow {
	rows := make([]ReapedRow, len(records))
	for i := range records {
		r := &records[i]
		rows[i] = ReapedRow{
			Subject: Subject{Record: r}, Key: fmt.Sprint("record ", r.ID), Title: RecordTitle(r, home), Name: Name(r.Name),
			Command: words.Clean(r.Command), Project: RecordPlace(r, home), Folder: WithTilde(words.Clean(r.Folder), home),
			Agent: Name(agents.Title(r.Agent)), Ports: Ports(r.Ports), When: DayAndTime(r.Time, now),
			Ago: words.Span(now.Sub(r.Time)) + " ago", Size: Join(words.Count(len(r.Processes), "process"), words.Bytes(r.Memory)),
			Memory: words.Bytes(r.Memory), Reason: words.Clean(r.Reason), By: words.Clean(r.DecidedBy),
		}
		_, rows[i].WhyNotRestart = rows[i].Offer(ActionOf(Restart))
	}
	return rows
}
