package report

import (
	"slices"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// Container is one that goes with a finding. All but RunsOn is empty if it could not be identified.
type Container struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Image string `json:"image"`
	// RunsOn says, after a stop, that it was not seen to end.
	RunsOn bool `json:"runs_on,omitempty"`
}

// ContainersOf lists a finding's containers, with any secret in their names masked.
func ContainersOf(f *verdict.Finding) []Container {
	containers := make([]Container, len(f.Containers))
	for i, c := range f.Containers {
		containers[i] = Container{ID: c.ID, Name: mask.Text(c.Name), Image: mask.Text(c.Image)}
	}
	return containers
}

// ContainersIn divides the containers of finished stops into those that have ended and those that may not have.
func ContainersIn(records ...Record) (ended, runningOn []Container) {
	for i := range records {
		for _, c := range records[i].Containers {
			if c.RunsOn {
				runningOn = append(runningOn, c)
			} else {
				ended = append(ended, c)
			}
		}
	}
	return ended, runningOn
}

// Find returns the process with this identity, or else the stand-in for a container whose dead client it was, or nil.
func (r *Report) Find(id proc.ID) *proc.Process {
	if i := slices.IndexFunc(r.Findings, func(f verdict.Finding) bool { return f.Clientless && f.Root().ID == id }); i >= 0 {
		return r.Findings[i].Root()
	}
	return r.Snapshot.Find(id)
}
