package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/test/stage"
)

// What a busy day holds. At ten times its size, it has ten times as much of each.
const (
	dayAgents, dayWorktrees, dayRules = 10, 4, 20
	dayTabs, dayCompilers             = 150, 8
	dayFinished                       = 50 // agents that have come and gone in the week
)

// dayCommands are all that only look, and a sweep. PID stands for the waiting offer's, and PORT for a dev server's.
var dayCommands = []string{
	"reap", "reap preview", "reap preview --json", "reap run", "reap status", "reap top", "reap ports", "reap why PID", "reap why :PORT",
	"reap agents", "reap bar", "reap logs", "reap stats", "reap whitelist list",
}

func (b *bench) busyDay()    { b.day(1) }
func (b *bench) tenfoldDay() { b.day(10) }

// day times everything on a working day. The targets for clicks, hooks and the app are set for one of the usual size.
func (b *bench) day(times int) {
	if !b.canStage(times * b.size) {
		return
	}
	w := b.stageDay(times)
	defer w.Close()
	title := fmt.Sprintf("A busy day (%d working agents, %d rules, %d processes)", times*dayAgents, times*dayRules, w.size)
	b.unjudged = times > 1
	defer func() { b.unjudged = false }()

	// With the app running, as it is on such a day.
	hasApp := b.canShowApp("the app on a busy day")
	if hasApp {
		w.desktop = b.launch(w.World)
		b.heading("%s: the app", title)
		b.judgeMemory(b.judgeApp("CPU", w.desktop, 0.15))
	}
	b.heading("%s: the commands", title)
	commands := b.beside(w, dayCommands...)
	b.show(psLine, span(commands[0].ps))
	for _, c := range commands {
		figure := fmt.Sprintf("%s  %5.2f × ps", span(c.took), ratio(c.took, c.ps))
		b.judgeAtAnySize(c.name, figure, "at most 0.50 × ps", c.took <= c.ps/2)
	}
	if hasApp {
		b.heading("%s: a click in the tray", title)
		b.timeClicks(w.desktop)
	}
	b.heading("%s: a key in the TUI", title)
	press, quit := b.openTUI(w)
	b.within("Tab", b.medians(press)[0], instant)
	quit()
	b.heading("%s: the hooks", title)
	b.timeHooks(w.World)
}

func (b *bench) stageDay(times int) *scene {
	w := &scene{World: stage.NewWithAccount(b)}
	w.Settings("quarantine = \"1s\"\n" + menuRules(times*dayRules))
	worktrees := makeWorktrees(w.World, times*dayWorktrees)
	for i := range times * dayAgents {
		var tasks []*stage.Actor
		if i < 2*len(worktrees) && i%2 == 0 {
			server := stage.DevServer()
			w.server, tasks = server.Leaf(), append(tasks, stage.ToolShell("npm run dev", server))
		}
		agent := workingAgent(i, tasks...)
		agent.Dir = worktrees[i/2%len(worktrees)]
		w.Start(stage.Terminal(agent))
	}
	for range times {
		w.Start(browser(dayTabs), stage.Terminal(build(dayCompilers)))
		w.leaks = append(w.leaks, waitingOffer(w.World))
	}
	w.size = b.fill(w.World, times*b.size)
	w.SweepUntil("the offer to wait", func() bool { return w.Preview().Of(w.leaks[0]).Verdict == "kill-ready" })

	db := store.At(w.Paths().Data)
	var week []report.Record
	for n, count := 0, times*7*reapedDaily; n < count; n++ {
		week = append(week, pastRecord(w, n, time.Now().Add(-time.Duration(count-n)*(7*24*time.Hour/time.Duration(count)))))
	}
	b.must(db.Begin(week))
	b.must(db.Finish(week))
	b.must(addFinished(db, w.Project, times*dayFinished))
	b.must(db.Close())
	return w
}

// workingAgent is Claude Code or Codex, by turns, with three MCP servers.
func workingAgent(n int, tasks ...*stage.Actor) *stage.Actor {
	children := slices.Concat(servers(3), tasks)
	agent := stage.ClaudeSession(stage.NewSession(), "busy", children...)
	if n%2 == 1 {
		agent = stage.Codex(servers(3)...)
	}
	agent.Role = stage.Turns
	return agent
}

// makeWorktrees writes what git would, and returns the folders. The first is the repository itself.
func makeWorktrees(w *stage.World, count int) []string {
	w.WriteFile("{project}/.git/HEAD", "ref: refs/heads/main\n")
	folders := []string{w.Project}
	for i := 1; i < count; i++ {
		name := "feature-" + strconv.Itoa(i)
		folder, notes := w.Mkdir("{project}-"+name), w.Path("{project}/.git/worktrees/"+name)
		w.WriteFile(notes+"/HEAD", "ref: refs/heads/"+name+"\n")
		w.WriteFile(notes+"/commondir", "../..\n")
		w.WriteFile(notes+"/gitdir", folder+"/.git\n")
		w.WriteFile(folder+"/.git", "gitdir: "+notes+"\n")
		folders = append(folders, folder)
	}
	return folders
}

// browser has processes with command lines of 1 KB, as Chrome has.
func browser(processes int) *stage.Actor {
	const line = "/opt/google/chrome/chrome {home}/apps/main"
	var flags strings.Builder
	for i := range 25 {
		fmt.Fprintf(&flags, " --enable-feature-%d=SomeLongValue%d,Another", i, i)
	}
	root := stage.Program(line).With(stage.Cheaply)
	for range processes - 1 {
		root.Children = append(root.Children, stage.Program(line+" --type=renderer"+flags.String()).With(stage.Cheaply))
	}
	return root
}

// build starts short-lived processes as a parallel build does. They sleep, or they would be all that is measured.
func build(compilers int) *stage.Actor {
	root := stage.Program("make -j" + strconv.Itoa(compilers))
	for range compilers {
		root.Children = append(root.Children, &stage.Actor{Args: []string{"sh", "-c", "while sleep 0.5; do :; done"}, Role: stage.Real})
	}
	return root
}

// waitingOffer is a job that an agent has left, which only the user may stop.
func waitingOffer(w *stage.World) *stage.Actor {
	job := stage.Program("python3 -m http.server").With(func(a *stage.Actor) { a.Listen = stage.AnyPort })
	w.Orphan(stage.Detached(job))
	return job
}

// menuRules are rules as "Always Reap These" writes them. They match nothing.
func menuRules(count int) string {
	var rules strings.Builder
	for i := range count {
		fmt.Fprintf(&rules, "[[rule]]\ntier = 'always-kill'\npattern = '''(^|[\\s/\"'])tool%d($|[\\s/\"'])'''\nproject = '~/code/p%d'\n", i, i)
	}
	return rules.String()
}

// addFinished lists agents that ended an hour ago.
func addFinished(db *store.Store, project string, count int) error {
	return db.UpdateRoster(func(r *monitor.Roster) error {
		for range count {
			entry := monitor.Entry{Type: "claude", Project: project, State: monitor.Done, Ended: true, Run: stage.NewSession()}
			if _, err := r.Add(entry, time.Now().Add(-time.Hour)); err != nil {
				return err
			}
		}
		return nil
	})
}
