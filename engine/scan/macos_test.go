package scan

import (
	"fmt"
	"maps"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/scan/xnu"
	"agentreaper/engine/scan/xnu/xnutest"
)

// macScene stages a machine, and returns the process whose fate is in question.
type macScene struct {
	name, want string
	stage      func(*macRig) macProcess
}

// ending ends owners, and returns p.
func ending(p macProcess, owners ...macProcess) macProcess {
	for _, owner := range owners {
		owner.Exit()
	}
	return p
}

var macLeaks = []macScene{
	{"a server behind npx whose agent was killed", "reaped as severed", func(r *macRig) macProcess {
		agent := r.claude()
		npx := r.server(agent, macNode, "/opt/homebrew/bin/npx", "-y", "@modelcontextprotocol/server-filesystem")
		npx.Retitle("npm exec @modelcontextprotocol/server-filesystem")
		return ending(npx.Start(macNode, macPackages+"mcp-server-filesystem"), agent)
	}},
	{"a server whose stderr was a window that has closed", "reaped as severed", func(r *macRig) macProcess {
		shell, closeIt := r.window()
		agent := claudeIn(shell)
		server := r.server(agent, xnutest.Home+"/bin/tickets")
		server.Files[2] = shell.Files[2]
		r.sweep()
		closeIt()
		return ending(server, agent)
	}},
	{"an unmarked server on pipes, in Python's own app bundle", "reaped as severed", func(r *macRig) macProcess {
		shell, _ := r.window()
		agent := typed(shell, "/opt/homebrew/Caskroom/codex/0.99.0/codex-aarch64-apple-darwin")
		server := agent.Start(macPython, xnutest.Home+"/.cache/uv/archive-v0/x/bin/mcp-server-git")
		server.Files[0], agent.Files[3] = r.Pipe()
		agent.Files[4], server.Files[1] = r.Pipe()
		agent.Files[5], server.Files[2] = r.Pipe()
		return ending(server, agent)
	}},
	{"a server behind a shell that hides its variables", "reaped as severed", func(r *macRig) macProcess {
		agent := r.claude()
		server := r.server(agent, "/bin/bash", "-c", "tickets").Start(xnutest.Home + "/bin/tickets")
		r.sweep()
		return ending(server, agent)
	}},
	{"an agent that outlived its window", "reaped as severed", func(r *macRig) macProcess {
		shell, closeIt := r.window()
		agent := claudeIn(shell)
		agent.Hold(shell.Files[0])
		r.server(agent, macNode, macPackages+"mcp-server-memory")
		closeIt()
		return agent
	}},
	{"an agent whose editor crashed", "reaped as severed", func(r *macRig) macProcess {
		editor := r.Job("/Applications/Visual Studio Code.app/Contents/MacOS/Electron")
		exe := xnutest.Home + "/.vscode/extensions/anthropic.claude-code-2.1.358-darwin-arm64/resources/native-binary/claude"
		return ending(r.wired(editor, exe, "--output-format", "stream-json", "--input-format", "stream-json"), editor)
	}},
	{"headless Chrome whose driver and agent are gone", "reaped as abandoned", func(r *macRig) macProcess {
		agent := r.claude()
		driver := r.background(agent, macNode, "shots.js")
		chrome := r.wired(driver, macChrome, "--headless=new", "--remote-debugging-port=0",
			"--user-data-dir=/var/folders/zz/k3_9/T/puppeteer_dev_chrome_profile-Zq81").Setsid()
		chrome.Hold(r.Listen("127.0.0.1:50411"))
		r.Windows = []xnu.Window{{Owner: chrome.PID}} // hidden, which the list does not tell from minimised
		return ending(chrome.Start(macRenderer, "--type=renderer"), driver, agent)
	}},
	{"the idle task of a killed agent", "reaped as abandoned", func(r *macRig) macProcess {
		r.interval = 20 * time.Second
		agent := r.claude()
		server, _ := r.vite(r.task(agent, "npm run dev"))
		return ending(server, agent)
	}},
}

