package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/engine/config"
	"agentreaper/engine/guard"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

const guardHelp = `Run CMD, and stop all that it started when CMD exits, guard's parent exits, something watched
goes, or TERM, INT or HUP arrives. Descendants get TERM, parents first, and KILL after the grace.
A database gets at least 30s. Shared daemons and interactive apps are spared. Ctrl-C goes to CMD,
and a filter that reads CMD's output is left to finish it.

The exit status is CMD's, or 128 plus the signal that ended it; 124 if a limit was passed; 126 if
CMD cannot be run, and 127 if it is not found.`

const guardExamples = `  reap guard --watch-path "$PWD" -- npm run dev
  reap guard -- npx @playwright/mcp
  reap guard --timeout 30m --max-memory 8G --tmpdir -- claude -p "fix the tests"`

func guardCommand() *cobra.Command {
	cmd := newGuardCommand("guard")
	cmd.GroupID = groupAgents
	return cmd
}

func janitorCommand() *cobra.Command { return newGuardCommand("janitor") }

func newGuardCommand(name string) *cobra.Command {
	var (
		options     = guard.Options{Grace: 1500 * time.Millisecond}
		showVersion bool
	)
	cmd := &cobra.Command{
		Use:     name + " [flags] -- CMD [ARGS...]",
		Short:   "Run a command, and stop all that it started when its owner goes",
		Long:    guardHelp,
		Example: guardExamples,
		RunE: func(cmd *cobra.Command, args []string) error {
			if showVersion || cmd.ArgsLenAtDash() < 0 && slices.Equal(args, []string{"version"}) {
				out := newPage(cmd)
				out.Line(term.Plain, cmd.Root().Name()+" "+version.String())
				return out.flush()
			}
			options.Command = args
			options.Say = func(line string) { cmd.PrintErrln(cmd.CommandPath() + ": " + words.Clean(line)) }
			if err := checkGuardOptions(cmd, options); err != nil {
				return usageError{err}
			}
			status, err := guard.Run(options)
			if err != nil {
				return err
			}
			return exitStatus(status)
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows CMD is CMD's
	flags.SortFlags = false
	flags.StringArrayVar(&options.WatchPaths, "watch-path", nil, "stop when `PATH` is deleted or moved (repeatable)")
	flags.Func("watch-pid", "stop when process `PID` exits (repeatable)", func(given string) error {
		for text := range strings.SplitSeq(given, ",") {
			pid, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
			if err != nil {
				return errors.New("it must be the number of a process")
			}
			options.WatchPIDs = append(options.WatchPIDs, int(pid))
		}
		return nil
	})
	flags.Func("grace-ms", "wait `MS` milliseconds between TERM and KILL (default 1500)", parseInto(&options.Grace, parseMilliseconds))
	flags.Func("timeout", "stop after `TIME`, such as 90s or 2h", parseInto(&options.Timeout, parseTimeLimit))
	flags.StringVar(&options.Heartbeat, "heartbeat", "", "stop when `FILE` has not been touched for --heartbeat-timeout")
	flags.Func("heartbeat-timeout", "the longest `TIME` between heartbeats", parseInto(&options.HeartbeatTimeout, parseTimeLimit))
	flags.Func("max-memory", "stop when the whole tree uses more than `SIZE`, such as 512M or 4G", parseInto(&options.MaxMemory, config.ParseSize))
	flags.BoolVar(&options.PrivateTmpdir, "tmpdir", false, "give CMD a private TMPDIR, and remove it afterwards")
	flags.BoolVar(&options.Init, "init", false, "forward every signal and outlive the parent, as PID 1 always does")
	flags.BoolVarP(&showVersion, "version", "V", false, "print the version")
	flags.Uint32("poll-ms", 0, "accepted for janitor's sake, and unused")
	flags.Lookup("poll-ms").Hidden = true
	return cmd
}

func checkGuardOptions(cmd *cobra.Command, options guard.Options) error {
	switch {
	case len(options.Command) == 0:
		return errors.New("no command to run: put one after --")
	case slices.Contains(options.WatchPaths, ""):
		return errors.New("--watch-path is empty")
	case slices.ContainsFunc(options.WatchPIDs, func(pid int) bool { return pid < 1 }):
		return errors.New("--watch-pid must be 1 or more")
	case cmd.Flags().Changed("heartbeat") && options.Heartbeat == "":
		return errors.New("--heartbeat is empty")
	case (options.Heartbeat == "") != (options.HeartbeatTimeout == 0):
		return errors.New("--heartbeat and --heartbeat-timeout need each other")
	default:
		return nil
	}
}

func parseInto[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(given string) (err error) {
		*value, err = parse(given)
		return err
	}
}

func parseMilliseconds(given string) (time.Duration, error) {
	count, err := strconv.ParseUint(strings.TrimSpace(given), 10, 32)
	if err != nil {
		return 0, errors.New("it must be a whole number of milliseconds, such as 1500")
	}
	return time.Duration(count) * time.Millisecond, nil
}

// parseTimeLimit takes a bare number for seconds, as timeout(1) does.
func parseTimeLimit(given string) (time.Duration, error) {
	if given != "" && strings.Trim(given, "0123456789.") == "" {
		given += "s"
	}
	limit, err := config.ParseDuration(given)
	if err == nil && limit == 0 {
		return 0, errors.New("it must be more than zero")
	}
	return limit, err
}
