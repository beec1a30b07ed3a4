package main

import (
	"strings"
	"testing"
	"unicode"

	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

func TestAPIDIsReusedBetweenANoticeAndItsClick(t *testing.T) {
	if !stage.InNamespace(t) {
		return
	}
	d := fullDesktop(t, stage.ShortWaits)
	shown, other := stage.Daemon("ruby seed.rb"), stage.Daemon("ruby export.rb")
	d.orphan(stage.Detached(shown), stage.Detached(other))
	d.Launch()
	approval := d.AwaitNotice("Reap 2 processes")
	d.Kill(shown)
	stranger := stage.Daemon("ruby seed.rb")
	d.StartAs(shown.PID, stranger)
	d.Press(approval, "Reap Now")
	d.awaitGone(other)
	d.AwaitItem("This week: 1 reaped")
	d.wantAlive(stranger)
}

func (d *rig) labels(item desktop.Item) (labels []string) {
	for _, child := range item.Children {
		var below desktop.Item
		d.Must(child.Store(&below))
		label, _ := below.Properties["label"].Value().(string)
		labels = append(append(labels, label), d.labels(below)...)
	}
	return labels
}

// The bus refuses text that is not UTF-8, so one such name could take the whole menu or notice with it.
func TestHostileNamesAndTokensInTheMenuAndNotices(t *testing.T) {
	const forged, token = "Click to keep it", "Zq7Xw9Kv0123456789abcdefghijABCDEFGH"
	names := append(stage.HostileNames(forged), "ghp_"+token)
	// A notice lists four findings, and the first of each kind comes at once.
	for from := 0; from < len(names); from += 3 {
		t.Run("", func(t *testing.T) {
			d := fullDesktop(t, stage.ShortWaits)
			var servers, children []*stage.Actor
			for _, name := range names[from:min(from+3, len(names))] {
				args := []string{name, "--api-key", token, strings.Repeat(name, 100_000/len(name))}
				server := &stage.Actor{Args: args, Dir: "{project}/" + strings.TrimSuffix(name, token), Stdio: stage.Sockets}
				job := stage.Detached(stage.Program("job")).With(func(shell *stage.Actor) { shell.Children[0].Args, shell.Dir = args, server.Dir })
				servers, children = append(servers, server), append(children, server, job)
			}
			// Only a sweep that sees the agent start them can tell that programs with such names are its servers.
			claude := stage.Claude(children...)
			d.Start(stage.Terminal(claude))
			d.Reap("run")
			d.Kill(claude)
			d.Launch()
			d.awaitGone(servers...)
			d.AwaitNotice("Reap 3 processes")
			d.AwaitNotice("Reaped 3 processes")
			d.AwaitItem("3 kill-ready")

			check := func(text, markup string) {
				acts := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
				if strings.ContainsFunc(text, acts) || strings.HasPrefix(text, forged) || strings.Contains(text, token[:8]) ||
					strings.ContainsAny(text, markup) || len(text) > 1000 {
					t.Errorf("the desktop was given %.300q", text)
				}
			}
			for _, label := range d.labels(d.AwaitItem()) {
				check(strings.ReplaceAll(label, "__", ""), "_") // a single one would be a mnemonic
			}
			for _, notice := range d.Notices("") {
				check(notice.Title, "")
				for line := range strings.SplitSeq(notice.Body, "\n") {
					check(line, "<>")
				}
			}
		})
	}
}
