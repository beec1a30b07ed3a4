package guard

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/container"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

// noteContainers finds the containers of the clients among findings. It reads the whole table, which the teardown does
// not, because another's client rules its own container out.
func (t *teardown) noteContainers(r *reader, findings []verdict.Finding) {
	var clients []proc.ID
	for i := range findings {
		for _, p := range findings[i].Members {
			if catalog.IsClientName(p.Name) {
				clients = append(clients, p.ID)
			}
		}
	}
	if clients == nil {
		return
	}
	snapshot, err := r.scanner.Snapshot(true)
	if err != nil {
		t.notices.add("cannot look for the command's containers: " + err.Error())
		return
	}
	if t.engines == nil {
		t.engines = container.New(r.paths.Home)
	}
	ruling := verdict.Judge(verdict.Case{
		Snapshot: snapshot, Read: r.scanner.Read, Catalog: r.catalog, Engines: t.engines,
		Intent: verdict.Intent{Purpose: verdict.TearDown, Targets: clients, Owner: t.command.ID},
	})
	for _, ofClient := range ruling.Stop {
		isClient := func(p *proc.Process) bool { return p.ID == ofClient.Root().ID }
		i := slices.IndexFunc(findings, func(f verdict.Finding) bool { return slices.ContainsFunc(f.Members, isClient) })
		findings[i].Containers = append(findings[i].Containers, ofClient.Containers...)
	}
	for _, f := range findings {
		if f.Containers != nil {
			t.withContainers = append(t.withContainers, f)
		}
	}
}

// stopContainers returns what became of the containers, by the root of the tree that held their client.
func (t *teardown) stopContainers() map[proc.ID][]report.Container {
	if t.withContainers == nil {
		return nil
	}
	byRoot, outcomes := map[proc.ID][]report.Container{}, slices.Repeat([]stop.Outcome{t.total}, len(t.withContainers))
	for i, containers := range t.engines.Stop(t.withContainers, outcomes, t.Grace) {
		byRoot[t.withContainers[i].Root().ID] = containers
		for _, c := range containers {
			if c.RunsOn && c.ID == "" {
				t.notices.add("a container could not be identified, and may still be running")
			} else if c.RunsOn {
				t.notices.add("could not stop container " + c.Name)
			}
		}
	}
	return byRoot
}
