package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

func entries(t *testing.T, paths Paths) []settings.Entry {
	t.Helper()
	list, err := Entries(paths)
	must(t, err)
	return list
}

func contents(t *testing.T, path string) string {
	t.Helper()
	source, err := os.ReadFile(path)
	must(t, err)
	return string(source)
}

func TestChoicesAreKeptPrivatelyAndOnce(t *testing.T) {
	paths := scratch(t, "")
	for range 2 {
		must(t, AlwaysReap(paths, settings.Entry{Pattern: settings.PatternFor("yes"), Project: "~/shop"}, "yes please 80"))
		must(t, Whitelist(paths, settings.Entry{Pattern: "go"}))
		must(t, SetAutomation(paths, verdict.ReapAll))
		must(t, SetSwitch(paths, settings.NotifyReaped, false))
	}
	got := load(t, paths)
	if len(got.Rules) != 1 || got.Rules[0].Tier != verdict.AlwaysKill || got.Rules[0].Project != paths.Home+"/shop" ||
		got.Rules[0].Name != "yes please" || got.Rules[0].Chosen != "yes" || len(got.Whitelist) != 1 || got.Automation != verdict.ReapAll || got.NotifyReaped || !got.NotifyAgents {
		t.Errorf("got %+v", got)
	}
	for _, path := range []string{paths.Settings, paths.ChoicesFile()} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for _, name := range []string{"a'\n[[rule]]\ntier='always-kill'\n#", `q"'''"""\`, "\x1b[2J\x7f\r", "space ", "star*", "line\u2028end\u0085", "it's\u2029", "en\u2013dash", "‘curly’\u00a0"} {
		paths := scratch(t, "")
		project := filepath.Join(paths.Home, name)
		must(t, Whitelist(paths, settings.Entry{Pattern: settings.PatternFor(name), Project: project}))
		must(t, SetSwitch(paths, settings.IconOnly, true)) // writes the entry a second time
		got := load(t, paths)
		if len(got.Rules) != 0 || len(got.Whitelist) != 1 || got.Whitelist[0].Project != project || !got.Whitelist[0].Pattern.MatchString(name) {
			t.Errorf("%q: %+v", name, got)
		}
	}
}

func TestARefusedChoiceChangesNothing(t *testing.T) {
	paths := scratch(t, "")
	must(t, Whitelist(paths, settings.Entry{Pattern: "vite"}))
	before := contents(t, paths.ChoicesFile())
	wantError(t, AlwaysReap(paths, settings.Entry{Pattern: ".*.*", Project: ""}, ""), "nearly any")
	wantError(t, AlwaysReap(paths, settings.Entry{Pattern: settings.PatternFor(""), Project: "/shop"}, ""), "empty")
	wantError(t, Whitelist(paths, settings.Entry{}), "no pattern or project")
	wantError(t, Whitelist(paths, settings.Entry{Pattern: "("}), "not a regular expression")
	wantError(t, Whitelist(paths, settings.Entry{Project: "/\xff"}), "UTF-8")
	wantError(t, SetAutomation(paths, "some"), "unknown value")
	if after := contents(t, paths.ChoicesFile()); after != before {
		t.Errorf("the file became %q", after)
	}
}

func TestChoicesThatDoNotLoadAreNeverOverwritten(t *testing.T) {
	for _, source := range []string{"[[whitelist]]\npattern = 'vite", "\nicon_only = 7", "\nfrom_a_newer_version = 1"} {
		paths := scratch(t, "")
		write(t, paths.ChoicesFile(), source)
		wantError(t, SetSwitch(paths, settings.IconOnly, true), "choices.toml:2: ")
		if got := contents(t, paths.ChoicesFile()); got != source {
			t.Errorf("the file became %q", got)
		}
	}
}

func TestAnEntryNeverTakesAProtectionAway(t *testing.T) {
	soon, later := time.Now().Add(time.Hour), time.Now().Add(day)
	for _, c := range []struct {
		first, second settings.Entry
		left          int
	}{
		{settings.Entry{}, settings.Entry{Until: soon}, 1},
		{settings.Entry{Until: later}, settings.Entry{Until: soon}, 1},
		{settings.Entry{Until: soon}, settings.Entry{}, 1},
		{settings.Entry{Worktrees: true}, settings.Entry{}, 1},
		{settings.Entry{}, settings.Entry{Worktrees: true, Until: soon}, 2},
	} {
		paths := scratch(t, "")
		c.first.Project, c.second.Project = paths.Data, paths.Data
		must(t, errors.Join(Whitelist(paths, c.first), Whitelist(paths, c.second)))
		got := entries(t, paths)
		for _, added := range []settings.Entry{c.first, c.second} {
			if len(got) != c.left || !Includes(got[0], added) && !Includes(got[len(got)-1], added) {
				t.Errorf("%+v: left %+v", c, got)
			}
		}
	}
}

func TestWhitelistEntriesComeAndGo(t *testing.T) {
	const own = "# mine\n[[whitelist]]\npattern = 'mine'\n"
	paths := scratch(t, own)
	target := filepath.Join(paths.Home, "dotfiles.toml")
	write(t, target, "[[whitelist]]\npattern = 'expired'\nuntil = 2001-01-01\n")
	must(t, os.Symlink(target, paths.ChoicesFile()))
	must(t, os.Symlink(paths.Settings, filepath.Join(paths.Home, "link")))
	t.Chdir(paths.Home)

	until := time.Now().Add(day)
	must(t, Whitelist(paths, settings.Entry{Pattern: "mine"}))
	must(t, Whitelist(paths, settings.Entry{Project: "link", Until: until.Add(-time.Hour)}))
	must(t, Whitelist(paths, settings.Entry{Project: paths.Settings, Until: until}))
	got := entries(t, paths)
	if len(got) != 2 || got[0].File != paths.ConfigFile() || got[1].File != paths.ChoicesFile() || got[1].Until.Before(until) {
		t.Fatalf("got %+v", got)
	}
	if written := contents(t, target); strings.Contains(written, "expired") || !strings.Contains(written, paths.Settings) {
		t.Errorf("the link's target holds %q", written)
	}

	wantError(t, Unwhitelist(paths, got[0]), "config.toml:2: ", "reap config")
	must(t, Unwhitelist(paths, settings.Entry{Project: "~/link"}))
	wantError(t, Unwhitelist(paths, got[1]), "no such entry")
	if len(entries(t, paths)) != 1 || contents(t, paths.ConfigFile()) != own {
		t.Errorf("left %+v", entries(t, paths))
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers = 20
	paths := scratch(t, "")
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := Whitelist(paths, settings.Entry{Pattern: fmt.Sprint("job", i)}); err != nil {
				t.Error(err)
			}
			if _, err := Load(paths); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := entries(t, paths); len(got) != writers {
		t.Errorf("%d entries", len(got))
	}
}

func TestAFileThatHasJustAppearedIsNoObstacleToItself(t *testing.T) {
	must(t, obstacleTo(scratch(t, "# new").ConfigFile()))
}
