package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	tty "golang.org/x/term"

	"agentreaper/app/term"
	"agentreaper/engine/words"
)

// page is a command's output.
type page struct {
	*term.Page
	cmd *cobra.Command
	to  io.Writer
	// result is what a command that acts has done, for --json.
	result resultJSON
}

func newPage(cmd *cobra.Command) *page { return pageOn(cmd, cmd.OutOrStdout()) }

func pageOn(cmd *cobra.Command, to io.Writer) *page {
	return &page{Page: term.For(to), cmd: cmd, to: to}
}

// runner is what cobra runs.
type runner = func(*cobra.Command, []string) error

// withPage runs a command, and prints its page even if it fails.
func withPage(run func(*page, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.Annotations[givesResult] != "" && wantsJSON(cmd) {
			return withResult(cmd, func(out *page) error { return run(out, args) })
		}
		out := newPage(cmd)
		err := run(out, args)
		return cmp.Or(err, out.flush())
	}
}

func (p *page) flush() error { return p.Flush(p.to) }

// say adds a sentence that tells what was done, unless that failed.
func (p *page) say(failure error, sentence string) error {
	if failure == nil {
		p.Prose(term.Plain, sentence)
	}
	return failure
}

// confirm asks a question that defaults to no. With no terminal to ask on, it fails and names the --yes flag.
func (p *page) confirm(question string) (bool, error) {
	if err := p.flush(); err != nil {
		return false, err
	}
	if !p.canAsk() {
		return false, usageError{fmt.Errorf("there is no terminal to ask %q on: pass --yes", question)}
	}
	// What is asked about must be seen, also when it is being gathered for JSON.
	if gathered, ok := p.to.(*strings.Builder); ok && wantsJSON(p.cmd) {
		p.cmd.PrintErr(gathered.String())
	}
	p.cmd.PrintErr(words.Clean(question) + " [y/N] ")
	answer, _ := bufio.NewReader(p.cmd.InOrStdin()).ReadString('\n') // end of input is no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), nil
}

func (p *page) canAsk() bool {
	file, isFile := p.cmd.InOrStdin().(*os.File)
	return isFile && tty.IsTerminal(int(file.Fd()))
}

// mustConfirm returns nil if the user agrees, or has passed --yes. Otherwise it says refusal, and the command fails.
func (p *page) mustConfirm(yes bool, question, refusal string) error {
	if yes {
		return p.flush()
	}
	if agreed, err := p.confirm(question); agreed || err != nil {
		return err
	}
	p.remark(refusal)
	return exitStatus(1)
}

// remark prints to stderr, at once, what is no part of a command's output.
func (p *page) remark(text string) {
	out := term.For(p.cmd.ErrOrStderr())
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		out.Prose(term.Plain, line)
	}
	_ = out.Flush(p.cmd.ErrOrStderr()) // there is nowhere else to report it
}

// warn reports problems that did not keep the command from its work. Any may be nil.
func (p *page) warn(problems ...error) {
	for _, problem := range problems {
		if problem != nil {
			p.remark("reap: " + problem.Error())
		}
	}
}
