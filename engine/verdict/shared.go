package verdict

import "agentreaper/engine/proc"

// The list of agents folds and narrows by the same rules as the findings.

// IsSameAgent reports whether child is only one more process of the agent or supervisor that parent is.
func IsSameAgent(parent, child *proc.Process) bool { return isSameAgent(parent, child) }

// IsUnder reports whether path is folder, or lies below it.
func IsUnder(path, folder string) bool { return isUnder(path, folder) }
