//go:build !maclike

package guard_test

import (
	"testing"

	"agentreaper/test/stage"
)

// On macOS such a job goes to launchd at once, so no sweep ever sees it under the guard.
func TestASweepRemembersWhatItSawUnderAGuard(t *testing.T) {
	w := newWorld(t)
	w.Settings(stage.ShortWaits)
	// As `env -i setsid job` does, it leaves its session and carries no marker.
	job := stage.Daemon("job").With(func(a *stage.Actor) { a.CleanEnv = true })
	root := stage.Program("stack", &stage.Actor{Args: []string{"middle"}, Role: stage.Leave, Children: []*stage.Actor{job}})
	cmd := w.Command("reap", append([]string{"guard", "--"}, w.Line(root)...)...)
	guard := &stage.Actor{Args: cmd.Args, Role: stage.Real, Stdio: stage.Null}
	w.Start(stage.Program("owner", guard))
	w.Await(root)
	w.Reap("run")
	w.expectAlive(job)

	w.Kill(guard)
	if finding := w.Preview().Of(job); finding.Basis != "abandoned" {
		t.Fatalf("after the guard was killed: %+v", finding)
	}
	w.SweepUntilGone(job)
}
