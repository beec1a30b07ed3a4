package agents

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryMarkerFires(t *testing.T) {
	for _, agent := range All() {
		for _, marker := range agent.Markers {
			value := strings.ReplaceAll(marker.Value, "*", "")
			if value == "" {
				value = "41"
			}
			if !IsVariable([]byte(marker.Name)) || !marker.accepts(value) {
				t.Errorf("%s: %+v is not read", agent.Type, marker)
			}
			marks := Marks(map[string]string{marker.Name: value}, nil)
			if fired := slices.ContainsFunc(marks, func(m Mark) bool { return m.Agent == agent.Type }); fired == (marker.Shows&OnlyBeside != 0) {
				t.Errorf("%s: %+v gives %+v", agent.Type, marker, marks)
			}
		}
	}
}

func TestModes(t *testing.T) {
	for line, want := range map[string]string{
		"claude": "interactive", "claude --resume abc": "interactive", "claude -p fix": "one turn", "codex -m o3 exec fix": "one turn",
		"codex resume": "interactive", "opencode run fix": "one turn", "gemini --yolo": "interactive", "gemini --prompt=fix": "one turn",
		"claude -cp fix": "one turn", "codex exec-server": "", "codex cloud list": "", "opencode ../shop": "interactive",
		"gemini fix": "", "goose run -t fix": "one turn", "kimi": "interactive", "kimi --some-flag": "",
	} {
		args, got := strings.Fields(line), ""
		if Of(args[0]).RunsOneTurn(args[1:]) {
			got += "one turn"
		}
		if Of(args[0]).IsInteractive(args[1:]) {
			got += "interactive"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestOnlyATasksOutputNamesARun(t *testing.T) {
	for file, want := range map[string]string{
		"/private/tmp/claude-501/-shop/run-1/tasks/a.output": "run-1", "/home/me/shop/run-1/tasks/a.output": "", "/tmp/claude-1/a.output": "", "": "",
	} {
		if mark, found := MarkOfOutput(file); mark.Run != want || found != (want != "") {
			t.Errorf("%q gives %+v", file, mark)
		}
	}
}
