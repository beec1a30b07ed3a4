package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// killRequest is one `reap kill`, and the jobs that it has chosen.
type killRequest struct {
	yes, force, mine bool
	folder           string

	found     *report.Report
	inventory *job.Inventory
	chosen    []*job.Job
	left      []leftJob
	// refusals are about jobs that were asked for, and so make the command fail.
	refusals []error
}

type leftJob struct {
	*job.Job
	reason string
	// inError says that the command's error names it.
	inError bool
}

func killCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kill [PID|:PORT]...",
		Short: "Stop jobs, and leave the agents that started them running",
		Long: "Stop the job that holds each PID or port. The agent above it carries on. For a protected job it says who " +
			"would miss it, and asks.",
		Example: "  reap kill :5173\n  reap kill --project ~/code/shop-fix-login\n  reap kill --mine",
		GroupID: groupAct,

		ValidArgsFunction: completeJobs(true),
	}
	yes, project := yesFlag(cmd), projectFlag(cmd)
	cmd.Flags().Lookup("yes").Usage = "do not ask, and refuse what is protected"
	cmd.Flags().Lookup("project").Usage = "stop all that works under `DIR`, even if that has been deleted"
	force := cmd.Flags().BoolP("force", "f", false, "do not ask, even for what is protected")
	mine := cmd.Flags().Bool("mine", false, "for an agent: stop what this session has started, without asking")
	always := cmd.Flags().Bool("always", false, "also reap this program in its project unasked from now on")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case *always && (len(args) != 1 || *mine || *project != ""):
			return errors.New("--always takes one PID or :PORT, and neither --mine nor --project")
		case len(args) == 0 && !*mine && *project == "":
			return errors.New("name a PID or :PORT, such as 412 or :5173, or give --project or --mine")
		default:
			return nil
		}
	}
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		if *always {
			return out.act(e, args[0], *yes || *force, report.AlwaysReap, report.Reap)
		}
		k := &killRequest{yes: *yes, force: *force, mine: *mine}
		if *project != "" {
			var err error
			if k.folder, err = config.ResolveProject(*project); err != nil {
				return err
			}
		}
		targets, err := parseTargets(args)
		if err != nil {
			return err
		}
		// A variable that is unset makes "$WORKTREE/" the whole disk, and services work in the home folder.
		if k.force && !k.mine && len(targets) == 0 && proc.IsUnder(e.Paths.Home, k.folder) {
			return usageError{fmt.Errorf("nearly all that you run works under %s: name one project, or leave out --force to be asked", k.folder)}
		}
		if err := k.choose(e, targets); err != nil {
			return err
		}
		if len(k.chosen)+len(k.left) == 0 {
			out.warnOfMissing(k.folder)
		}
		return out.kill(e, k)
	})
	return cmd
}

// choose finds the jobs to stop. If a target names none, nothing is stopped.
func (k *killRequest) choose(e *engine.Engine, targets []target) (err error) {
	if k.found, err = e.Preview(); err != nil {
		return err
	}
	k.inventory = e.Inventory(k.found)
	var session job.Owner
	if k.mine {
		if session, err = k.inventory.Session(); err != nil {
			return fmt.Errorf("--mine is for agents, and %w. Name a PID or :PORT, or give --project", err)
		}
	}
	if len(targets) == 0 {
		k.chooseAll(session)
		return nil
	}
	for _, t := range targets {
		jobs := t.jobs(k.inventory)
		if k.mine && slices.ContainsFunc(jobs, session.Started) {
			jobs = slices.DeleteFunc(jobs, func(j *job.Job) bool { return !session.Started(j) })
		}
		j, err := t.only(jobs, k.inventory)
		if err != nil {
			return err
		}
		if why := k.whyNot(session, j); why != "" {
			k.refuse(j, "was not stopped. "+why)
		} else if !slices.Contains(k.chosen, j) {
			k.chosen = append(k.chosen, j)
		}
	}
	return nil
}

