package files

import (
	"testing"
	"time"
)

func TestRunReturnsWhatAProgramPrintsOrItsComplaint(t *testing.T) {
	if out, err := Run(time.Minute, []string{"WORD=hello"}, "sh", "-c", "echo $WORD"); out != "hello" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	if _, err := Run(time.Minute, nil, "/bin/sh", "-c", "echo no such pane >&2; exit 1"); err == nil || err.Error() != "sh: no such pane" {
		t.Errorf("a failure gave %v", err)
	}
	if _, err := Run(10*time.Millisecond, nil, "sleep", "30"); err == nil {
		t.Error("a program outlasted its limit")
	}
}
