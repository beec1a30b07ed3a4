package front

import (
	"slices"
	"testing"

	"agentreaper/engine/proc"
)

func TestTheClientOnTheSessionComesBeforeTheLatest(t *testing.T) {
	const clients = "100 11 $0 /dev/pts/1\n300 12 $1 /dev/pts/2\n200 13 $0 /dev/pts/3\nnonsense"
	for session, want := range map[string]int{"$0": 13, "$1": 12, "$2": 12} {
		if chosen, _ := chooseClient(clients, session); chosen.pid != want {
			t.Errorf("for %s, chose %+v", session, chosen)
		}
	}
	if chosen, found := chooseClient("", "$0"); found {
		t.Errorf("chose %+v of none", chosen)
	}
}

func TestTheAppThatAMacOpens(t *testing.T) {
	claude := &proc.Process{Exe: "/opt/homebrew/bin/claude"}
	helper := &proc.Process{Exe: "/Applications/Code.app/Contents/Frameworks/Code Helper.app/Contents/MacOS/Code Helper"}
	marked := &proc.Process{Env: map[string]string{"__CFBundleIdentifier": "com.googlecode.iterm2"}}
	for _, test := range []struct {
		line []*proc.Process
		want []string
	}{
		{[]*proc.Process{claude, helper}, []string{"-a", "/Applications/Code.app"}},
		{[]*proc.Process{marked, helper}, []string{"-b", "com.googlecode.iterm2"}},
		{[]*proc.Process{claude}, nil},
	} {
		if got, err := openArguments(test.line); !slices.Equal(got, test.want) || (err == nil) != (got != nil) {
			t.Errorf("got %q and %v, want %q", got, err, test.want)
		}
	}
}
