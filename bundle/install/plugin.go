package install

import (
	"cmp"
	"path/filepath"

	claudeplugin "agentreaper/bundle/claude-plugin"
)

// ClaudePlugin is the plugin's folder. Claude Code loads any plugin that it finds among the user's skills, so none of
// its settings has to be changed.
func (m Machine) ClaudePlugin() string {
	folder, err := filepath.Abs(cmp.Or(m.ClaudeFolder, m.inHome(".claude")))
	if err != nil {
		folder = m.inHome(".claude")
	}
	return filepath.Join(folder, "skills", programName)
}

// planClaudePlugin returns the plugin's files if they are wanted, or are there from an earlier installation.
func (s *session) planClaudePlugin(wanted bool) []Item {
	hooks := filepath.Join(s.ClaudePlugin(), claudeplugin.HooksFile)
	if _, installed := s.manifest.Items[hooks]; !wanted && (!installed || !exists(hooks)) {
		return nil
	}
	return []Item{
		{Path: hooks, Content: []byte(claudeplugin.Hooks), Optional: !wanted},
		{Path: filepath.Join(s.ClaudePlugin(), claudeplugin.ManifestFile), Content: []byte(claudeplugin.Manifest), Optional: !wanted},
	}
}