var macDoubts = []macScene{
	{"a server that collects the output of a detached job", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		server := r.server(agent, xnutest.Home+"/bin/tickets")
		shell := r.wired(server, "/bin/sh", "-c", "train &")
		shell.Start(xnutest.Home + "/bin/train").Setsid()
		return ending(server, shell, agent)
	}},
	{"an idle dev server, swept too seldom to see every client", "offered", func(r *macRig) macProcess {
		r.interval = 45 * time.Second
		agent := r.claude()
		server, _ := r.vite(r.task(agent, "npm run dev"))
		return ending(server, agent)
	}},
	{"a task of Apple's programs alone, known by its shell's arguments", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		return ending(r.task(agent, "sleep 9999").Start("/bin/sleep", "9999"), agent)
	}},
	{"a background job of an agent that has ended", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		return ending(r.background(agent, macNode, "worker.js"), agent)
	}},
	{"a daemon that called exec as an orphan, and so looks like a job before 15.4", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		return ending(r.background(agent, "/usr/bin/nohup").Setsid().Exec(macNode, "worker.js"), agent)
	}},
	{"a job with hidden variables that was seen under its agent", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		shell := r.task(agent, "sleep 9999 &")
		job := shell.Start("/bin/sleep", "9999")
		r.sweep()
		return ending(job, shell, agent)
	}},
	{"the same, never seen there, whose stderr names the session", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		job := r.background(agent, "/usr/bin/yes")
		job.Files[1] = r.Launchd.Files[1]
		return ending(job, agent)
	}},
	{"the same, with all its output discarded", "no finding", func(r *macRig) macProcess {
		agent := r.claude()
		job := r.background(agent, "/bin/sleep", "9999")
		job.Files[1], job.Files[2] = r.Launchd.Files[1], r.Launchd.Files[2]
		return ending(job, agent)
	}},
	{"a leftover, beside a system process with a long name that cannot be read", "offered", func(r *macRig) macProcess {
		r.Job("/System/Library/PrivateFrameworks/Spotlight.framework/spotlightknowledged").ArgsRefused = true
		r.Job("/usr/libexec/knowledgeconstructiond").ArgsRefused = true
		agent := r.claude()
		return ending(r.background(agent, macNode, "worker.js"), agent)
	}},
	{"a silent loop under a living agent", "offered", func(r *macRig) macProcess {
		loop := r.background(r.claude(), "/opt/homebrew/bin/gyes")
		r.between = func() { loop.Ticks += 600 * 24_000_000 }
		return loop
	}},
	{"a task that keeps running short commands", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		shell := r.task(agent, "while :; do make -s; done")
		r.between = func() { shell.ChildTicks += 60 * 24_000_000 }
		return ending(shell, agent)
	}},
}

var macWanted = []macScene{
	{"an agent below root's login", "protected: live-terminal", (*macRig).claude},
	{"the server of a living agent", "protected: live-terminal", func(r *macRig) macProcess {
		return r.server(r.claude(), macNode, macPackages+"mcp-server-memory")
	}},
	{"the background job of a living agent", "protected: agent-lives", func(r *macRig) macProcess {
		return r.background(r.claude(), macPython, "-m", "pytest")
	}},
	{"the same, started after the clock was set back", "protected: agent-lives", func(r *macRig) macProcess {
		agent := r.claude()
		r.Now = r.Now.Add(-time.Hour)
		return r.background(agent, macPython, "-m", "pytest")
	}},
	{"a dead agent's busy task, whose work began after the clock was set back", "offered", func(r *macRig) macProcess {
		agent := r.claude()
		shell := r.task(agent, "./train")
		r.Now = r.Now.Add(-time.Hour)
		work := shell.Start(macPython, "train.py")
		r.between = func() { work.Ticks += 600 * 24_000_000 }
		return ending(shell, agent)
	}},
	{"the server of a desktop app", "protected: live-owner", func(r *macRig) macProcess {
		return r.wired(r.Job("/Applications/Claude.app/Contents/MacOS/Claude"), macNode, macPackages+"mcp-server-memory")
	}},
	{"a LaunchAgent with a server's name and dead pipes", "protected: service", func(r *macRig) macProcess {
		job := r.Job(macNode, macPackages+"mcp-server-github")
		job.Files[0], _ = r.Pipe()
		_, job.Files[1] = r.Pipe()
		return job
	}},
	{"an agent that launchd runs on a schedule", "protected: service", func(r *macRig) macProcess {
		return r.Job("/bin/sh", "-c", "claude -p nightly").Exec("/opt/homebrew/bin/claude", "-p", "nightly")
	}},
	{"Chrome from the Dock", "no finding", func(r *macRig) macProcess { return r.Job(macChrome).Start(macRenderer, "--type=renderer") }},
	{"Chrome with a window, left by an agent", "protected: interactive-app", func(r *macRig) macProcess {
		agent := r.claude()
		return ending(r.background(agent, macChrome, "http://localhost:5173"), agent)
	}},
	{"an app that no catalogue knows, left by an agent", "protected: interactive-app", func(r *macRig) macProcess {
		agent := r.claude()
		return ending(r.background(agent, "/Applications/Quill Sketch.app/Contents/MacOS/Quill Sketch"), agent)
	}},
	{"a window with no bundle, left by an agent", "protected: interactive-app", func(r *macRig) macProcess {
		agent := r.claude()
		editor := r.background(agent, xnutest.Home+"/bin/sketch")
		r.Windows = []xnu.Window{{Owner: editor.PID}}
		return ending(editor, agent)
	}},
	{"a dead agent's server with a tab open", "protected: in-use", func(r *macRig) macProcess {
		agent := r.claude()
		server, listener := r.vite(r.task(agent, "npm run dev"))
		r.Job(macChrome).Files[3], server.Files[4] = r.Connect(listener)
		return ending(server, agent)
	}},
	{"the same, with a client that has just left", "protected: in-use", func(r *macRig) macProcess {
		agent := r.claude()
		server, _ := r.vite(r.task(agent, "npm run dev"))
		r.Departed = [][2]netip.AddrPort{{netip.MustParseAddrPort("[::1]:50900"), netip.MustParseAddrPort("[::1]:5173")}}
		return ending(server, agent)
	}},
	{"a dead agent's build that still writes", "protected: working", func(r *macRig) macProcess {
		agent := r.claude()
		build := r.task(agent, "make").Start("/usr/bin/make")
		r.between = func() { build.Files[1].Size += 4096 }
		return ending(build, agent)
	}},
	{"a dead agent's task that runs sudo", "protected: not-ours", func(r *macRig) macProcess {
		agent := r.claude()
		shell := r.task(agent, "sudo softwareupdate -ia")
		shell.Start("/usr/bin/sudo", "softwareupdate", "-ia").UID = 0
		return ending(shell, agent)
	}},
	{"a server with a file on a disk that was pulled out", "protected: unknown", func(r *macRig) macProcess {
		agent := r.claude()
		server := r.server(agent, macNode, macPackages+"mcp-server-memory")
		server.Hold(r.Log("/Volumes/stick/memory.json")).Revoked = true
		return ending(server, agent)
	}},
	{"a leftover, beside what may be an agent with a long name that cannot be read", "protected: unknown", func(r *macRig) macProcess {
		r.Job("/opt/homebrew/Caskroom/codex/0.99.0/codex-aarch64-apple-darwin").ArgsRefused = true
		agent := r.claude()
		return ending(r.background(agent, macNode, "worker.js"), agent)
	}},
	{"the job of a living agent, seen from the sandbox that hides the agent", "protected: unknown", func(r *macRig) macProcess {
		job := r.background(r.claude(), macNode, "worker.js")
		r.InSandbox, job.Sandboxed = true, true
		return job
	}},
	{"a server whose descriptors are refused", "protected: unknown", func(r *macRig) macProcess {
		agent := r.claude()
		r.Intercept = func(call string, _ int) error { return map[string]error{"proc_pidfdinfo": syscall.EPERM}[call] }
		return ending(r.server(agent, macNode, macPackages+"mcp-server-memory"), agent)
	}},
}

