package store

import "agentreaper/engine/report"

// Refusals holds the latest commands that the shield refused, oldest first. They are no part of the history of what
// was stopped, and so count in no total.
const Refusals Key[[]report.Refusal] = "refusals"

// MaxRefusals is how many of them are kept.
const MaxRefusals = 200
