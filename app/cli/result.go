package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/engine/mask"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// resultJSON is the public format of every command that acts and has no format of its own.
type resultJSON struct {
	Format int `json:"format"`
	// Message is what the command prints without --json.
	Message string          `json:"message"`
	Reaped  []report.Record `json:"reaped"`
	Left    []leftJSON      `json:"left"`
	Error   string          `json:"error,omitempty"`
}

// leftJSON is something that a stop has left running.
type leftJSON struct {
	PID    int    `json:"pid"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// errorJSON is what --json prints for a command that has failed before it had anything else to say.
type errorJSON struct {
	Format int    `json:"format"`
	Error  string `json:"error"`
}

// The annotations of a command that prints a resultJSON, and of one that has printed its JSON.
const givesResult, printedJSON = "gives-result", "printed-json"

// actingCommands get a --json flag that prints a resultJSON, as do the commands below them.
var actingCommands = []string{
	"kill", "do", "whitelist add", "whitelist remove", "pause", "resume", "stop-all", "config forget", "install", "uninstall",
	"agents add", "agents update", "agents done", "agents rm", "agents clear", "agents kill", "agents todo", "agents todo-done",
}

func giveResults(cmd *cobra.Command, acts bool) {
	_, path, _ := strings.Cut(cmd.CommandPath(), " ")
	acts = acts || slices.Contains(actingCommands, path)
	if acts && !cmd.HasSubCommands() && cmd.Flags().Lookup("json") == nil {
		jsonFlag(cmd)
		annotate(cmd, givesResult)
	}
	for _, child := range cmd.Commands() {
		giveResults(child, acts)
	}
}

func annotate(cmd *cobra.Command, key string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[key] = "true"
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // a command without the flag prints none
	return wanted
}

// withResult runs a command whose page becomes the message of a resultJSON.
func withResult(cmd *cobra.Command, run func(*page) error) error {
	var message strings.Builder
	out := pageOn(cmd, &message)
	err := run(out)
	_ = out.flush() // a builder does not fail
	result := out.result
	result.Format, result.Message = jsonFormat, strings.TrimSpace(message.String())
	result.Reaped, result.Left = append([]report.Record{}, result.Reaped...), append([]leftJSON{}, result.Left...)
	if err != nil {
		result.Error = errorText(err)
	}
	document := newPage(cmd)
	if failure := printJSON(document, result); failure != nil {
		return failure
	}
	failure := document.flush()
	if err == nil {
		return failure
	}
	return err
}

// errorText is masked, since it may quote what was typed.
func errorText(err error) string {
	if _, toldAlready := errors.AsType[exitStatus](err); toldAlready {
		return "not all that was asked for was done"
	}
	return mask.Text(err.Error())
}

// printError gives a failure as JSON, if that was asked for and the command has printed none. Wrong usage can keep the
// flag from being parsed, so the arguments are searched too.
func printError(cmd *cobra.Command, args []string, err error) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	asked := wantsJSON(cmd) || slices.Contains(args, "--json") && (cmd.Flags().Lookup("json") != nil || cmd.HasSubCommands())
	if out := newPage(cmd); asked && cmd.Annotations[printedJSON] == "" && printJSON(out, errorJSON{jsonFormat, errorText(err)}) == nil {
		_ = out.flush() // the failure is also told on stderr
	}
}

// noteStop adds what a stop did to the command's result.
func (p *page) noteStop(done *report.Report) {
	p.result.Reaped = append(p.result.Reaped, done.Stopped...)
	for _, f := range slices.Concat(done.Left, done.Spared) {
		p.noteLeft(&f, f.Reason)
	}
}

func (p *page) noteLeft(f *verdict.Finding, reason string) {
	p.result.Left = append(p.result.Left, leftJSON{f.Root().PID, f.Name, reason})
}
