package cli

import (
	"bufio"
	"cmp"
	"fmt"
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
}

func newPage(cmd *cobra.Command) *page { return &page{term.For(cmd.OutOrStdout()), cmd} }

// runner is what cobra runs.
type runner = func(*cobra.Command, []string) error

// withPage runs a command, and prints its page even if it fails.
func withPage(run func(*page, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		out := newPage(cmd)
		err := run(out, args)
		return cmp.Or(err, out.flush())
	}
}

func (p *page) flush() error { return p.Flush(p.cmd.OutOrStdout()) }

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
	if file, isFile := p.cmd.InOrStdin().(*os.File); !isFile || !tty.IsTerminal(int(file.Fd())) {
		return false, usageError{fmt.Errorf("there is no terminal to ask %q on: pass --yes", question)}
	}
	p.cmd.PrintErr(words.Clean(question) + " [y/N] ")
	answer, _ := bufio.NewReader(p.cmd.InOrStdin()).ReadString('\n') // end of input is no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), nil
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
