package view

import (
	"strings"

	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// Containers says what became of the containers of finished stops, in sentences. It is empty if they had none.
func Containers(records ...report.Record) string {
	ended, runningOn := report.ContainersIn(records...)
	var sentences []string
	if len(ended) == 1 {
		sentences = append(sentences, "Stopped container "+Name(ended[0].Name)+".")
	} else if len(ended) > 1 {
		sentences = append(sentences, "Stopped "+words.Count(len(ended), "container")+".")
	}
	for _, alike := range Group(runningOn, func(c report.Container) string { return c.ID }) {
		if c := alike[0]; c.ID != "" {
			sentences = append(sentences, "Container "+Name(c.Name)+" is still running: `docker stop "+words.Clean(c.ID[:min(len(c.ID), 12)])+"` stops it.")
		} else {
			sentences = append(sentences, words.Count(len(alike), "container")+" could not be identified, and may still be running: see `docker ps`.")
		}
	}
	return strings.Join(sentences, " ")
}
