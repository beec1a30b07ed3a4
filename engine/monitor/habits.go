package monitor

import (
	"slices"
	"strings"
	"unicode"
)

// habits are what is known of how a type of agent shows its state. A type with none is judged by all the general signs.
type habits struct {
	records bool // it keeps a record of its state
	// animates says that it redraws its terminal throughout a turn, and not at its prompt. Its CPU and its commands
	// then add only doubt: opencode burns CPU while idle, and each of them leaves commands running between turns.
	animates bool
	titles   bool // its terminal's title tells when it needs the user
	// oneTurn are the arguments with which it runs one turn and exits.
	oneTurn []string
	// alone is the argument with which it does its own work, and leaves none to a daemon.
	alone string
}

func habitsOf(agentType string) habits {
	switch agentType {
	case "claude":
		return habits{records: true, animates: true, oneTurn: []string{"-p", "--print"}}
	case "codex":
		return habits{animates: true, titles: true, oneTurn: []string{"exec", "e", "review"}, alone: "--no-daemon"}
	case "gemini":
		return habits{animates: true, titles: true, oneTurn: []string{"-p", "--prompt"}}
	case "opencode":
		return habits{animates: true, oneTurn: []string{"run"}}
	case "qwen", "copilot":
		return habits{oneTurn: []string{"-p", "--prompt"}}
	case "cursor":
		return habits{oneTurn: []string{"-p", "--print"}}
	case "aider":
		return habits{oneTurn: []string{"-m", "--message", "--message-file"}}
	case "amp":
		return habits{oneTurn: []string{"-x", "--execute"}}
	default:
		return habits{}
	}
}

func (h habits) runsOneTurn(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if strings.HasPrefix(arg, "--") {
			arg, _, _ = strings.Cut(arg, "=")
		}
		return slices.Contains(h.oneTurn, arg)
	})
}

// usesDaemon reports whether a daemon of its type may be working for it. One that keeps a record is its own worker.
func (h habits) usesDaemon(args []string) bool {
	return !h.records && (h.alone == "" || !slices.Contains(args, h.alone))
}

// stateInTitle is what a terminal's title says, or empty. Only its start is looked at, since a topic may follow:
// Codex has "[ ! ] Action Required | topic" and "⠼ topic", and Gemini CLI "✋  Action Required" and "✦  Working…".
func stateInTitle(title string) State {
	start := strings.IndexFunc(title, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if start <= 0 {
		return ""
	}
	switch sign, text := title[:start], title[start:]; {
	case strings.ContainsFunc(sign, func(r rune) bool { return r == '✦' || unicode.Is(unicode.Braille, r) }):
		return Working
	case strings.HasPrefix(text, "Action Required"):
		return NeedsYou
	default:
		return ""
	}
}
