package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agentreaper/test/stage"
)

var (
	repository = os.DirFS("../..")

	fencedBlock   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link          = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading       = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor   = regexp.MustCompile(`[^\pL\pN _-]`)
	quotedCommand = regexp.MustCompile("`reap((?: [a-z][a-z-]*)*)( [^`]*)?`")
	longFlag      = regexp.MustCompile(`--[a-z][a-z-]*`)
)

// manualPages returns the text of the README and of every page under docs, by its path in the repository.
func manualPages() map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		for _, name := range must(fs.Glob(repository, pattern)) {
			pages[name] = string(must(fs.ReadFile(repository, name)))
		}
	}
	return pages
}

func prose(page string) string { return fencedBlock.ReplaceAllString(page, "") }

// hasAnchor reports whether GitHub would give one of the page's headings this anchor.
func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(prose(page), -1), func(match []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, inReadme := manualPages(), map[string]bool{"README.md": true}
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			if strings.HasPrefix(match[1], "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			} else if anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s, which has no such heading", name, match[1])
			}
			inReadme[target] = inReadme[target] || name == "README.md"
		}
	}
	for name := range pages {
		if !inReadme[name] {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestTheGuideStaysShort(t *testing.T) {
	words := 0
	for name, page := range manualPages() {
		if path.Dir(name) == "docs/guide" {
			words += len(strings.Fields(page))
		}
	}
	if words == 0 || words > 5000 {
		t.Errorf("the guide has %d words, and should have up to 5,000", words)
	}
}

func TestTheManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	w := parallelWorld(t, "")
	helps := map[string]stage.Result{}
	for name, page := range manualPages() {
		for _, match := range quotedCommand.FindAllStringSubmatch(prose(page), -1) {
			help, asked := helps[match[1]]
			if !asked {
				help = w.Run("reap", append(strings.Fields(match[1]), "--help")...)
				helps[match[1]] = help
			}
			ownArguments, _, _ := strings.Cut(match[2], " -- ")
			isUnlisted := func(flag string) bool { return !slices.Contains(longFlag.FindAllString(help.Stdout, -1), flag) }
			if help.Code != 0 || slices.ContainsFunc(longFlag.FindAllString(ownArguments, -1), isUnlisted) {
				t.Errorf("%s names %s, but the help is: %v", name, match[0], help)
			}
		}
	}
}

// TestTheGuidesCommandsRun follows each page from top to bottom, on a fresh copy of the machine that the guide describes.
func TestTheGuidesCommandsRun(t *testing.T) {
	for name, page := range manualPages() {
		if name != "README.md" && path.Dir(name) != "docs/guide" {
			continue
		}
		t.Run(path.Base(name), func(t *testing.T) {
			w := parallelWorld(t, "")
			actual := stageTheGuide(w)
			if strings.Contains(page, "reap restart :5173") {
				w.Reap("kill", "--yes", actual.Replace(":5173"))
			}
			ran := 0
			for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
				language, text := block[1], block[2]
				if language == "toml" {
					w.Settings(text)
					w.Reap("config", "check")
				}
				for line := range strings.Lines(text) {
					if command, prompted := strings.CutPrefix(line, "$ "); language == "sh" || language == "console" && prompted {
						command, _, _ = strings.Cut(command, " #")
						typeCommand(t, w, actual.Replace(strings.TrimSpace(command)))
						ran++
					}
				}
			}
			if ran == 0 {
				t.Error("no command was found on the page")
			}
		})
	}
}

// stageTheGuide starts the guide's three agents, of which one has crashed. It returns what turns the guide's ports and
// PIDs into this world's.
func stageTheGuide(w *stage.World) *strings.Replacer {
	login, cart := addWorktree(w, "fix-login"), addWorktree(w, "new-cart")
	left, ofClaude, ofCodex := devTask(w.Project), devTask(login), viteIn(cart)
	api := stage.Program("python3 api.py").With(func(a *stage.Actor) { a.Listen, a.Stdio = stage.AnyPort, stage.Null })
	importer := stage.ToolShell("python3 import.py", stage.Program("python3 import.py")).With(workingIn(login))
	w.Orphan(stage.MCPServer(), left, stage.Detached(api))
	w.Start(stage.Terminal(stage.Claude(ofClaude, importer).With(workingIn(login))), stage.Terminal(stage.Codex(ofCodex).With(workingIn(cart))))

	w.Mkdir("{home}/.claude")
	npm := w.WriteFile("{tmp}/stubs/npm", "#!/bin/sh\n")
	must(0, os.Chmod(npm, 0o700))
	searched := slices.IndexFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	w.Env[searched] = strings.Replace(w.Env[searched], "=", "="+path.Dir(npm)+":", 1)
	w.Env = append(w.Env, "EDITOR=true")
	return strings.NewReplacer(":5173", portOf(left), ":5174", portOf(ofClaude), ":5175", portOf(ofCodex), ":8000", portOf(api),
		"1702", pidOf(importer), "../shop-login", login)
}

// typeCommand runs a line of the guide in a shell, answers yes to any question, and fails the test if it is refused.
func typeCommand(t *testing.T, w *stage.World, line string) {
	t.Helper()
	if target, isMake := strings.CutPrefix(line, "make "); isMake {
		wantText(t, string(must(fs.ReadFile(repository, "Makefile"))), "\n"+target+":")
		return
	}
	// One would raise a window of whoever runs the tests, and the other runs until it is quit.
	if line == "reap agents go" || line == "reap agents top" {
		wantText(t, w.Reap(append(strings.Fields(line)[1:], "--help")...), line)
		return
	}
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer terminal.Close()
	must(keyboard.WriteString("y\n"))
	shell := w.Command("sh", "-c", line)
	shell.Stdin = terminal
	result := w.Finish(shell)
	onlyLacksTheApp := strings.HasPrefix(line, "reap doctor") && result.Code == 1 && strings.Contains(result.Stdout, "not running")
	if result.Code != 0 && !onlyLacksTheApp {
		t.Errorf("%s: %v", line, result)
	}
}
