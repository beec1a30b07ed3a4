package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentreaper/engine/settings"
)

const protectsVite = "[[whitelist]]\npattern = 'vite'\n"

func TestSettingsOutOfReachAreAFault(t *testing.T) {
	for name, c := range map[string]struct {
		link  string // this part of conf/agent-reaper is a link into dotfiles
		lose  func(folder string) error
		cause string
	}{
		"the folder's link dangles": {"conf/agent-reaper", os.RemoveAll, "remove the link"},
		"a link above it dangles":   {"conf", func(folder string) error { return os.RemoveAll(filepath.Dir(folder)) }, "remove the link"},
		"the folder is gone":        {"", os.RemoveAll, "delete the .seen files"},
		"an empty mount point is left": {"conf/agent-reaper", func(folder string) error {
			return errors.Join(os.Rename(folder, folder+".volume"), os.Mkdir(folder, 0o700))
		}, "mount or restore"},
		"the folder is a file": {"", func(folder string) error {
			return errors.Join(os.RemoveAll(folder), os.WriteFile(folder, nil, 0o600))
		}, "is not a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := scratch(t, "")
			paths.Settings = filepath.Join(paths.Home, "conf/agent-reaper")
			if c.link != "" {
				link, target := filepath.Join(paths.Home, c.link), filepath.Join(paths.Home, "dotfiles", c.link)
				must(t, errors.Join(os.MkdirAll(target, 0o700), os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link)))
			}
			write(t, paths.ConfigFile(), protectsVite)
			load(t, paths)
			before := Stamp(paths)
			must(t, c.lose(resolve(paths.Settings)))
			if Stamp(paths) == before {
				t.Error("the stamp is the same")
			}
			_, err := EnsureTemplate(paths)
			if err == nil || SetSwitch(paths, settings.IconOnly, true) == nil {
				t.Error("new files were written in their place")
			}
			_, err = Load(paths)
			wantError(t, err, c.cause)
		})
	}
}

func TestTheUserMayDoWithoutSettings(t *testing.T) {
	paths := scratch(t, protectsVite)
	load(t, paths)
	must(t, os.Remove(paths.ConfigFile()))
	load(t, paths)
	must(t, os.Remove(paths.Settings))
	load(t, paths)

	write(t, paths.ConfigFile(), protectsVite)
	load(t, paths)
	elsewhere := paths
	elsewhere.Settings += "-of-another-shell"
	load(t, elsewhere)
	must(t, errors.Join(os.RemoveAll(paths.Settings), os.Remove(filepath.Join(paths.Data, "config.seen"))))
	load(t, paths)
}

func TestEmptiedChoicesAreAFault(t *testing.T) {
	paths := scratch(t, "")
	must(t, os.Remove(paths.Data))
	write(t, paths.ChoicesFile(), "") // it never held anything
	must(t, Whitelist(paths, settings.Entry{Pattern: "vite"}))
	write(t, paths.ChoicesFile(), "\n")
	wantError(t, SetSwitch(paths, settings.IconOnly, true), "now empty")
	_, err := Load(paths)
	wantError(t, err, "now empty", "delete it")

	must(t, os.Remove(paths.ChoicesFile()))
	must(t, Whitelist(paths, settings.Entry{Pattern: "vite"}))
	must(t, Unwhitelist(paths, settings.Entry{Pattern: "vite"}))
	load(t, paths)
}

func TestAnEmptiedConfigIsAFaultIfItHeldAWhitelist(t *testing.T) {
	const whitelist = "[[whitelist]]\npattern = 'vite'\n"
	paths := scratch(t, whitelist)
	load(t, paths)
	write(t, paths.ConfigFile(), "")
	_, err := Load(paths)
	wantError(t, err, "held a whitelist", "delete it")

	must(t, os.Remove(paths.ConfigFile()))
	load(t, paths)
	for _, source := range []string{"", whitelist, "# Nothing for now\n", "", whitelist, "quarantine = '1m'", ""} {
		write(t, paths.ConfigFile(), source)
		load(t, paths)
	}
}

func TestAnEmptiedConfigIsAFaultIfItWasCautious(t *testing.T) {
	for _, source := range []string{
		"reap_automatically = 'nothing'", "quarantine = '1h'", "quarantine_severed = '5m'", "term_grace = '1m'", "interval = '1h'",
		"surplus_keep = 99", "runaway_memory = '90%'", "[[shared_daemon]]\nprogram = 'my-daemon'",
	} {
		paths := scratch(t, source)
		load(t, paths)
		write(t, paths.ConfigFile(), "reap_automatically = 'nothng'")
		_, err := Load(paths)
		wantError(t, err, "nothng")
		write(t, paths.ConfigFile(), "")
		_, err = Load(paths)
		wantError(t, err, "more cautious", "delete it")
		must(t, os.Remove(paths.ConfigFile()))
		load(t, paths)
	}
}

