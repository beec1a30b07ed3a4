package view

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/job"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// JobTitle is a job as it is named in a sentence or a heading: "vite · shop/apps/web @ fix-login".
func JobTitle(j *job.Job) string { return Join(JobName(j), words.Clean(j.Place.Label)) }

// JobName is a job's name, with that of its container, since every client is called "docker run".
func JobName(j *job.Job) string {
	if f := j.Finding; f != nil && len(f.Containers) == 1 && f.Containers[0].Name != "" && !j.IsHost() && j.Kind != job.Container {
		return Name(j.Name) + " (" + Name(report.ContainersOf(f)[0].Name) + ")"
	}
	return Name(j.Name)
}

// JobOwner says whose a job is: "Claude Code (PID 412)", "Codex, ended", "a service" or "you".
func JobOwner(j *job.Job) string {
	switch o := j.Owner; {
	case j.Kind == job.Foreign:
		return "someone else"
	case o.Kind == job.ByAgent && o.Process != nil:
		return words.Clean(agents.Title(o.Agent)) + " (PID " + strconv.Itoa(o.Process.PID) + ")"
	case o.Kind == job.ByAgent:
		return words.Clean(agents.Title(o.Agent))
	case o.Kind == job.ByEndedAgent:
		return words.Clean(agents.Title(o.Agent)) + ", ended"
	case o.Kind == job.ByService:
		return "a service"
	default:
		return "you"
	}
}

// JobNext says briefly what happens to a job next: "reaped in 12 min", or "left alone".
func JobNext(j *job.Job) string {
	if j.Next == verdict.LeftAlone {
		return "left alone"
	}
	return strings.Replace(nextWords[j.Next].brief, "WAIT", countdown(j.ReadyIn), 1)
}

// Clients names the first few of a port's clients: "2× chrome, curl".
func Clients(clients []job.Client) string {
	return words.Clean(strings.Join(counted(clients, func(c job.Client) string { return Name(c.Name) }), ", "))
}

// WhoWouldMiss says who may still want a protected job, a sentence each. It is to be shown before the job is stopped.
func WhoWouldMiss(j *job.Job) (sentences []string) {
	for _, port := range j.Ports {
		if len(port.Clients) > 0 {
			sentences = append(sentences, ":"+strconv.Itoa(port.Number)+" is open in "+Clients(port.Clients)+".")
		}
	}
	told := []verdict.Protection{verdict.Whitelisted}
	if sentences != nil {
		told = append(told, verdict.InUse)
	}
	switch {
	case j.Kind == job.Agent:
		sentences = append(sentences, "It is a running agent, and its servers and commands go with it.")
	case j.IsHost():
		sentences = append(sentences, "Whatever runs in it, agents too, may end with it.")
	case j.Owner.Kind == job.ByAgent && j.Owner.Process != nil:
		sentence := JobOwner(j) + " started it, and is still running."
		if j.Kind == job.Server {
			sentence = JobOwner(j) + " uses it as a server, and would lose its tools."
		}
		sentences, told = append(sentences, sentence), append(told, verdict.LiveOwner, verdict.LiveTerminal, verdict.AgentLives)
	}
	if j.Spared != "" {
		sentences = append(sentences, j.Spared)
	}
	if f := j.Finding; f.Verdict == verdict.Protected && !slices.Contains(told, f.Protection) {
		sentences = append(sentences, words.Clean(f.Reason))
	}
	return sentences
}
