package engine

import (
	"net/netip"
	"slices"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
)

// stopTrees stops the processes that a judgement covers, and then their containers.
func (e *Engine) stopTrees(j judgement) ([]stop.Outcome, [][]report.Container) {
	trees := slices.Clone(j.ToStop)
	for i := range trees {
		if trees[i].Clientless {
			trees[i].Members = nil
		}
	}
	outcomes := e.stopper.Stop(j.Snapshot, trees, j.Settings.TermGrace)
	containers := j.engines.Stop(j.ToStop, outcomes, j.Settings.TermGrace)
	for _, c := range slices.Concat(containers...) {
		j.memory.NoteContainerStop(c.ID, c.RunsOn)
		e.jobs.published = published{}
	}
	return outcomes, containers
}

// publishedLasts is how long the containers behind ports are taken to stay the same, while the same ports are open.
const publishedLasts = 5 * time.Minute

// published is what the engines last said of their ports. The app lists the ports at every look, and must not keep an
// engine busy with that.
type published struct {
	sockets    []string
	ports      []netip.AddrPort
	at         time.Time
	containers []proc.Container
}

// publishedContainers returns the containers that publish ports, of the engines that a client was seen to use.
func (e *Engine) publishedContainers(listeners []proc.Listener) []proc.Container {
	now := published{sockets: e.jobs.inquiry.Sockets(), at: e.clock.Now()}
	if now.sockets == nil {
		return nil
	}
	for _, l := range listeners {
		now.ports = append(now.ports, l.Address)
	}
	slices.SortFunc(now.ports, netip.AddrPort.Compare)
	was := e.jobs.published
	if slices.Equal(was.sockets, now.sockets) && slices.Equal(was.ports, now.ports) && (was.containers == nil || now.at.Sub(was.at) < publishedLasts) {
		return was.containers
	}
	for _, socket := range now.sockets {
		listed, err := e.jobs.engines.List(socket)
		if err != nil {
			now.sockets = nil // so that it is asked again. Until it answers, its ports are those of whatever forwards them
		}
		for _, c := range listed {
			if c.Running && len(c.Ports) > 0 {
				now.containers = append(now.containers, c)
			}
		}
	}
	e.jobs.published = now
	return now.containers
}