func (k *killRequest) whyNot(session job.Owner, j *job.Job) string {
	switch {
	case j.Untouchable != "":
		return "It is protected. " + j.Untouchable
	case !k.inventory.Covers(j):
		return "It works outside the folder that " + engine.ProjectVariable + " names."
	case k.folder != "" && !j.WorksUnder(k.folder):
		return "It works outside " + withTilde(k.folder) + "."
	case k.mine:
		return k.inventory.WhyNotFor(session, j)
	default:
		return ""
	}
}

// chooseAll takes what --project or --mine names without targets.
func (k *killRequest) chooseAll(session job.Owner) {
	var jobs []*job.Job
	if k.mine {
		jobs = k.inventory.StartedBy(session)
	} else {
		jobs = k.inventory.Under(k.folder)
	}
	for _, j := range jobs {
		switch why := cmp.Or(k.inventory.WhyLeft(j), k.whyElsewhere(j), k.whyNot(session, j)); {
		case k.mine && k.folder != "" && !j.WorksUnder(k.folder), j.Root().PID == k.found.Snapshot.Self:
		case why != "":
			k.left = append(k.left, leftJob{Job: j, reason: why})
		default:
			k.chosen = append(k.chosen, j)
		}
	}
}

// whyElsewhere says why a job that has a process under --project is not that folder's, or is empty. An agent's shell
// stays behind when it runs `(cd ../other && npm run dev)`, and a script may serve several worktrees.
func (k *killRequest) whyElsewhere(j *job.Job) string {
	if k.folder == "" || proc.IsUnder(j.Place.Folder, k.folder) {
		return ""
	}
	// A program that has only moved to / or to a folder for its data still belongs where it was started.
	if j.WorksUnder(k.folder) && (j.Place.Worktree == "" || j.Place.Worktree == k.inventory.Locate(j.Root().Cwd).Worktree) {
		return ""
	}
	return fmt.Sprintf("Only a part of it works there, and the rest in %s. `reap kill %d` stops all of it.", withTilde(j.Place.Folder), j.Root().PID)
}

func (k *killRequest) refuse(j *job.Job, why string) {
	k.left = append(k.left, leftJob{Job: j, reason: "It " + why, inError: true})
	k.refusals = append(k.refusals, errors.New(view.JobTitle(j)+" "+why))
}

// refuseProtected gives up the chosen jobs that only a person, or --force, may stop.
func (k *killRequest) refuseProtected() {
	protected := slices.DeleteFunc(slices.Clone(k.chosen), func(j *job.Job) bool { return !isProtected(j) })
	k.chosen = slices.DeleteFunc(k.chosen, isProtected)
	if len(protected) == 1 {
		k.refuse(protected[0], "is protected. "+strings.Join(view.WhoWouldMiss(protected[0]), " ")+" To stop it all the same, pass --force.")
		return
	}
	for _, j := range protected {
		k.left = append(k.left, leftJob{Job: j, reason: "It is protected. " + strings.Join(view.WhoWouldMiss(j), " ")})
	}
	if len(protected) > 0 {
		k.refusals = append(k.refusals, fmt.Errorf("%d jobs are protected, and were not stopped. To stop them all the same, pass --force", len(protected)))
	}
}

func isProtected(j *job.Job) bool { return j.Finding.Verdict == verdict.Protected }

// stopFor is the action that stops a job.
func stopFor(j *job.Job) report.Kind {
	if isProtected(j) {
		return report.StopJob
	}
	return report.Reap
}

// kill shows the chosen jobs, asks if it must, and stops them.
func (p *page) kill(e *engine.Engine, k *killRequest) error {
	p.warn(k.found.Problems.Settings)
	if !k.force && !k.mine && (k.yes || !p.canAsk()) {
		k.refuseProtected()
	}
	p.leftRunning(k)
	if len(k.chosen) == 0 {
		if k.refusals == nil {
			p.Line(term.Plain, "There is nothing to stop.")
		}
		return errors.Join(k.refusals...)
	}
	p.toBeKilled(k)
	if err := p.mustConfirm(k.yes || k.force || k.mine, k.question(), "Nothing was stopped."); err != nil {
		return err
	}
	failures := k.refusals
	targets := map[report.Kind][]proc.ID{}
	for _, j := range k.chosen {
		kind := stopFor(j)
		targets[kind] = append(targets[kind], j.Targets()...)
	}
	for _, kind := range []report.Kind{report.Reap, report.StopJob} {
		if targets[kind] == nil {
			continue
		}
		switch err := p.do(e, kind, targets[kind]); {
		case errors.Is(err, exitStatus(1)):
			failures = append(failures, errors.New("not all of it could be stopped"))
		// A job may well end by itself once another has been stopped.
		case !errors.Is(err, report.ErrEnded) || len(p.result.Reaped) == 0:
			failures = append(failures, err)
		}
	}
	return cmp.Or(errors.Join(failures...), k.checkGone(e))
}

