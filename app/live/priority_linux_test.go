package live

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestAProgramStartedForTheUserHasTheUsualTimers(t *testing.T) {
	relaxTimers()
	usual, err := usualSlack()
	if err != nil {
		t.Fatal(err)
	}
	var slack []byte
	withUsualTimers(func() { slack, err = exec.Command("cat", "/proc/self/timerslack_ns").Output() })
	if err != nil || strings.TrimSpace(string(slack)) != strconv.Itoa(usual) {
		t.Errorf("its slack is %q, %v; want %d", slack, err, usual)
	}
}
