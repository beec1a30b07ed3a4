package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/store"
	"agentreaper/engine/typed"
	"agentreaper/engine/words"
)

type restartJSON struct {
	Format int           `json:"format"`
	Record report.Record `json:"record"`
}

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart [PID | :PORT | NAME]",
		Short: "Run a job that was reaped again, in this terminal",
		Long: "Show the command and folder of a job that was reaped, and run it again in this terminal, through your shell. " +
			"With no target it takes the last one. It gets this terminal's variables, as those that it had are not kept.",
		Example: "  reap restart\n  reap restart :5173\n  reap restart vite --dry-run",
		GroupID: groupAct,
		Args:    operands(cobra.MaximumNArgs(1)),
	}
	var options restartOptions
	cmd.Flags().Int64Var(&options.id, "id", 0, "take the record with this `ID`, as in reap logs --json")
	cmd.Flags().BoolVarP(&options.yes, "yes", "y", false, "do not ask about a command that had to be guessed")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "only show what would run")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.id != 0 && len(args) > 0 {
			return usageError{errors.New("give --id or a target, and not both")}
		}
		options.target, options.asJSON = strings.Join(args, ""), *asJSON
		return restart(cmd, options)
	}
	return cmd
}

type restartOptions struct {
	id                  int64
	target              string
	yes, dryRun, asJSON bool
}

// restart returns only if the job is not started.
func restart(cmd *cobra.Command, options restartOptions) error {
	var r report.Record
	err := withHistory(func(out *page, history *store.Store) (err error) {
		if r, err = findReaped(history, options.id, options.target); err != nil {
			return err
		}
		if !options.asJSON {
			out.toRestart(&r)
		}
		if err := checkRestart(&r); err != nil {
			return err
		}
		if !options.asJSON {
			out.Prose(term.Dim, variablesNote(&r))
		}
		if r.Fidelity == typed.Guessed && !options.dryRun {
			if err := out.confirmGuess(&r, options); err != nil {
				return err
			}
		}
		if options.asJSON {
			return printJSON(out, restartJSON{jsonFormat, r})
		}
		return nil
	})(cmd, nil)
	if err != nil || options.dryRun {
		return err
	}
	return runAgain(&r)
}

func (p *page) confirmGuess(r *report.Record, options restartOptions) error {
	question := "Run it?"
	if options.asJSON {
		question = "Run " + r.Command + "?"
	} else {
		p.Prose(term.Yellow, "This command is a guess: the process changed its own name, or its quoting or first folder is not known.")
	}
	return p.mustConfirm(options.yes, question, "Nothing was started.")
}

// findReaped returns the latest record that has the id, or that the target names.
func findReaped(history *store.Store, id int64, name string) (report.Record, error) {
	names, missing, err := recordsNamed(id, name)
	if err != nil {
		return report.Record{}, err
	}
	scope, err := newLogFilter("", os.Getenv(engine.ProjectVariable), time.Now())
	if err != nil {
		return report.Record{}, err
	}
	records, err := latest(history, 1, func(r *report.Record) bool { return names(r) && scope.passes(r) })
	if err != nil {
		return report.Record{}, err
	}
	if len(records) == 0 {
		return report.Record{}, errors.New(missing)
	}
	return records[0], nil
}

// recordsNamed returns the test for a target's records, and what to say if there are none.
func recordsNamed(id int64, name string) (names func(*report.Record) bool, missing string, err error) {
	const seeLogs = ": `reap logs` lists what was reaped"
	_, notNumber := strconv.Atoi(name)
	switch {
	case id != 0:
		return func(r *report.Record) bool { return r.ID == id }, fmt.Sprint("no record has the id ", id, seeLogs), nil
	case name == "":
		return func(*report.Record) bool { return true }, "nothing has been reaped yet, so there is nothing to start again", nil
	case notNumber != nil && !strings.HasPrefix(name, ":"):
		return func(r *report.Record) bool {
			return strings.EqualFold(r.Command, name) || strings.HasPrefix(strings.ToLower(r.Name)+" ", strings.ToLower(name)+" ")
		}, "no job of that name has been reaped" + seeLogs, nil
	}
	t, err := parseTarget(name)
	if t.port != 0 {
		return func(r *report.Record) bool { return slices.Contains(r.Ports, t.port) }, "no job that listened on " + name + " has been reaped" + seeLogs, nil
	}
	return func(r *report.Record) bool {
		return slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.PID == t.pid })
	}, "no process with PID " + name + " has been reaped" + seeLogs, err
}

// toRestart shows a command line by line, and never wrapped, so that it is read just as it runs.
func (p *page) toRestart(r *report.Record) {
	p.Add(p.Paint(term.Bold, recordTitle(*r)) + p.Paint(term.Dim, "  reaped "+words.Span(time.Since(r.Time))+" ago"))
	if r.Folder != "" {
		p.Line(term.Dim, "  in "+withTilde(r.Folder))
	}
	prompt := "  $ "
	for line := range strings.Lines(r.Command) {
		p.Line(term.Plain, prompt+strings.TrimSuffix(line, "\n"))
		prompt = "    "
	}
}

// variablesNote is needed because a shell takes `PORT=3001` off a command before it runs it, and variables are never stored.
func variablesNote(r *report.Record) string {
	note := "It gets this terminal's variables. Any that it had and that are not shown above, such as PORT, are not restored"
	if len(r.Ports) > 0 {
		return note + ", so it may not listen on " + view.Ports(r.Ports) + " again."
	}
	return note + "."
}

func checkRestart(r *report.Record) error {
	if why := view.WhyNotAgain(r); why != "" {
		return errors.New(view.Name(r.Name) + " " + why)
	}
	_, err := scan.WithTimeout(r.Folder, os.Stat)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder %s has gone: bring it back, or run the command in another", withTilde(r.Folder))
	}
	return err
}

// runAgain replaces this program with the job, which then has the terminal and its signals to itself.
func runAgain(r *report.Record) error {
	shell, err := posixShell()
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chdir(r.Folder), os.Setenv("PWD", r.Folder)); err != nil {
		return err
	}
	return fmt.Errorf("start %s: %w", shell, syscall.Exec(shell, []string{shell, "-c", r.Command}, os.Environ()))
}

// posixShell is the user's shell, unless that is one such as fish, which would read the command differently.
func posixShell() (path string, err error) {
	for _, shell := range []string{os.Getenv("SHELL"), "bash", "/bin/sh"} {
		if path, err = exec.LookPath(shell); err == nil && typed.IsPOSIXShell(shell) {
			break
		}
	}
	return path, err
}
