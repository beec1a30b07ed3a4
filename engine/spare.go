package engine

import (
	"encoding/json"
	"os"
	"path/filepath"

	"agentreaper/engine/proc"
	"agentreaper/engine/store"
)

// mercies are the controls whose loss would get something stopped. They have a spare copy outside the database, for
// when that is damaged.
type mercies struct {
	Pause    Pause     `json:"pause"`
	KeptBoot string    `json:"kept_boot"`
	Kept     []proc.ID `json:"kept"`
}

func (m *mercies) none() bool { return !m.Pause.On && len(m.Kept) == 0 }

func (e *Engine) sparePath() string { return filepath.Join(e.Paths.Data, "spared.json") }

// keepSpare ignores failures, since the database has the last word for as long as it is sound.
func (e *Engine) keepSpare(m mercies) {
	if m.none() {
		_ = os.Remove(e.sparePath())
	} else if text, err := json.Marshal(m); err == nil && os.WriteFile(e.sparePath()+".new", text, 0o600) == nil {
		_ = os.Rename(e.sparePath()+".new", e.sparePath())
	}
}

// useSpare fills in the controls of a database that was begun in place of a damaged one.
func (e *Engine) useSpare(s *store.Store, c *controls) {
	if !c.none() || c.Checked != "" {
		return
	}
	if text, err := os.ReadFile(e.sparePath()); err == nil && len(s.SetAside()) > 0 {
		_ = json.Unmarshal(text, &c.mercies) // if that is damaged too, there is nothing left to go by
	}
}
