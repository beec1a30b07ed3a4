package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/job"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

func whitelistCommand() *cobra.Command {
	cmd := listsWhitelist(&cobra.Command{Use: "whitelist", Short: "Spare programs or projects", GroupID: groupAct, Args: cobra.NoArgs})
	cmd.AddCommand(
		whitelistAddCommand(),
		listsWhitelist(&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the whitelist", Args: cobra.NoArgs}),
		whitelistRemoveCommand(),
	)
	return cmd
}

func whitelistAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [PID|:PORT|PATTERN]",
		Short: "Spare a running program in its project, a pattern or a project",
		Example: "  reap whitelist add :5173\n  reap whitelist add --once 412\n  reap whitelist add 'python -m http.server' --for 2d\n" +
			"  reap whitelist add --project ~/code/shop",
		Args: operands(cobra.MaximumNArgs(1)),

		ValidArgsFunction: completeJobs(false),
	}
	project, duration := projectFlag(cmd), cmd.Flags().String("for", "", "only for this `DURATION`")
	once := cmd.Flags().Bool("once", false, "spare only this running job, until it exits")
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		args, err := addressToAdd(e, args)
		if err != nil {
			return err
		}
		if *once && (len(args) == 0 || !isTarget(args[0]) || *project != "" || cmd.Flags().Changed("for")) {
			return usageError{errors.New("--once takes one PID or :PORT, and neither --project nor --for")}
		}
		entry, named, err := entryFrom(e, args, *project)
		if err == nil && named == nil {
			err = checkTyped(e.Paths.Home, entry)
		}
		if err == nil && cmd.Flags().Changed("for") {
			entry.Until, err = timeAfter(*duration)
		}
		switch {
		case err != nil:
			return err
		case named == nil:
		case named.Kind == job.Foreign:
			return errors.New(view.JobTitle(named) + " is never reaped. " + named.Untouchable)
		case *once:
			return out.do(e, report.Keep, named.Targets())
		case entry.Pattern == "" && !entry.Until.IsZero():
			return errors.New("nothing names " + view.JobTitle(named) + " narrowly enough for the whitelist, so --for cannot hold. " +
				"Spare it until it exits with --once, or give a pattern of your own")
		case entry.Pattern == "":
			return out.do(e, report.Whitelist, named.Targets())
		}
		if already := outlasting(e, entry); already != "" {
			return out.say(nil, already)
		}
		if err := e.Whitelist(entry); err != nil {
			return err
		}
		if *project != "" {
			out.warnOfMissing(entry.Project)
		}
		if info, err := os.Stat(entry.Pattern); err == nil && info.IsDir() && strings.Contains(entry.Pattern, "/") {
			out.warn(errors.New("that is matched against command lines. To spare all that works in the folder, name it with --project"))
		}
		out.Prose(term.Plain, "Whitelisted "+describeEntry(entry)+".")
		if named == nil && entry.Pattern != "" {
			if note := noteOnPattern(e, entry); note != "" {
				out.Prose(term.Yellow, note)
			}
		}
		return nil
	})
	return cmd
}

// checkTyped refuses a pattern that would store a secret, or that would switch off all reaping by a slip.
func checkTyped(home string, entry settings.Entry) error {
	if masked := mask.Pattern(entry.Pattern); masked != entry.Pattern {
		return usageError{fmt.Errorf("`%s` seems to hold a secret, which would be stored: end the pattern before it", masked)}
	}
	if strings.Contains(entry.Pattern, "***") {
		return usageError{errors.New("*** stands for a hidden secret: end the pattern before it")}
	}
	if entry.Pattern == "." && entry.Project == "" {
		return usageError{errors.New("that pattern matches any command line. For this folder, write --project . and to spare everything, `reap pause`")}
	}
	if err := config.CheckEntry(home, entry); err != nil {
		return usageError{err}
	}
	return nil
}

// entryFrom is the entry that arguments name, and the job if they name a running one.
func entryFrom(e *engine.Engine, args []string, project string) (entry settings.Entry, named *job.Job, err error) {
	switch {
	case len(args) == 0 && project == "":
		return entry, nil, usageError{errors.New("name a PID, a :PORT or a pattern, or give --project")}
	case len(args) == 0:
	case strings.TrimSpace(args[0]) == "":
		return entry, nil, usageError{errors.New("the pattern is empty")}
	case !isTarget(args[0]):
		entry.Pattern = args[0]
	default:
		if _, named, err = findJob(e, args[0]); err != nil {
			return entry, nil, err
		}
		entry = report.EntryFor(named.Finding, named.Place.Checkout)
	}
	if project != "" {
		entry.Worktrees = false
		entry.Project, err = config.ResolveProject(project)
	}
	return entry, named, err
}

// isTarget tells a PID or a :PORT from a pattern.
func isTarget(text string) bool {
	return strings.Trim(strings.TrimPrefix(text, ":"), "0123456789") == ""
}

func describeEntry(entry settings.Entry) string {
	text := "everything"
	if entry.Pattern != "" {
		text = "`" + view.Pattern(entry.Pattern) + "`"
	}
	if entry.Project != "" {
		text += " in " + projectOf(entry)
	}
	if !entry.Until.IsZero() {
		text += " until " + entry.Until.Local().Format(untilLayout)
	}
	return text
}