func TestVerdictsOnMacOS(t *testing.T) {
	for _, scenes := range [][]macScene{macLeaks, macDoubts, macWanted} {
		for _, scene := range scenes {
			for _, version := range []string{"14", "15.4"} {
				t.Run(fmt.Sprintf("%s on %s", scene.name, version), func(t *testing.T) {
					r := newMacRig(t)
					r.Before154 = version == "14"
					if got, reason := r.outcome(scene.stage(r)); got != scene.want {
						t.Errorf("got %q (%s), want %q", got, reason, scene.want)
					}
				})
			}
		}
	}
}

func TestAQuietSweepCostsTheSameOnAnyMac(t *testing.T) {
	quiet := func(apps int) map[string]int {
		r := newMacRig(t)
		r.server(r.claude(), macNode, macPackages+"mcp-server-memory")
		for range apps {
			r.Job("/System/Library/CoreServices/helperd")
			r.Job("/usr/libexec/rootd").UID = 0
			app := r.Job("/Applications/Notes Plus.app/Contents/MacOS/Notes Plus")
			app.Start(macNode, "extension.js")
		}
		r.sweep()
		t.Logf("%d processes, first sweep: %v", 4*apps+6, r.Calls())
		r.sweep()
		return r.Calls()
	}
	small, large := quiet(1), quiet(250)
	t.Logf("quiet sweep: %v", large)
	if !maps.Equal(small, large) || large["kern.proc.all"] != 1 {
		t.Errorf("%v on a small Mac, %v on a large one", small, large)
	}
}

func TestALeaksStrayPipeIsNotFollowedAtEverySweep(t *testing.T) {
	quiet := func(apps int) map[string]int {
		r := newMacRig(t)
		agent := r.claude()
		server := r.server(agent, macNode, macPackages+"mcp-server-memory")
		server.Files[9], r.Job("/usr/local/bin/editor").Files[9] = r.Pipe()
		agent.Exit()
		r.Now = r.Now.Add(time.Minute)
		for range apps {
			r.Job("/usr/local/bin/helperd")
		}
		r.sweep()
		r.Calls()
		r.sweep()
		return r.Calls()
	}
	if small, large := quiet(2), quiet(250); !maps.Equal(small, large) {
		t.Errorf("%v on a small Mac, %v on a large one", small, large)
	}
}
