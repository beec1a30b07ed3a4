package config

import "agentreaper/engine/settings"

// These have moved to package settings.
type (
	Settings  = settings.Settings
	Forensics = settings.Forensics
	Switch    = settings.Switch
	Entry     = settings.Entry
	Problem   = settings.Problem
)

// These have moved to package settings.
const (
	NoDump, StackDump, CoreDump = settings.NoDump, settings.StackDump, settings.CoreDump
	IconOnly, NotifyApprovals   = settings.IconOnly, settings.NotifyApprovals
	NotifyReaped, NotifyAgents  = settings.NotifyReaped, settings.NotifyAgents
)

// These have moved to package settings.
var Defaults, PatternFor, SubjectOf = settings.Defaults, settings.PatternFor, settings.SubjectOf
