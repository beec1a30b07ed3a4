package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentreaper/engine/config"
)

// addWooster converts wooster's config.json.
func (c *conversion) addWooster(source []byte) error {
	var settings map[string]json.RawMessage
	err := json.Unmarshal(source, &settings)
	if failed, ok := errors.AsType[*json.SyntaxError](err); ok {
		number := 1 + bytes.Count(source[:max(failed.Offset-1, 0)], []byte("\n"))
		if err := config.CheckTyping(strings.Split(string(source), "\n")[number-1]); err != nil {
			return c.problem(number, err)
		}
		return c.problem(number, fmt.Errorf("not valid JSON: %w", err))
	}
	if err != nil || settings == nil {
		return c.problem(0, errors.New(`it is not an object, such as {"agents": []}`))
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := settings[key]
		switch normal(key) {
		case "agents":
			c.addAgents(value)
		case "idle_threshold_cpu":
			c.skip(0, key, c.setNumber(number{stock: 2, key: "idle_cpu_percent"}, strings.Trim(string(value), `"`)))
		case "idle_scans":
			c.skip(0, key, c.setNumber(number{stock: 3, key: "idle_scans"}, strings.Trim(string(value), `"`)))
		default:
			c.skip(0, key, errors.New("wooster's settings are agents, idle_threshold_cpu and idle_scans"))
		}
	}
	return nil
}

func normal(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (c *conversion) addAgents(list json.RawMessage) {
	var agents []json.RawMessage
	if json.Unmarshal(list, &agents) != nil {
		c.skip(0, "agents", errors.New("it is not a list"))
	}
	for i, agent := range agents[:min(len(agents), maxItems)] {
		c.skip(0, fmt.Sprintf("agent %d", i+1), c.addAgent(agent))
	}
	if len(agents) > maxItems {
		c.skip(0, "agents", fmt.Errorf("only the first %d were read", maxItems))
	}
}

func (c *conversion) addAgent(encoded json.RawMessage) error {
	var written map[string]string
	if json.Unmarshal(encoded, &written) != nil {
		return errors.New(`it is not of the form {"pattern": "…", "type": "…"}`)
	}
	fields := map[string]string{}
	for key, value := range written {
		fields[normal(key)] = value
	}
	pattern, agentType := fields["pattern"], normal(fields["type"])
	word := strings.TrimSuffix(strings.TrimPrefix(pattern, `\b`), `\b`)
	switch {
	case pattern == "" || agentType == "" || len(written) > 2:
		return errors.New("it needs a pattern and a type, and nothing else")
	case isStockAgent(word, agentType):
		return nil
	case strings.Contains(pattern, "\b"):
		return errors.New(`in JSON, \b is a backspace: write \\b for the edge of a word`)
	case len(pattern) < 4 && strings.Trim(pattern, "abcdefghijklmnopqrstuvwxyz0123456789") == "":
		return c.draft.AddAgent(agentType, "program", pattern) // too short for a pattern, but a good name
	default:
		return c.draft.AddAgent(agentType, "pattern", pattern)
	}
}

// isStockAgent says whether an entry only repeats an agent that wooster, like the catalogue, knows unasked.
func isStockAgent(word, agentType string) bool {
	if agentType == "gpt" {
		return word == "sgpt"
	}
	return word == agentType && slices.Contains([]string{"claude", "codex", "gemini", "aider", "copilot", "cursor"}, word)
}