func (k *killRequest) question() string {
	j := k.chosen[0]
	if len(k.chosen) == 1 {
		choice := view.ActionOf(stopFor(j)).ForJob(k.found, j)
		return fmt.Sprintf(choice.Question, choice.Subject())
	}
	processes := 0
	for _, j := range k.chosen {
		processes += len(j.Targets())
	}
	return "Stop these " + words.Count(len(k.chosen), "job") + " (" + words.Count(processes, "process") + ")?"
}

// checkGone fails if a job still runs, or its port is still taken, as when a service manager has started it again.
func (k *killRequest) checkGone(e *engine.Engine) error {
	after, err := e.Preview()
	if err != nil {
		return err
	}
	var failures []error
	for _, j := range k.chosen {
		if p := after.Snapshot.Find(j.Root().ID); p != nil && !p.Exiting {
			failures = append(failures, fmt.Errorf("%s is still running; `reap why %d` says why", view.JobTitle(j), p.PID))
			continue
		}
		for _, port := range j.Ports {
			for _, holder := range e.Inventory(after).OnPort(port.Number) {
				if !slices.ContainsFunc(k.inventory.OnPort(port.Number), func(old *job.Job) bool { return old != j && old.Root().ID == holder.Root().ID }) {
					failures = append(failures, fmt.Errorf(":%d is still in use, now by %s (PID %d)", port.Number, view.JobTitle(holder), holder.Root().PID))
				}
			}
		}
	}
	return errors.Join(failures...)
}

// toBeKilled prints one job in full, or a row for each of several. Either way it says who would miss what is protected.
func (p *page) toBeKilled(k *killRequest) {
	j := k.chosen[0]
	if len(k.chosen) == 1 && !k.mine {
		if isProtected(j) {
			p.title(j, j.Finding)
			p.Prose(term.Yellow, strings.Join(view.WhoWouldMiss(j), " "))
		} else {
			p.headline(k.found, j, j.Finding)
		}
		p.members(j)
		p.Blank()
		return
	}
	rows := make([][]string, len(k.chosen))
	for i, j := range k.chosen {
		rows[i] = []string{strconv.Itoa(j.Root().PID), view.JobName(j), j.Place.Label, view.Ports(j.PortNumbers()), view.JobOwner(j)}
	}
	_, lines := p.Layout([]term.Column{{Right: true, Style: term.Dim}, {Style: term.Bold, Elastic: true}, {}, {}, {Elastic: true}}, rows)
	p.Line(term.Red, "To be stopped")
	for i, j := range k.chosen {
		p.Add(lines[i])
		if isProtected(j) && !k.mine {
			p.Prose(term.Yellow, "    "+strings.Join(view.WhoWouldMiss(j), " "))
		}
	}
	p.Blank()
}

// leftRunning names what is left on purpose. A refusal is told as the command's error.
func (p *page) leftRunning(k *killRequest) {
	var rows [][]string
	for _, j := range k.left {
		p.noteLeft(j.Finding, j.reason)
		if !j.inError {
			rows = append(rows, []string{strconv.Itoa(j.Root().PID), view.JobName(j.Job), j.reason})
		}
	}
	if rows != nil {
		p.Line(term.Bold, "Left running")
		p.ProseTable([]term.Column{{Right: true, Style: term.Dim}, {Style: term.Bold}, {Style: term.Dim}}, rows)
		p.Blank()
	}
}
