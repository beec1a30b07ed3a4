package tidy_test

import (
	"os"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

func profileOf(browser *stage.Actor) string {
	_, folder, _ := strings.Cut(browser.Args[len(browser.Args)-1], "=")
	return folder
}

func TestReapingCleansUpAndSparesWhatIsInUse(t *testing.T) {
	w := stage.New(t)
	w.Settings("quarantine_severed = \"1s\"\n")
	alone, sharing, linked := stage.HeadlessBrowser(), stage.HeadlessBrowser(), stage.HeadlessBrowser()
	if err := os.Symlink(w.Mkdir("{home}/kept"), w.Path(profileOf(linked))); err != nil {
		t.Fatal(err)
	}
	server := func(name string) *stage.Actor {
		return stage.Server("mcp-server-" + name).With(func(a *stage.Actor) {
			a.Holds, a.Listen = "{tmp}/"+name+".pid", "{tmp}/"+name+".sock"
			a.Files = map[string]string{a.Holds: "{self}\n"}
		})
	}
	leaked, succeeded := server("leaked"), server("succeeded")
	claude := stage.Claude(alone, sharing, linked, leaked, succeeded)
	heir := stage.Program("heir").With(func(a *stage.Actor) { a.Files = map[string]string{succeeded.Holds: "{self}\n"} })
	w.Start(stage.Terminal(claude))
	w.Start(stage.Terminal(heir, stage.Program("chromium --user-data-dir="+profileOf(sharing))))
	w.Kill(claude)

	if preview := w.Reap("preview", "--json"); !strings.Contains(preview, "browser profile ") {
		t.Errorf("the preview does not say what would go:\n%s", preview)
	}
	w.SweepUntilGone(alone, sharing, linked, leaked, succeeded)

	history := w.Reap("logs", "--json")
	for file, gone := range map[string]bool{
		profileOf(alone): true, leaked.Holds: true, leaked.Listen: true,
		profileOf(sharing) + "/Local State": false, profileOf(linked) + "/Local State": false, succeeded.Holds: false,
	} {
		file = w.Path(file)
		if _, err := os.Stat(file); os.IsNotExist(err) != gone {
			t.Errorf("%s: %v, want gone = %v", file, err, gone)
		}
		if recorded := strings.Contains(history, " "+strings.TrimPrefix(file, "/private")+`"`); recorded != gone {
			t.Errorf("%s: in the record = %v", file, recorded)
		}
	}
}