func TestStampFollowsAProjectsLink(t *testing.T) {
	for _, source := range []string{"[[whitelist]]\nPROJECT = '~/current/web'", "[[rule]]\ntier = 'dedupe'\npattern = 'vite'\nproject = '~/current/web'"} {
		paths := scratch(t, source)
		link := filepath.Join(paths.Home, "current")
		load(t, paths)
		for _, target := range []string{"v1", "v2"} {
			before := Stamp(paths)
			must(t, errors.Join(os.RemoveAll(link), os.Symlink(target, link)))
			if after := Stamp(paths); after == before || after != Stamp(paths) {
				t.Errorf("%s: the stamp went from %v to %v", target, before, after)
			}
			if got := fmt.Sprint(load(t, paths)); !strings.Contains(got, paths.Home+"/"+target+"/web") {
				t.Errorf("%s: loaded %s", target, got)
			}
		}
	}
}

func TestAMisnamedFileIsNamed(t *testing.T) {
	const interval = "interval = '1m'\n"
	for _, c := range []struct{ real, name, source, want string }{
		{"", "config.toml.txt", protectsVite, "fault"},
		{"", "config.txt", "# Mine\u2028[[whitelist]]", "fault"},
		{"", "config.yaml", "reap_automatically: nothing", "fault"},
		{template(), "config.toml.rtf", interval, "fault"},
		{interval, "config (1).toml", interval + protectsVite, "fault"},
		{interval, "whitelist.txt", "vite", "fault"},
		{interval, "Settings.toml", "interval = '2m'", "warning"},
		{interval + protectsVite, "config copy.toml", protectsVite, ""},
		{"", "config.toml.txt", template(), ""},
		{"", "config.toml.bak", protectsVite, ""},
		{"", "config.toml~", protectsVite, ""},
		{"", "config.sh", "DEDUPE_KEEP=1", ""},
	} {
		paths, got := scratch(t, c.real), ""
		write(t, filepath.Join(paths.Settings, c.name), c.source)
		warnings, _ := Warnings(paths)
		if _, err := Load(paths); err != nil {
			got = "fault"
			wantError(t, err, c.name+": it is not read")
		} else if len(warnings) > 0 {
			got = "warning"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADashProtectsWhatAHyphenWould(t *testing.T) {
	for pattern, lines := range map[string][]string{
		"mcp–server–git": {"mcp-server-git", "mcp–server–git"},
		"serve —port":    {"serve --port"},
		"a[–]b\u2011c":   {"a–b-c"},
	} {
		got := load(t, scratch(t, "[[whitelist]]\npattern = '"+pattern+"'\n[[shared_daemon]]\npattern = '"+pattern+"'"))
		for _, line := range lines {
			if !got.Whitelist[0].Pattern.MatchString(line) || !regexp.MustCompile(got.Programs[0].Pattern).MatchString(line) {
				t.Errorf("%s does not protect %s", pattern, line)
			}
		}
	}
	paths := scratch(t, "[[rule]]\ntier = 'dedupe'\npattern = 'my–job'")
	if load(t, paths).Rules[0].Pattern.MatchString("my-job") {
		t.Error("a rule reaps more than it says")
	}
	warnings, _ := Warnings(paths)
	wantError(t, errors.Join(warnings...), ":3: it has a typographic dash")
}

func TestAProjectIsReadAsItWasMeant(t *testing.T) {
	for written, want := range map[string]string{
		`~/code/*/`: "code", `~/code/**`: "code", `~/my\ app\ \(2\)`: "my app (2)", `"~/my app"`: "my app", `'~/my app'`: "my app",
		`~/"my app"/web`: "my app/web", "~/my\u00a0app": "my app", "~/my–app\u200b": "my-app", "~/Jo’s": "Jo's",
		"~/really–so": "really–so", `~/back\slash`: `back\slash`,
	} {
		source, err := document{blocks: []block{{name: whitelistBlock, fields: []field{text("project", written)}}}}.render("")
		must(t, err)
		paths := scratch(t, string(source))
		want = filepath.Join(paths.Home, want)
		before := Stamp(paths)
		must(t, os.MkdirAll(want, 0o700))
		warnings, _ := Warnings(paths)
		if got := load(t, paths).Whitelist[0].Project; got != want || warnings != nil || Stamp(paths) == before {
			t.Errorf("%s is %s, with the warnings %v", written, got, warnings)
		}
	}
}

func TestAnEntryThatProtectsEveryLeakIsRefused(t *testing.T) {
	home := scratch(t, "").Home
	for _, pattern := range []string{
		"node", `\bnode\b`, "^python", "python3.12", "(?i)NPX", "bash", "/bin/zsh", "uvx|vite", "npm exec", "python -m", "node.*", "node_modules",
		"/home/sam/.nvm/versions/node/v22.1.0/bin/node", settings.PatternFor("node"), ".", `\.js`,
	} {
		for _, project := range []string{"", "~"} {
			if CheckEntry(home, settings.Entry{Pattern: pattern, Project: project}) == nil {
				t.Errorf("%s in %q was accepted", pattern, project)
			}
		}
	}
	for _, project := range []string{"/", "~", "~/*/", filepath.Dir(home), "~/code/*/web"} {
		if CheckEntry(home, settings.Entry{Project: project}) == nil {
			t.Errorf("the project %s was accepted", project)
		}
	}
	for _, entry := range []settings.Entry{
		{Pattern: "vite"}, {Pattern: "nodemon"}, {Pattern: "node.*indexer"}, {Pattern: "python -m http.server"}, {Pattern: "npm run dev"},
		{Pattern: "server.js"}, {Pattern: "shop/node"}, {Pattern: "pytest tests/env"}, {Pattern: "node", Project: "~/shop"}, {Project: "~/code"},
	} {
		if err := CheckEntry(home, entry); err != nil {
			t.Errorf("%+v: %v", entry, err)
		}
	}

	paths := scratch(t, "[[whitelist]]\npattern = 'node'")
	warnings, _ := Warnings(paths)
	wantError(t, errors.Join(warnings...), ":1: that pattern protects whatever node runs", "name the script")
	if !load(t, paths).Whitelist[0].Pattern.MatchString("node leak.js") {
		t.Error("a stored entry has lost its meaning")
	}
}

func TestNoMessageQuotesASecret(t *testing.T) {
	const secret = "ghp_" + "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8"
	for _, source := range []string{
		"[[whitelist]]\npattern = 'sync --token %s('", "[[whitelist]]\npattern = 'node|%s'", "[[whitelist]]\npattern = \"%s\\d\"",
		"[[whitelist]]\npattern = %s", "[[whitelist]]\npattern = '%s…'", "[[shared_daemon]]\npattern = '%s|'", "[[rule]]\n%s = 'a'",
		"[[rule]]\ntier = 'dedupe'\npattern = 'sync –token %s'", "[[server]]\npattern = '%s|.*'", "[%s]", "[[rule]]\npattern = 'sync\n%s'", "[[rule]]\npattern = 'a' %s",
		"[[rule]]\ntier = 'sync --token %s'", "[[rule]]\ntier = '%s'", "quarantine = '%s'", "runaway_memory = '%s'", "forensics = '%s'",
		"[[rule]]\ntier = 'old-process'\npattern = 'sync'\nold_after = 'sync --token %s'", "[[whitelist]]\nproject = '/sync --token %s'",
		"[[whitelist]]\nuntil = '%s'", "[[server]]\nprogram = 'node'\nname = '%s'", "[[agent]]\ntype = '%s'\nprogram = 'node'",
		"[[server]]\nprogram = 'sync'\nkind = '%s'", "[[rule]]\n'sync --token %s' = 1", "[[rule]]\npattern = 'a'\n--token=%s'",
	} {
		paths := scratch(t, fmt.Sprintf(source, secret))
		_, err := Load(paths)
		warnings, _ := Warnings(paths)
		if said := errors.Join(append(warnings, err)...); said == nil || strings.Contains(said.Error(), secret[4:16]) {
			t.Errorf("%s: %v", source, said)
		}
	}
}

func BenchmarkStamp(b *testing.B) {
	var source strings.Builder
	for i := range 200 {
		fmt.Fprintf(&source, "[[whitelist]]\nproject = '~/code/p%d'\n", i)
	}
	for name, source := range map[string]string{"absent": "", "200 projects": source.String()} {
		b.Run(name, func(b *testing.B) {
			paths := scratch(b, source)
			for b.Loop() {
				Stamp(paths)
			}
		})
	}
}
