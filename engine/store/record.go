package store

import "agentreaper/engine/report"

// What the store holds is defined in report, so that it can be shown without a database.
type (
	Record  = report.Record
	Process = report.Process
	Tally   = report.Tally
)
