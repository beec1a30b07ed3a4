package cli

import (
	"math"

	"agentreaper/engine/job"
	"agentreaper/engine/verdict"
)

// jobJSON is the public format of a job, in every command that shows one.
type jobJSON struct {
	PID     int      `json:"pid"`
	PIDs    []int    `json:"pids"`
	Kind    job.Kind `json:"kind"`
	Name    string   `json:"name"`
	Command string   `json:"command"`

	Agent    string        `json:"agent"`
	Owner    job.OwnerKind `json:"owner"`
	OwnerPID int           `json:"owner_pid"` // of the living agent, or 0
	Session  string        `json:"session"`

	Project    string `json:"project"`
	Repository string `json:"repository"`
	Worktree   string `json:"worktree"`
	Branch     string `json:"branch"`
	Place      string `json:"place"`

	Ports      []int        `json:"ports"`
	CPUPercent float64      `json:"cpu_percent"`
	Memory     uint64       `json:"memory_bytes"`
	NextStep   verdict.Next `json:"next_step"`
}

// jobOf is for a job that has been measured.
func jobOf(j *job.Job) jobJSON {
	described := jobJSON{
		PID: j.Root().PID, Kind: j.Kind, Name: j.Name, Command: j.Command, Agent: j.Owner.Agent, Owner: j.Owner.Kind, Session: j.Owner.Run,
		Project: j.Place.Folder, Repository: j.Place.Repository, Worktree: j.Place.Worktree, Branch: j.Place.Branch, Place: j.Place.Label,
		Ports: j.PortNumbers(), CPUPercent: math.Round(10*j.CPUPercent) / 10, Memory: j.Memory, NextStep: j.Next,
	}
	for _, p := range j.Members {
		described.PIDs = append(described.PIDs, p.PID)
	}
	if j.Owner.Process != nil {
		described.OwnerPID = j.Owner.Process.PID
	}
	return described
}
