package stage

func inNamespace() bool { return false }
