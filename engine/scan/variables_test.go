package scan

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func isMarker(name []byte) bool { return string(name) == "MARK" || string(name) == "OTHER_MARK" }

func TestOnlyWholeMarkersArePicked(t *testing.T) {
	names := rapid.SampledFrom([]string{"MARK", "OTHER_MARK", "MARKS", "mark", "TOKEN", "PATH", "HOME", ""})
	values := rapid.SampledFrom([]string{"", "1", "MARK=1", "a\nHOME=/", "\xff", strings.Repeat("x", valueLimit), strings.Repeat("x", valueLimit+1)})
	rapid.Check(t, func(t *rapid.T) {
		environment := rapid.MapOf(names, values).Draw(t, "environment")
		data := []byte("the rest of a title\x00\x00")
		for name, value := range environment {
			data = append(data, name+"="+value+"\x00"...)
		}
		_, hasPath := environment["PATH"]
		_, hasHome := environment["HOME"]
		maps.DeleteFunc(environment, func(name, value string) bool { return !isMarker([]byte(name)) || len(value) > valueLimit })
		if picked, hidden := pickVariables(data, isMarker); !maps.Equal(picked, environment) || hidden == (hasPath || hasHome) {
			t.Fatalf("%q gives %q, hidden: %v", data, picked, hidden)
		}
	})
}

func FuzzVariables(f *testing.F) {
	for _, data := range []string{"", "PATH=/bin\x00MARK=1\x00TOKEN=secret\x00", "MARK", "=\x00MARK==\x00MARK=2"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		picked, _ := pickVariables(data, isMarker)
		for name, value := range picked {
			whole := bytes.Contains([]byte("\x00"+string(data)+"\x00"), []byte("\x00"+name+"="+value+"\x00"))
			if !whole || !isMarker([]byte(name)) || strings.Contains(value, "\x00") || len(value) > valueLimit {
				t.Fatalf("%s=%q was picked", name, value)
			}
		}
	})
}

func TestTheFirstFolderIsPWDAlone(t *testing.T) {
	for data, want := range map[string]string{"OLDPWD=/old\x00PWD=/my shop\x00": "/my shop", "NOTE=PWD=/x\x00": "", "": ""} {
		if got := startedIn([]byte(data)); got != want {
			t.Errorf("%q gives %q", data, got)
		}
	}
}