func projectOf(entry settings.Entry) string {
	if entry.Worktrees {
		return withTilde(entry.Project) + " and its worktrees"
	}
	return withTilde(entry.Project)
}

const untilLayout = "2 Jan 2006 15:04"

func whitelistRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove [PID|:PORT|PATTERN]",
		Aliases: []string{"rm"},
		Short:   "Remove the entries for this pattern, project or process",
		Args:    operands(cobra.MaximumNArgs(1)),

		ValidArgsFunction: completing(whitelistPatterns),
	}
	project := projectFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		entries, err := config.Entries(e.Paths)
		if err != nil {
			return err
		}
		typed, named, err := entryFrom(e, addressToRemove(entries, args), *project)
		if err != nil {
			return err
		}
		matched := named != nil && named.Kept
		if matched {
			err = out.do(e, report.Release, named.Targets())
		}
		var removed []settings.Entry
		for _, entry := range entries {
			// Entries with one pattern and project go together.
			gone := slices.ContainsFunc(removed, func(other settings.Entry) bool {
				return other.File == entry.File && other.Pattern == entry.Pattern && other.Project == entry.Project
			})
			if !gone && (named != nil && spares(e, entry, named) || named == nil && isTypedAs(entry, typed)) {
				removed = append(removed, entry)
				matched, err = true, errors.Join(err, out.say(config.Unwhitelist(e.Paths, entry), "Removed "+describeEntry(entry)+"."))
			}
		}
		if !matched {
			return errors.New("no entry of the whitelist matches that; `reap whitelist list` shows them")
		}
		return err
	})
	return cmd
}

// spares leaves out an entry for a whole project, which is not removed for the sake of one job in it.
func spares(e *engine.Engine, entry settings.Entry, j *job.Job) bool {
	pattern, err := regexp.Compile(entry.Pattern)
	exemption := verdict.Exemption{Pattern: pattern, Project: entry.Project, Worktrees: entry.Worktrees}
	return entry.Pattern != "" && err == nil && exemption.Covers(j.Members, e.InRepository)
}

func isTypedAs(entry, typed settings.Entry) bool {
	samePattern := entry.Pattern == typed.Pattern || typed.Pattern != "" && view.Pattern(entry.Pattern) == typed.Pattern
	return samePattern && (typed.Project == "" || entry.Project == typed.Project)
}

// keptJobs returns the findings of the jobs that are kept. What is kept with its agent is not listed apart.
func keptJobs(e *engine.Engine, found *report.Report) (findings []*verdict.Finding) {
	var kept []*proc.Process
	for _, id := range slices.SortedFunc(slices.Values(found.Kept), proc.ID.Compare) {
		if p := found.Find(id); p != nil {
			kept = append(kept, p)
		}
	}
	inventory := e.Inventory(found)
	for _, j := range inventory.OfEach(kept) {
		if inventory.Covers(j) && !slices.ContainsFunc(findings, func(f *verdict.Finding) bool { return slices.Contains(f.Members, j.Root()) }) {
			findings = append(findings, j.Finding)
		}
	}
	return findings
}

type whitelistJSON struct {
	Format  int           `json:"format"`
	Entries []entryJSON   `json:"entries"`
	Kept    []findingJSON `json:"kept"`
}

type entryJSON struct {
	Pattern   string    `json:"pattern"`
	Project   string    `json:"project"`
	Worktrees bool      `json:"worktrees"`
	Until     time.Time `json:"until,omitzero"`
	File      string    `json:"file"`
}

func listsWhitelist(cmd *cobra.Command) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withPreview(nil, func(out *page, e *engine.Engine, found *report.Report) error {
		out.warn(settingsWarnings(e)...)
		list := whitelistJSON{Format: jsonFormat, Entries: []entryJSON{}, Kept: []findingJSON{}}
		var rows [][]string
		for _, entry := range found.Whitelist {
			until := ""
			if !entry.Until.IsZero() {
				until = entry.Until.Local().Format(untilLayout)
			}
			list.Entries = append(list.Entries, entryJSON{mask.Pattern(entry.Pattern), entry.Project, entry.Worktrees, entry.Until, entry.File})
			source := fmt.Sprintf("%s:%d", filepath.Base(entry.File), entry.Line)
			rows = append(rows, []string{cmp.Or(view.Pattern(entry.Pattern), "(everything)"), projectOf(entry), until, source})
		}
		for _, f := range keptJobs(e, found) {
			list.Kept = append(list.Kept, findingOf(found, f))
			rows = append(rows, []string{view.Name(f.Name) + " (PID " + strconv.Itoa(f.Root().PID) + ")", withTilde(f.Project), "it exits", ""})
		}
		if *asJSON {
			return printJSON(out, list)
		}
		if rows == nil {
			return out.say(nil, "The whitelist is empty. `reap whitelist add` adds to it.")
		}
		out.Table([]term.Column{{Title: "PATTERN", Style: term.Bold}, {Title: "PROJECT"}, {Title: "UNTIL"}, {Title: "FROM", Style: term.Dim, Drop: 1}}, rows)
		return nil
	})
	return cmd
}
