// Package agents holds all that is known of each agent.
package agents

// titles are the agents' names as their makers write them.
var titles = [...]struct{ agent, title string }{
	{"claude", "Claude Code"}, {"codex", "Codex"}, {"opencode", "opencode"}, {"gemini", "Gemini CLI"}, {"cursor", "Cursor"},
	{"copilot", "Copilot CLI"}, {"amp", "Amp"}, {"aider", "Aider"}, {"goose", "Goose"}, {"antigravity", "Antigravity"},
	{"auggie", "Auggie"}, {"qwen", "Qwen Code"}, {"crush", "Crush"}, {"pi", "Pi"}, {"omp", "Oh My Pi"}, {"sgpt", "ShellGPT"},
	{"droid", "Droid"}, {"cline", "Cline"}, {"kilo", "Kilo Code"}, {"kiro", "Kiro"}, {"kimi", "Kimi CLI"}, {"vibe", "Mistral Vibe"},
	{"openhands", "OpenHands"}, {"continue", "Continue"}, {"codebuff", "Codebuff"}, {"plandex", "Plandex"}, {"gptme", "gptme"},
	{"grok", "Grok CLI"}, {"iflow", "iFlow CLI"}, {"codebuddy", "CodeBuddy"}, {"qoder", "Qoder"}, {"swe-agent", "SWE-agent"},
}

// Title is the name to show for a type of agent.
func Title(agentType string) string {
	for _, known := range titles {
		if known.agent == agentType {
			return known.title
		}
	}
	return agentType
}

// Types lists the built-in types of agent.
func Types() (types []string) {
	for _, known := range titles {
		types = append(types, known.agent)
	}
	return types
}
