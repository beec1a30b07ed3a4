package engine

import (
	"encoding/json"
	"os"
	"path/filepath"

	"agentreaper/engine/files"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

// holds are the controls whose loss would get something stopped, so they have a copy outside the database.
type holds struct {
	Pause    report.Pause `json:"pause"`
	KeptBoot string       `json:"kept_boot"`
	Kept     []proc.ID    `json:"kept"`
}

func (h holds) none() bool { return !h.Pause.On && len(h.Kept) == 0 }

func (e *Engine) copyPath() string { return filepath.Join(e.Paths.Data, "spared.json") }

func (e *Engine) keepCopy(h holds) {
	if h.none() {
		_ = os.Remove(e.copyPath())
	} else if text, err := json.Marshal(h); err == nil {
		_ = files.Replace(e.copyPath(), text)
	}
}

func (e *Engine) useCopy(c *controls) {
	if text, err := os.ReadFile(e.copyPath()); err == nil && c.none() {
		_ = json.Unmarshal(text, &c.holds)
	}
}
