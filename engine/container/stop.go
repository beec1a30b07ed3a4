package container

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

const (
	// killWait is how long an engine may take, after the grace, to kill a container.
	killWait = 5 * time.Second
	// checkEvery is how often the engine is pinged during a stop, so that one which begins to hang is not waited for.
	checkEvery = 200 * time.Millisecond
)

// Stop stops the containers of findings whose processes have just been stopped, side by side, and returns what became of
// each finding's. They go after the processes, or a script would take the end of `docker run` as the cue for its next step.
// The stand-in of a container that runs on is added to the survivors of its outcome.
func (e *Engines) Stop(findings []verdict.Finding, outcomes []stop.Outcome, grace time.Duration) [][]report.Container {
	results := make([][]report.Container, len(findings))
	var stopping sync.WaitGroup
	for i := range findings {
		results[i] = report.ContainersOf(&findings[i])
		for k, c := range findings[i].Containers {
			stopping.Go(func() { results[i][k].RunsOn = end(c, outcomes[i].Ended[c.Client] == syscall.SIGKILL, grace) })
		}
	}
	stopping.Wait()
	clear(e.lists)
	clear(e.inspected)
	for i := range findings {
		// Of a container that was never identified, there is nothing to say once it is known to have gone.
		results[i] = slices.DeleteFunc(results[i], func(c report.Container) bool { return c.ID == "" && !c.RunsOn })
		if findings[i].Clientless && results[i][0].RunsOn {
			outcomes[i].Survivors = append(outcomes[i].Survivors, findings[i].Root().ID)
		}
	}
	return results
}

// end stops one container, and reports whether it may still run.
func end(c verdict.Container, clientKilled bool, grace time.Duration) (runsOn bool) {
	if c.ID == "" {
		if c.EndsWithClient {
			return clientKilled
		}
		return c.Candidates == nil || slices.ContainsFunc(c.Candidates, func(id string) bool { return !hasEnded(inspect(c.Socket, id, engineAllowance)) })
	}
	switch {
	case c.HoldsData:
		grace = max(grace, stop.DataGrace)
	case c.GetsSignals && clientKilled:
		grace = min(grace, time.Second) // it has had its TERM and its grace through the client
	}
	found, err := inspect(c.Socket, c.ID, engineAllowance)
	if hasEnded(found, err) {
		return false
	}
	// One that has been restarted since is somebody else's now.
	return err != nil || found.Run != c.Run || !stopWithin(c, grace)
}

func hasEnded(found proc.Container, err error) bool {
	return errors.Is(err, proc.ErrNoContainer) || err == nil && !found.Running
}

func stopWithin(c verdict.Container, grace time.Duration) (stopped bool) {
	seconds := math.Ceil(grace.Seconds())
	answer := make(chan error, 1)
	go func() {
		_, err := request(c.Socket, "POST", fmt.Sprintf("%s/stop?t=%.0f", pathOf(c.ID), seconds), time.Duration(seconds)*time.Second+killWait)
		answer <- err
	}()
	for {
		select {
		case err := <-answer:
			return err == nil || hasEnded(inspect(c.Socket, c.ID, engineAllowance))
		case <-time.After(checkEvery):
			if _, err := request(c.Socket, "GET", "/_ping", engineAllowance); err != nil {
				return false
			}
		}
	}
}
