package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/test/stage"
)

// typed runs a line in an interactive shell.
func typed(t *testing.T, w *stage.World, line string) *keyboard {
	t.Helper()
	k := onKeyboard(t, w, "bash", "--norc", "--noediting", "-i")
	k.press(line+"\n", "")
	return k
}

// shellAs puts a copy of the shell in the project, under an agent's name.
func shellAs(t *testing.T, w *stage.World, name string) {
	t.Helper()
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	if output, err := w.Command("cp", shell, filepath.Join(w.Project, name)).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	// macOS kills a copy of one of its own programs at launch, until it is signed again.
	if runtime.GOOS == "darwin" {
		wantExit(t, w.Run("codesign", "--force", "--sign", "-", name), 0)
	}
}

func TestAFullScreenAgentEndsByTermAndSavesItsState(t *testing.T) {
	for name, wrapper := range map[string]string{"alone": "", "under a guard": "reap guard -- "} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t, "")
			w.Settings(longGrace)
			shellAs(t, w, "opencode")
			w.WriteFile("{project}/screen", `trap 'stty sane; echo saved > state; exit' TERM; stty raw; echo drawn$?; while :; do sleep 1; done`)
			k := typed(t, w, wrapper+"./opencode screen")
			k.press("", "drawn0")
			w.Background(w.Command("reap", "stop-all", "--yes"))
			w.Until("the state to be saved", func() bool {
				state, _ := os.ReadFile(filepath.Join(w.Project, "state"))
				return string(state) == "saved\n"
			})
		})
	}
}

func TestStopAllLeavesNoGuardSuspended(t *testing.T) {
	w := parallelWorld(t, "")
	claude := stage.Claude().With(deafToTerm)
	w.WriteFile("{project}/script", "reap guard -- "+strings.Join(w.Line(claude), " ")+"; echo the script went on")
	k := typed(t, w, "sh script")
	w.Await(claude)
	w.Reap("stop-all", "--yes")
	k.press("", "the script went on")
}

func TestStopAllLeavesNoGuardSuspendedWhoseAgentHasNoInput(t *testing.T) {
	w := parallelWorld(t, "")
	claude := stage.Claude().With(deafToTerm)
	k := typed(t, w, "reap guard -- "+strings.Join(w.Line(claude), " ")+" </dev/null")
	w.Await(claude)
	guard, err := scan.Lookup(claude.PID)
	if err == nil {
		guard, err = scan.Lookup(guard.Parent)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Reap("stop-all", "--yes")
	w.Until("the guard to exit", func() bool { return !stop.Alive(guard.ID) })
	k.press("echo back$?\n", "back1")
}

func TestStopAllCoversTheDetachedJobsOfAGuardedAgent(t *testing.T) {
	w := parallelWorld(t, "")
	job, own := stage.Daemon("sleep 5"), stage.Program("sleep 6")
	claude := stage.Claude(stage.Detached(job))
	// The guard's command outlives the agent, so no teardown helps.
	script := "(" + strings.Join(w.Line(own), " ") + " &); " + strings.Join(w.Line(claude), " ") + "; sleep 600"
	w.Background(w.Command("reap", "guard", "--", "sh", "-c", script))
	w.Await(claude)
	w.Await(own)
	wantExit(t, w.Run("reap", "stop-all", "--yes"), 0, "started by Claude Code", "None is left.")
	wantGone(t, claude, job)
	wantAlive(t, own)
}

func TestStopAllCoversADetachedJanitor(t *testing.T) {
	w := parallelWorld(t, "")
	link := filepath.Join(w.Project, "janitor")
	if err := os.Symlink(w.Command("reap").Path, link); err != nil {
		t.Fatal(err)
	}
	job := stage.Program("sleep 5")
	janitor := &stage.Actor{Args: slices.Concat([]string{link, "--init", "--"}, w.Line(job)), Role: stage.Real}
	w.Start(stage.Terminal(stage.Claude(stage.Detached(janitor))))
	w.Await(job)
	w.Reap("stop-all", "--yes")
	wantGone(t, job)
}
