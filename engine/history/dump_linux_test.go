package history

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/settings"
)

func sleeper(t *testing.T) proc.ID {
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	p, err := scan.Lookup(cmd.Process.Pid)
	must(t, err)
	return p.ID
}

// install makes a script the only program on the path. Whether a real debugger may attach differs between machines.
func install(t *testing.T, name, script string) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", folder)
}

func TestDumps(t *testing.T) {
	const coreFile = `for last; do :; done; core=${last#generate-core-file }; `
	for name, c := range map[string]struct {
		mode         settings.Forensics
		tool, script string
		holds, note  string
	}{
		"a stack":       {settings.StackDump, "eu-stack", `printf '#0 main \033[2J ` + token + `%s\n' "$DEBUGINFOD_URLS"`, "#0 main", ""},
		"gdb's stack":   {settings.StackDump, "gdb", `echo '#0 poll ()'`, "#0 poll", ""},
		"no debugger":   {settings.StackDump, "other", "", "  sleep  ", "Only a partial stack dump of PID %: neither eu-stack nor gdb is installed."},
		"no permission": {settings.StackDump, "gdb", "echo 'ptrace: Operation not permitted.' >&2; exit 1", "Thread", "Only a partial stack dump of PID %: the system does not let gdb attach to it."},
		"a huge stack":  {settings.StackDump, "eu-stack", "yes '#0 recurse' | head -n 99999", "#0 recurse", "Only a partial stack dump of PID %: it was cut at 256 KB."},
		"a core":        {settings.CoreDump, "gdb", coreFile + `echo memory >"$core"`, "memory", ""},
		"a huge core":   {settings.CoreDump, "gdb", coreFile + `exec dd if=/dev/zero of="$core" bs=1024 seek=600000 count=1`, "", "No core dump of PID %: it would be larger than 256 MB."},
		"a failed core": {settings.CoreDump, "gdb", coreFile + `echo half >"$core"; printf 'warning: x\nOut of luck.\n' >&2; exit 1`, "", "No core dump of PID %: gdb failed: Out of luck."},
	} {
		t.Run(name, func(t *testing.T) {
			id, folder := sleeper(t), filepath.Join(t.TempDir(), "my dumps")
			install(t, c.tool, c.script)
			t.Setenv("DEBUGINFOD_URLS", " inherited")
			records := []report.Record{{Processes: []report.Process{{ID: id}}}}
			dumper{mode: c.mode, folder: folder, toolTime: time.Minute, maxDelay: time.Minute}.dumpAll(records)
			r := records[0]
			if got, want := strings.Join(r.DumpNotes, "|"), strings.Replace(c.note, "%", strconv.Itoa(id.PID), 1); got != want {
				t.Errorf("the note is %q, want %q", got, want)
			}
			if want := min(len(c.holds), 1); len(r.Dumps) != want || len(filesIn(folder)) != want {
				t.Fatalf("the record has %q, and the folder %q", r.Dumps, filesIn(folder))
			}
			for _, path := range r.Dumps {
				data, err := os.ReadFile(path)
				must(t, err)
				info, err := os.Stat(path)
				must(t, err)
				text := string(data)
				if !strings.Contains(text, c.holds) || len(text) > maxStackBytes || info.Mode() != 0o600 {
					t.Errorf("mode %v, %d bytes: %.200q", info.Mode(), len(text), text)
				}
				if strings.Contains(text, token) || strings.Contains(text, "\x1b") || strings.Contains(text, "inherited") {
					t.Errorf("a secret, an escape or a variable got through: %q", text)
				}
			}
		})
	}
}

func TestAToolThatIsEndedLeavesItsTargetRunning(t *testing.T) {
	id := sleeper(t)
	stopped := func() bool {
		p, err := scan.Lookup(id.PID)
		must(t, err)
		return p.Stopped
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, _, err := runTool(ctx, id, "/bin/sh", "-c", "kill -STOP $0; exec sleep 600", strconv.Itoa(id.PID))
		ended <- err
	}()
	for deadline := time.Now().Add(time.Minute); !stopped(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the tool never stopped its target")
		}
	}
	cancel()
	if err := <-ended; !errors.Is(err, errTime) || stopped() {
		t.Errorf("the error is %v, and stopped is %v", err, stopped())
	}
}

func TestHungToolsShareOneDeadline(t *testing.T) {
	records := make([]report.Record, 3*toolsAtOnce)
	for i := range records {
		records[i].Processes = []report.Process{{ID: sleeper(t)}}
	}
	started := t.TempDir()
	install(t, "gdb", "touch '"+started+"'/$$; exec sleep 600")
	dumper{mode: settings.CoreDump, folder: t.TempDir(), toolTime: 300 * time.Millisecond, maxDelay: time.Minute}.dumpAll(records)
	for _, r := range records {
		if len(r.DumpNotes) != 1 || !strings.Contains(r.DumpNotes[0], errTime.Error()) {
			t.Errorf("the notes are %q", r.DumpNotes)
		}
	}
	if tools := filesIn(started); len(tools) > toolsAtOnce {
		t.Errorf("%d tools were started, so some after the deadline", len(tools))
	}
}
