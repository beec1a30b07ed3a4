// Package claudeplugin is the plugin for Claude Code. This folder can be given to `claude --plugin-dir` as it is.
package claudeplugin

import _ "embed"

// The plugin's files, within its folder.
const ManifestFile, HooksFile = ".claude-plugin/plugin.json", "hooks/hooks.json"

// Manifest is the text of ManifestFile.
//
//go:embed .claude-plugin/plugin.json
var Manifest string

// Hooks is the text of HooksFile.
//
//go:embed hooks/hooks.json
var Hooks string
