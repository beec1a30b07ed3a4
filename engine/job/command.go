package job

// IsCommand reports whether it is certain that an agent ran the job as a command, and that no agent or person works in it.
func (in *Inventory) IsCommand(j *Job) bool {
	surelyAgents := j.Owner.Kind == ByEndedAgent || j.Owner.Kind == ByAgent && (j.Kind == Task || !j.Owner.Guessed && !j.origin.InDoubt)
	return (j.Kind == Task || j.Kind == Detached) && surelyAgents && !j.Owner.Hook && in.WhyLeft(j) == "" && !in.mayServeAgent(j)
}
