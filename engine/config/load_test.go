package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"

	"agentreaper/engine/alarm"
	"agentreaper/engine/catalog"
	"agentreaper/engine/patterns"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch returns the paths of a new home, with a config.toml unless source is empty.
func scratch(t testing.TB, source string) Paths {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	paths := Paths{Home: home, Settings: filepath.Join(home, "settings"), Data: filepath.Join(home, "data")}
	must(t, os.Mkdir(paths.Data, 0o700))
	if source != "" {
		write(t, paths.ConfigFile(), source)
	}
	return paths
}

func write(t testing.TB, path, source string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(source), 0o600))
}

func load(t testing.TB, paths Paths) settings.Settings {
	t.Helper()
	loaded, err := Load(paths)
	must(t, err)
	return loaded
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v, want one with %q", err, part)
		}
	}
}

const everything = `interval = "1 min"
quarantine = "1d"
quarantine_severed = "1s"
term_grace = "500ms"
reap_automatically = "nothing"
surplus_keep = 7
forensics = "stack"
shield = false
icon_only = true
notify_approvals = false
notify_reaped = false
notify_agents = false
idle_cpu_percent = 0.5
idle_scans = 9
runaway_memory = "6G"
stop_runaways = true
old_after = "3h"
heavy_memory_mb = 4_000
high_cpu_percent = 150
high_cpu_sample = "1m30s"
dedupe_keep = 2

[[rule]]
old_after = "8 hours"
tier = "old-process"
pattern = 'indexer\b'
project = "/nowhere/shop/"

[[whitelist]]
pattern = "go"
until = 2099-01-02T03:04:05Z

[[agent]]
type = "robo"
program = "robo-cli"

[[server]]
pattern = "tools --serve"
kind = "language-server"

[[shared_daemon]]
program = "buildd"
`

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	compiled := func(source string) *patterns.Pattern {
		pattern, err := patterns.Compile(source)
		must(t, err)
		return pattern
	}
	want := settings.Settings{
		Policy: verdict.Policy{
			Quarantine: day, QuarantineSevered: time.Second, Automation: verdict.ReapNothing, SurplusKeep: 7,
			Rules: []verdict.Rule{{
				Tier: verdict.OldProcess, Pattern: compiled(`indexer\b`), Project: "/nowhere/shop",
				OldAfter: 8 * time.Hour, HeavyMemory: 4000 << 20, CPUPercent: 150, CPUSample: 90 * time.Second, Keep: 2,
			}},
			Whitelist: []verdict.Exemption{{Pattern: compiled("go"), Until: time.Date(2099, 1, 2, 3, 4, 5, 0, time.UTC)}},
		},
		Interval: time.Minute, TermGrace: 500 * time.Millisecond, Forensics: settings.StackDump, IconOnly: true, IdleCPUPercent: 0.5, IdleScans: 9,
		RunawayMemory: alarm.Limit{Bytes: 6 << 30}, StopRunaways: true,
		Programs: []catalog.Addition{
			{Kind: catalog.Agent, Name: "robo", Program: "robo-cli"},
			{Kind: catalog.LanguageServer, Pattern: "tools --serve"},
			{Kind: catalog.SharedDaemon, Program: "buildd"},
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everything)
	must(t, err)
	for name, source := range map[string]string{
		"clean":   everything,
		"BOM":     "\ufeff" + everything,
		"CRLF":    strings.ReplaceAll(everything, "\n", "\r\n"),
		"UTF-16":  utf16,
		"spaces":  strings.NewReplacer("\n", " \t\n  ", " = ", "=", `"nothing"`, `" nothing "`, `"1d"`, `"1 d "`).Replace(everything),
		"case":    strings.NewReplacer("term_grace", "Term-Grace", "[rule]", "[RULE]", "old-process", "OLD_PROCESS", "1 min", "1 MIN").Replace(everything),
		"quoting": strings.NewReplacer("= 7", `= "7"`, "= true", `= "True"`, "= 150", `= "150%"`).Replace(everything),
	} {
		paths := scratch(t, source)
		line := 1 + strings.Count(everything[:strings.Index(everything, "[[whitelist]]")], "\n")
		want.Entries = []settings.Entry{{Pattern: "go", Until: want.Whitelist[0].Until, File: paths.ConfigFile(), Line: line}}
		if got := load(t, paths); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const rule = "[[rule]]\ntier = 'dedupe'\n"
	for _, c := range []struct {
		source string
		line   int
		cause  string
	}{
		{"\n\nquarantene = '1m'", 3, `did you mean "quarantine"`},
		{"quarantine_sever = '1m'", 1, `did you mean "quarantine_severed"`},
		{"zzz = 1", 1, "use one of reap_automatically,"},
		{"[[rules]]", 1, `did you mean "rule"`},
		{"```toml\n", 1, "code fence"},
		{"[rule]", 1, "two brackets"},
		{"whitelist = ['vite']", 1, "[[whitelist]]"},
		{"pattern = 'vite'", 1, "[[rule]]"},
		{"[[rule]]\ntier = 'orphans'", 2, `did you mean "orphan-only"`},
		{"[[rule]]\npattern = 'vite'", 1, "no tier"},
		{rule, 1, "no pattern"},
		{rule + "interval = '1m'", 3, "move it above"},
		{rule + "pattern = 'vite'\nold_after = '1h'", 4, "only the tier old-process"},
		{rule + "pattern = ['vite']", 3, "not a list"},
		{rule + "pattern = 'yes'", 3, "under 4"},
		{rule + "pattern = '*vite*'", 3, "write .*"},
		{rule + "pattern = 'vite('", 3, "missing closing )"},
		{rule + "pattern = 'vite '", 3, "ends with a space"},
		{rule + "pattern = '~/bin/x'", 3, "no ~"},
		{rule + "pattern = 'a{999}b{999}c{999}d{999}e{999}'", 3, "too large"},
		{rule + `pattern = "\bvite"`, 3, "single ones"},
		{rule + `pattern = "vite\d"`, 3, "single ones"},
		{"interval = '1m'\nINTERVAL = '2m'", 2, "already set on line 1"},
		{"#\ninterval = 15", 2, "no unit"},
		{"#\ninterval = 15s\n#", 2, "in quotes"},
		{"#\ninterval = “15s”\n#", 2, "curly quotes"},
		{"interval\u00a0= '15s'", 1, "non-breaking"},
		{"# a\rinterval = '15s'\r", 1, "CR alone"},
		{"#\n# caf\xe9", 2, "UTF-8"},
		{"#\x00 \x00", 1, "UTF-8"},
		{"quarantine = '0s'", 1, "between 1s and 30d"},
		{"dedupe_keep = 0", 1, "between 1 and"},
		{"heavy_memory_mb = 2.000", 1, "whole number"},
		{"high_cpu_percent = nan", 1, "not a number"},
		{"icon_only = 'maybe'", 1, "neither true nor false"},
		{"[[whitelist]]\nuntil = 2099-01-01", 1, "no pattern or project"},
		{"[[whitelist]]\npattern = ''", 2, "empty"},
		{"[[whitelist]]\nproject = 'shop'", 2, "in full"},
		{"[[whitelist]]\nproject = '~/code/*'", 2, "takes no *"},
		{"[[whitelist]]\nproject = '~/*/web'", 2, "takes no *"},
		{"[[whitelist]]\nproject = '~/{shop,blog}'", 2, "wildcard"},
		{"[[whitelist]]\nproject = '~/my\\ app'", 2, "backslashes"},
		{"[[whitelist]]\nproject = '~/my\u2013app'", 2, "dash"},
		{"[[whitelist]]\nproject = '~/my\u200bapp'", 2, "invisible"},
		{"[[whitelist]]\nproject = '“~/app”'", 2, "curly"},
		{"[[whitelist]]\npattern = 'my\u200bapp'", 2, "invisible"},
		{"[[whitelist]]\npattern = 'npm\u00a0start'", 2, "non-breaking"},
		{"[[shared_daemon]]\nprogram = 'build\u2013d'", 2, "dash"},
		{"#\n# Mine\u2028[[whitelist]]\u2028pattern = 'a'", 2, "U+2028"},
		{"# Mine\u2029[[whitelist]]", 1, "U+2029"},
		{"# Mine\u0085[[whitelist]]", 1, "U+0085"},
		{"[[whitelist]]\npattern = 'a'\nuntil = '01/02/2099'", 3, "year first"},
		{"[[agent]]\nprogram = 'robo'", 1, "no type"},
		{"[[server]]\nprogram = 'a'\n[[server]]\nprogram = 'node'\n[[server]]\nprogram = 'b'", 3, "runs other programs"},
		{"[[server]]\npattern = '.*.*'", 2, "nearly any"},
		{"[[server]]\nprogram = 'a'\nkind = 'init'", 3, "unknown value"},
		{strings.Repeat("[[whitelist]]\npattern = 'a'\n", maxBlocks+1), 2*maxBlocks + 1, "500 [[whitelist]] sections at most"},
	} {
		paths := scratch(t, c.source)
		_, err := Load(paths)
		wantError(t, err, fmt.Sprintf("%s:%d: ", paths.ConfigFile(), c.line), c.cause)
	}
}

func TestOnlyAReadableFileOfFairSizeLoads(t *testing.T) {
	for cause, create := range map[string]func(string) error{
		"pipe":           func(path string) error { return unix.Mkfifo(path, 0o600) },
		"folder":         func(path string) error { return os.Mkdir(path, 0o700) },
		"does not exist": func(path string) error { return os.Symlink("gone.toml", path) },
		"256 KB":         func(path string) error { return os.WriteFile(path, make([]byte, maxFileBytes+1), 0o600) },
	} {
		paths := scratch(t, "#")
		must(t, create(paths.ChoicesFile()))
		_, err := Load(paths)
		wantError(t, err, paths.ChoicesFile()+": ", cause)
	}
}

func TestChoicesOverrideValuesAndAddToLists(t *testing.T) {
	paths := scratch(t, "reap_automatically = 'all'\n[[rule]]\ntier = 'dedupe'\npattern = 'first'")
	write(t, paths.ChoicesFile(), "reap_automatically = 'nothing'\ndedupe_keep = 9\n[[rule]]\ntier = 'dedupe'\npattern = 'second'")
	if got := load(t, paths); got.Automation != verdict.ReapNothing || len(got.Rules) != 2 || got.Rules[0].Keep != 9 {
		t.Errorf("got %+v", got)
	}
	warnings, err := Warnings(paths)
	must(t, err)
	wantError(t, errors.Join(warnings...), "config.toml:1: reap_automatically has no effect")
}

func TestProjectsAreResolvedAsFarAsTheyExist(t *testing.T) {
	paths := scratch(t, "[[whitelist]]\nproject = '~/link/not-yet'\nuntil = 2001-02-03")
	must(t, os.Symlink(paths.Settings, filepath.Join(paths.Home, "link")))
	got := load(t, paths).Whitelist[0]
	if got.Project != filepath.Join(paths.Settings, "not-yet") || !got.Until.Equal(time.Date(2001, 2, 4, 0, 0, 0, 0, time.Local)) {
		t.Errorf("got %+v", got)
	}
	warnings, err := Warnings(paths)
	must(t, err)
	wantError(t, errors.Join(warnings...), ":2: there is no folder", ":3: this whitelist entry has expired")
}

func TestAProjectIsFoundThroughAnyLinks(t *testing.T) {
	home := scratch(t, "").Home
	must(t, os.MkdirAll(home+"/disk/code", 0o700))
	for link, target := range map[string]string{"code": "disk/code", "tree": home + "/code/gone", "up": "code/../other", "loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(home, link)))
	}
	t.Chdir(home)
	for given, want := range map[string]string{
		"code": "disk/code", "code/gone/web": "disk/code/gone/web", "tree/web": "disk/code/gone/web", "up": "disk/other", "loop/a": "loop/a",
		`dis\k/*/`: "disk", `gone\ now`: `gone\ now`,
	} {
		if got, err := ResolveProject(given); err != nil || got != filepath.Join(home, want) {
			t.Errorf("%s is %s, %v", given, got, err)
		}
	}
}

func TestTheTemplateShowsTheDefaults(t *testing.T) {
	paths := scratch(t, "")
	_, err := EnsureTemplate(paths)
	must(t, err)
	if got := load(t, paths); !reflect.DeepEqual(got, settings.Defaults()) {
		t.Errorf("as written: %+v", got)
	}
	write(t, paths.ConfigFile(), regexp.MustCompile(`(?m)^# (\[\[|\w+ = )`).ReplaceAllString(template(), "$1"))
	_, err = EnsureTemplate(paths) // must leave the file alone
	must(t, err)
	doc, err := readDocument(paths, paths.ConfigFile())
	l := newLoader(paths.Home)
	must(t, errors.Join(err, l.add(doc)))
	got := load(t, paths)
	if len(got.Rules) != 1 || len(got.Whitelist) != 1 || len(got.Programs) != 3 {
		t.Errorf("examples: %+v", got)
	}
	got.Rules, got.Whitelist, got.Entries, got.Programs = nil, nil, nil, nil
	if !reflect.DeepEqual(got, settings.Defaults()) || l.thresholds != defaultThresholds {
		t.Errorf("uncommented: %+v, %+v", got, l.thresholds)
	}
}

func TestTheManualListsEveryKeyWithItsDefault(t *testing.T) {
	manual := contents(t, "../../docs/reference/settings.md")
	for _, k := range keys(new(settings.Defaults()), new(defaultThresholds)) {
		if !strings.Contains(manual, "| `"+k.name+"` | `"+k.show()+"` |") && !strings.Contains(manual, "`"+k.name+" = "+k.show()+"`") {
			t.Errorf("it lacks %s = %s", k.name, k.show())
		}
	}
}

func TestStampChangesWithEitherFile(t *testing.T) {
	paths := scratch(t, "")
	target := filepath.Join(paths.Home, "dotfiles.toml")
	write(t, target, "#")
	for i, change := range []func(){
		func() { must(t, SetSwitch(paths, settings.IconOnly, true)) },
		func() { must(t, os.Symlink(target, paths.ConfigFile())) },
		func() { write(t, target, "##") },
		func() { must(t, os.Remove(target)) },
		func() { must(t, os.Remove(paths.ConfigFile())) },
		func() { must(t, os.Remove(paths.ChoicesFile())) },
		func() { write(t, paths.ConfigFile()+".txt", "") },
		func() { write(t, paths.ConfigFile()+".txt", "[[whitelist]]") },
		func() { must(t, os.RemoveAll(paths.Settings)) },
		func() { must(t, os.Symlink("gone", paths.Settings)) },
		func() { must(t, os.Remove(paths.Settings)) },
		func() { must(t, os.Remove(paths.seenNote(choicesName))) },
	} {
		before := Stamp(paths)
		if again := Stamp(paths); again != before {
			t.Fatal("it changed by itself")
		}
		change()
		if Stamp(paths) == before {
			t.Errorf("change %d went unnoticed", i)
		}
	}
}

// FuzzSettings checks that a file either is refused with a line, or means the same after it is written again.
func FuzzSettings(f *testing.F) {
	f.Add(everything)
	f.Add(template())
	f.Fuzz(func(t *testing.T, source string) {
		read := func(source []byte) (document, settings.Settings, error) {
			l := newLoader("/home")
			doc, err := parseDocument("file", source)
			if err == nil {
				err = l.add(doc)
			}
			for i := range l.settings.Entries {
				l.settings.Entries[i].Line = 0 // writing it again moves the lines
			}
			return doc, l.settings, err
		}
		doc, first, err := read([]byte(source))
		if err != nil {
			if problem, ok := errors.AsType[*settings.Problem](err); !ok || problem.Line < 1 {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		written, err := doc.render("")
		must(t, err)
		if _, second, err := read(written); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%s reads as %+v, %v", written, second, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for name, source := range map[string]string{"absent": "", "template": template(), "everything": everything} {
		b.Run(name, func(b *testing.B) {
			paths := scratch(b, source)
			for b.Loop() {
				load(b, paths)
			}
		})
	}
}

func TestAProjectMayBeTheDeletedWorkingFolder(t *testing.T) {
	paths := scratch(t, "")
	t.Chdir(paths.Data)
	must(t, os.Remove(paths.Data))
	for given, want := range map[string]string{".": paths.Data, "web": paths.Data + "/web", "..": paths.Home} {
		if got, err := ResolveProject(given); err != nil || got != want {
			t.Errorf("%s is %q: %v", given, got, err)
		}
	}
}
