package view

import (
	"slices"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

func TestLikeFindingsShareARowThatStandsForThemAll(t *testing.T) {
	finding := func(pid int, name string, v verdict.Verdict) verdict.Finding {
		p := &proc.Process{ID: proc.ID{PID: pid}}
		return verdict.Finding{
			Verdict: v, Members: []*proc.Process{p}, Main: p, Name: name, Project: "/code/shop", InReapAll: true,
			Age: 3 * time.Hour, Memory: 310 << 20, ReadyIn: 11*time.Minute + time.Second,
		}
	}
	found := &report.Report{Findings: []verdict.Finding{
		finding(1, "vite\x1b", verdict.KillReady), finding(2, "yes", verdict.KillReady), finding(3, "yes", verdict.KillReady),
		finding(4, "next dev", verdict.Quarantined),
	}}
	found.Findings[0].Ports, found.Findings[0].InReapAll = []int{5174}, false
	found.Findings[1].CPUPercent, found.Findings[2].CPUPercent = 99, 98

	found.Settle()
	var labels []string
	sections := GroupedSections(found)
	for _, row := range slices.Concat(sections[0].Rows, sections[1].Rows) {
		labels = append(labels, row.Label())
	}
	want := []string{"vite\ufffd · shop · :5174 · 3 h · 310 MB", "2× yes · shop · 197% CPU", "next dev · shop · asks you in 12 min"}
	if !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
	both := []proc.ID{{PID: 2}, {PID: 3}}
	if all := ActionOf(report.ReapAll).For(found, nil); all.Size() != "2 processes · 620 MB" || !slices.Equal(all.Targets(), both) {
		t.Errorf("%+v", all)
	}
	if got := Choices(found, sections[0].Rows[1].Findings)[0].Act(); got.Kind != report.Reap || !slices.Equal(got.Targets, both) {
		t.Errorf("%+v", got)
	}
}

func TestAPatternFromAClickIsShownAsItsProgram(t *testing.T) {
	for pattern, want := range map[string]string{settings.PatternFor("/a.b/vite"): "/a.b/vite", `vi\.te`: `vi\.te`, "a|b": "a|b"} {
		if got := Pattern(pattern); got != want {
			t.Errorf("%s is shown as %s", pattern, got)
		}
	}
}

func TestTreeDrawsChildrenUnderTheirParents(t *testing.T) {
	process := func(pid, parent int, name string) *proc.Process {
		return &proc.Process{ID: proc.ID{PID: pid}, Parent: parent, Name: name}
	}
	var lines []string
	for _, b := range Tree([]*proc.Process{process(2, 1, "npm"), process(3, 2, "sh"), process(4, 2, "tee"), process(5, 3, "vite")}) {
		lines = append(lines, b.Prefix+Command(b.Process))
	}
	if want := []string{"npm", "├─ sh", "│  └─ vite", "└─ tee"}; !slices.Equal(lines, want) {
		t.Errorf("got %q", lines)
	}
}

func TestOnlyTheHomeFolderBecomesATilde(t *testing.T) {
	for file, want := range map[string]string{
		"/home/ann": "~", "/home/ann/shop": "~/shop", "/home/anna": "/home/anna", "/srv/home/ann": "/srv/home/ann", "": "",
	} {
		if got := WithTilde(file, "/home/ann"); got != want {
			t.Errorf("%q became %q, want %q", file, got, want)
		}
	}
}
