package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/test/stage"
)

type alarmJSON struct {
	Kind, Message, Path string
	PID                 int
}

func alarmsIn(t *testing.T, w *stage.World, args ...string) []alarmJSON {
	t.Helper()
	var status struct{ Alarms []alarmJSON }
	if err := json.Unmarshal([]byte(w.Reap(append(args, "--json")...)), &status); err != nil || status.Alarms == nil {
		t.Fatalf("no list of alarms: %v", err)
	}
	return status.Alarms
}

// awaitAlarm waits for an alarm, and fails if there is any other.
func awaitAlarm(t *testing.T, w *stage.World, kind string, pid int) (alarm alarmJSON) {
	t.Helper()
	var alarms []alarmJSON
	w.Until("an alarm", func() bool { alarms = alarmsIn(t, w); return len(alarms) > 0 })
	if len(alarms) != 1 || alarms[0].Kind != kind || alarms[0].PID != pid {
		t.Fatalf("want one %s alarm for PID %d, have %+v", kind, pid, alarms)
	}
	return alarms[0]
}

func growing(line string) *stage.Actor {
	return stage.Program(line).With(func(a *stage.Actor) { a.Role, a.MemoryMB = stage.Grow, 50 })
}

func sparseFile(t *testing.T, w *stage.World, path string, size int64) string {
	t.Helper()
	path = w.WriteFile(path, "")
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARunawayIsNamedWithNoAppAndStoppedOnlyIfTheUserWantsThat(t *testing.T) {
	w := stage.New(t)
	w.Settings(`runaway_memory = "40M"`)
	hog, own := growing("hog"), growing("blender")
	steady := stage.Program("steady").With(func(a *stage.Actor) { a.MemoryMB = 200 })
	claude := stage.Claude(stage.ToolShell("steady", steady), stage.ToolShell("hog", hog))
	w.Start(stage.Terminal(claude, own))

	awaitAlarm(t, w, "memory", hog.PID)
	if page := w.Reap(); !strings.Contains(page, "Alarm: hog, which Claude Code started") {
		t.Errorf("`reap` says:\n%s", page)
	}
	w.Reap("run")
	if !hog.Alive() {
		t.Fatal("it was stopped unasked")
	}
	w.Settings("runaway_memory = \"40M\"\nstop_runaways = true")
	w.SweepUntilGone(hog)
	if !steady.Alive() || !claude.Alive() || !own.Alive() {
		t.Error("more than the runaway was stopped")
	}
	if logs := w.Reap("logs", "--json"); !strings.Contains(logs, `"decided_by":"stop_runaways"`) {
		t.Errorf("the history is %s", logs)
	}
	if alarms := alarmsIn(t, w, "status"); len(alarms) > 0 {
		t.Errorf("still raised: %+v", alarms)
	}
}

func TestAJobThatCollectsNoChildrenRaisesAnAlarm(t *testing.T) {
	w := stage.New(t)
	// The children end once their parent has become a program that never waits for them.
	const script = `mkfifo gate; exec 3<>gate 4<gate; i=0; while [ $i -lt 200 ]; do (exec 3>&-; read x <&4) & i=$((i+1)); done; exec sleep 600 3>&-`
	parent := &stage.Actor{Args: []string{"/bin/sh", "-c", script}, Role: stage.Real}
	w.Start(stage.Terminal(stage.Claude(stage.ToolShell("./build", parent))))
	if alarm := awaitAlarm(t, w, "processes", parent.PID); !strings.Contains(alarm.Message, "200 zombies") {
		t.Error(alarm.Message)
	}
}

func TestOutputThatGrowsPastAGigabyteRaisesAnAlarm(t *testing.T) {
	w := stage.New(t)
	logger := stage.Program("logger").With(func(a *stage.Actor) { a.Role = stage.Write })
	shell := stage.ToolShell("logger", logger)
	w.Start(stage.Terminal(stage.Claude(shell)))
	if alarms := alarmsIn(t, w); len(alarms) > 0 {
		t.Fatalf("%+v", alarms)
	}
	if err := os.Truncate(w.Path(shell.Log), 1<<30); err != nil {
		t.Fatal(err)
	}
	awaitAlarm(t, w, "disk", logger.PID)
	w.Kill(logger)
	w.Until("the alarm to clear", func() bool { return len(alarmsIn(t, w)) == 0 })
}

func TestRemoveDeletesOnlyTheUnusedOutputOfAnEndedRun(t *testing.T) {
	w := stage.New(t)
	owner, err := os.Stat(w.Home)
	if err != nil {
		t.Fatal(err)
	}
	runs := "{tmp}/claude-" + strconv.Itoa(int(owner.Sys().(*syscall.Stat_t).Uid)) + "/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.Path("{project}"), "-")
	const large = 101 << 20
	output, open := sparseFile(t, w, runs+"/ended/tasks/a.output", large), sparseFile(t, w, runs+"/ended/tasks/b.output", 1)
	tasks, elsewhere := filepath.Dir(output), sparseFile(t, w, "{project}/tasks/data.output", large)
	kept := []string{
		open, elsewhere, tasks + "/link.output", sparseFile(t, w, tasks+"/notes.txt", 1),
		sparseFile(t, w, runs+"/living/tasks/c.output", large), sparseFile(t, w, runs+"/small/tasks/d.output", 1<<20),
	}
	if err := errors.Join(os.Symlink(elsewhere, tasks+"/link.output"), os.Symlink(w.Path("{project}"), w.Path(runs+"/linked"))); err != nil {
		t.Fatal(err)
	}
	// An agent may own what was written after it started, and its start is known only to a clock tick.
	earlier := time.Now().Add(-time.Minute)
	if err := errors.Join(os.Chtimes(output, earlier, earlier), os.Chtimes(open, earlier, earlier)); err != nil {
		t.Fatal(err)
	}
	reader := stage.Program("less").With(func(a *stage.Actor) { a.Holds = open })
	w.Start(stage.Terminal(stage.ClaudeSession("living", "idle"), reader))

	alarm := awaitAlarm(t, w, "disk", 0)
	if !strings.HasSuffix(alarm.Path, "/ended/tasks") {
		t.Fatalf("%+v", alarm)
	}
	if result := w.Run("reap", "do", "remove-output", "--yes", filepath.Dir(elsewhere)); !strings.Contains(result.String(), "no alarm is about") {
		t.Errorf("for another folder: %v", result)
	}
	if result := w.Run("reap", "do", "remove-output", "--yes").String(); !strings.Contains(result, "Removed 101 MB") || !strings.Contains(result, "b.output was left") {
		t.Error(result)
	}
	isGone := func(path string) bool { _, err := os.Lstat(path); return err != nil }
	if !isGone(output) || slices.ContainsFunc(kept, isGone) || len(alarmsIn(t, w)) > 0 {
		t.Error("the wrong files were removed, or the alarm is still raised")
	}
}
