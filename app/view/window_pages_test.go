package view

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func firstColumn(w *Window) string {
	var names []string
	for _, line := range w.Lines() {
		names = append(names, strings.TrimSpace(line.Cell(0)))
	}
	return strings.Join(names, ", ")
}

func (w *Window) sortByTitle(title string) {
	w.SortBy(slices.IndexFunc(w.Columns(), func(c Column) bool { return c.Title == title }))
}

// twoAgents are Claude Code with vite and tsc, and Codex with nothing. Each job has more memory than the one before.
func twoAgents() State {
	state := windowState()
	state.Jobs, state.AgentList = state.Report, &report.AgentList{Snapshot: state.Report.Snapshot}
	var owner job.Owner
	for i, name := range []string{"claude", "vite", "tsc", "codex"} {
		f := windowFinding(100*(i+1), verdict.Protected, name, "/code/shop")
		j := &job.Job{Kind: job.Task, Name: name, Members: f.Members, Finding: &f, Next: verdict.LeftAlone, Memory: uint64(i+1) << 20}
		if i%3 == 0 {
			j.Kind, owner = job.Agent, job.Owner{Kind: job.ByAgent, Agent: name, Process: f.Root()}
			agent := monitor.Agent{Seen: &monitor.Running{Own: f.Members, Memory: j.Memory}}
			agent.ID, agent.Type, agent.State = i+1, name, monitor.Working
			state.AgentList.Agents = append(state.AgentList.Agents, agent)
		}
		j.Owner = owner
		if name == "vite" {
			j.Ports = []job.Port{{Number: 5173, Job: j, Clients: []job.Client{{Name: "chrome"}}}, {Number: 24678, Job: j}}
		}
		state.Jobs.Jobs, state.Jobs.Ports = append(state.Jobs.Jobs, j), append(state.Jobs.Ports, j.Ports...)
	}
	return state
}

func TestColumnsSortByTheirAmountsAndThenGoBack(t *testing.T) {
	small, large, soon := windowFinding(100, verdict.KillReady, "small", ""), windowFinding(200, verdict.Protected, "large", ""), windowFinding(300, verdict.Quarantined, "soon", "")
	small.Memory, large.Memory, soon.Automatic, soon.ReadyIn = 900<<20, 2<<30, true, time.Minute
	var w Window
	w.SetState(windowState(small, large, soon))
	own := firstColumn(&w)
	for _, click := range []struct{ column, want, header string }{
		{"Memory", "large, small, soon", "Memory ▾"},
		{"Memory", "soon, small, large", "Memory ▴"},
		{"Next", "soon, small, large", "Next ▴"},
		{"Next", "large, small, soon", "Next ▾"},
		{"Next", own, "Next"},
	} {
		w.sortByTitle(click.column)
		if got := firstColumn(&w); got != click.want || !slices.Contains(w.Headers(), click.header) {
			t.Errorf("got %q under %q, want %q under %q", got, w.Headers(), click.want, click.header)
		}
	}
}

func TestJobsStayBelowTheirAgent(t *testing.T) {
	var w Window
	w.SetState(twoAgents())
	w.SetPage(agentsPage)
	w.sortByTitle("Memory")
	for filter, want := range map[string]string{
		"": "Codex, Claude Code, tsc, vite", "claude": "Claude Code, tsc, vite", ":24678": "Claude Code, vite", "codex": "Codex",
	} {
		w.SetFilter(filter)
		if firstColumn(&w) != want {
			t.Errorf("%q: got %q, want %q", filter, firstColumn(&w), want)
		}
	}
}

func TestAnAgentWithNoJobShowsItsProjectAsItsPlace(t *testing.T) {
	state := twoAgents()
	state.AgentList.Agents = state.AgentList.Agents[:1]
	agent := &state.AgentList.Agents[0]
	agent.Seen, agent.State, agent.Project, agent.Session = nil, monitor.Done, "/code/shop", "login-bug"
	if place := agentLines(state)[0].Cell(1); place != "shop" {
		t.Errorf("got %q", place)
	}
}

func TestAPortOpensAtOnceAndStopsOnlyAfterAQuestion(t *testing.T) {
	var w Window
	state := twoAgents()
	w.SetState(state)
	w.SetPage(portsPage)
	if got := w.Open(1); got != OpenURL("http://localhost:24678/") || w.Open(-1) != nil {
		t.Errorf("a double click asks for %v", got)
	}
	w.PointAt(0)
	menu := w.ContextMenu()
	question, _ := menu[slices.IndexFunc(menu, func(item Item) bool { return item.Label == "Stop…" })].Request.(Confirm)
	want := Act{Kind: report.StopJob, Targets: state.Jobs.Jobs[1].Targets()}
	if !strings.Contains(question.Text, ":5173 is open in chrome.") || !reflect.DeepEqual(question.Request, want) {
		t.Errorf("the question is %+v", question)
	}
	w.Select([]int{0, 1})
	w.PointAt(1)
	if len(w.ContextMenu()) > 0 || strings.Count(w.SelectedText(), "\tvite\t") != 2 {
		t.Errorf("two ports offer %v, and copy as %q", w.ContextMenu(), w.SelectedText())
	}
}

func TestTheButtonsForAllAskFirstAndNameWhatGoes(t *testing.T) {
	batched, single, agent := windowFinding(100, verdict.KillReady, "vite", "/code/shop"), windowFinding(200, verdict.KillReady, "postgres", ""),
		windowFinding(300, verdict.Protected, "claude", "/code/blog")
	batched.InReapAll, agent.Main.Program.Kind, agent.Main.Program.Agent = true, "agent", "claude"
	var w Window
	w.SetState(windowState(batched, single, agent))
	w.SetFilter("postgres")
	for page, want := range map[int]struct {
		text string
		act  Act
	}{
		leaksPage:  {"vite · shop", Act{Kind: report.ReapAll, Targets: proc.IDs(batched.Members)}},
		agentsPage: {"Claude Code · blog", Act{Kind: report.StopAll, Targets: []proc.ID{agent.Main.ID}}},
	} {
		w.SetPage(page)
		question, _ := w.Buttons()[len(w.Buttons())-1].Request.(Confirm)
		if !strings.HasPrefix(question.Text, want.text) || !reflect.DeepEqual(question.Request, want.act) {
			t.Errorf("on page %d: %+v", page, question)
		}
	}
}

func TestEveryPageIsWholeInEveryState(t *testing.T) {
	full := twoAgents()
	full.Report.Findings, full.Reaped = threeInAWindow().state.Report.Findings, []report.Record{{ID: 1, Name: "vite\x1b[2J\t", Command: "a\nb"}}
	for _, state := range []State{{}, windowState(), full} {
		for page := range pages {
			w := Window{Welcoming: true}
			w.SetState(state)
			w.SetPage(page)
			for position, line := range w.Lines() {
				w.Select([]int{position})
				if line.Heading {
					continue
				}
				if text := w.SelectedText(); strings.Count(text, "\t") != len(w.Columns())-1 || strings.ContainsAny(text, "\x1b\n") || w.Detail().Title == "" {
					t.Errorf("page %d: %q, with the detail %q", page, text, w.Detail())
				}
			}
			empty, _ := w.Empty()
			if (empty == "") != (state.Jobs != nil) || len(w.Buttons()) > MostButtons || len(w.Greeting().Buttons) > WelcomeButtons ||
				len(w.PauseMenu()) == 0 || len(w.SettingsMenu()) == 0 {
				t.Errorf("page %d: %q, with the buttons %v", page, empty, w.Buttons())
			}
		}
	}
}
