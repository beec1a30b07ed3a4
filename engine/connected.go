package engine

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/shield"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

// Shield returns why a connected agent must not run a command, or nil. It judges only if the command reaches something.
func (e *Engine) Shield(command shield.Command, caller shield.Caller) (*shield.Refusal, error) {
	if loaded, err := e.Settings(); err != nil || !loaded.Shield {
		return nil, err
	}
	var stored state
	snapshot, err := e.scanWhile(func() { stored = e.load() })
	if err != nil || snapshot.Find(caller.Agent) == nil {
		return nil, err
	}
	hits := command.Reach(shield.Machine{
		Snapshot: snapshot, Agent: snapshot.Find(caller.Agent), SharesGroup: !agents.Of(caller.Type).CommandsLeadSessions,
		Read: func(facts proc.Fact, processes ...*proc.Process) { e.scanner.ReadAll(snapshot, facts, processes) },
		Listeners: func() []proc.Listener {
			found, _ := e.listeners(snapshot) // ports that cannot be read are a doubt
			return found
		},
	})
	if len(hits) == 0 {
		return nil, nil
	}
	r := e.judge(snapshot, question{only: func(*proc.Snapshot) []*proc.Process { return shield.Processes(hits) }}, stored).Report
	return shield.Decide(hits, e.Inventory(r), caller), nil
}

// NoteRefusal puts a refusal in the history.
func (e *Engine) NoteRefusal(refusal report.Refusal) error {
	return e.store.refusals.Update(func(all *[]report.Refusal) error {
		kept := slices.DeleteFunc(*all, func(r report.Refusal) bool { return refusal.Time.Sub(r.Time) > store.MaxAge })
		*all = append(kept[max(len(kept)-store.MaxRefusals+1, 0):], refusal)
		return nil
	})
}

// Briefing is what a session that starts should be told, or empty.
func (e *Engine) Briefing(caller shield.Caller) (string, error) {
	r, err := e.Preview()
	if err != nil {
		return "", err
	}
	return shield.Briefing(e.Inventory(r), caller), nil
}

// RecordLineage stores what the living agents have started, as a sweep would. It advances no wait, and stops nothing.
func (e *Engine) RecordLineage() error {
	_, err := e.underLock(func() (*report.Report, error) {
		stored := e.load()
		j, err := e.judgeAfresh(verdict.Intent{}, stored)
		if err != nil {
			return nil, err
		}
		seen := j.memory
		j.memory = verdict.Memory{Boot: j.Snapshot.Boot}
		if stored.Memory.Boot == j.Snapshot.Boot {
			j.memory = stored.Memory
		}
		j.memory.Lineage, j.memory.Ties = seen.Lineage, seen.Ties
		return nil, e.save(j, stored, "")
	})
	return err
}
