package mac

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func TestOnlyABuildWithTheFlagMayStart(t *testing.T) {
	file, err := os.ReadFile("../../scripts/darwinkit-flag")
	if err != nil {
		t.Fatal(err)
	}
	key, value, _ := strings.Cut(strings.TrimSpace(string(file)), "=")
	with := func(key, value string) *debug.BuildInfo {
		return &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: key, Value: value}}}
	}
	if err := checkBuild(with(key, value)); err != nil {
		t.Errorf("with the Makefile's flag: %v", err)
	}
	objcAlone := with(key, "github.com/progrium/darwinkit/objc=-d=variablemakehash=qn")
	for _, build := range []*debug.BuildInfo{nil, {}, objcAlone, with(key, "-l"), with(key, "-d=variablemakehash=qn"), with("-ldflags", value)} {
		if err := checkBuild(build); err == nil || !strings.Contains(err.Error(), value) {
			t.Errorf("%v: got %v, want an error that gives the flag", build, err)
		}
	}
}
