package selfcheck

import (
	"slices"

	"agentreaper/engine/proc"
)

const remedySign = "Leftovers that only this could clear are offered to you rather than reaped. A later version of Agent Reaper may see it."

// signs compares the subject from before and after it worked.
func (s *scene) signs(before, after *proc.Process) []Probe {
	counted, was, is := before.Knows(proc.Work) && after.Knows(proc.Work), before.Counters, after.Counters
	wrote := counted && (is.Written >= was.Written+workSize || is.Stored > was.Stored)
	collected := counted && is.Collected != was.Collected

	idle, used := before.File(fdTCPClient), after.File(fdTCPClient)
	moved := counted && is.SystemCalls > was.SystemCalls
	if used.Counted {
		moved = used.Moved >= idle.Moved+workSize
	}
	visited := slices.ContainsFunc(after.Files, func(file proc.Descriptor) bool {
		return file.Kind == proc.TCP && file.Link == proc.Listening && int(file.Local.Port()) == s.visitedPort && file.BriefClients > 0
	})
	return []Probe{
		sign("file writes", proc.FileWrites, wrote, "a write to a file is not counted"),
		sign("brief children", proc.BriefChildren, collected, "a child that came and went is not seen"),
		s.overLoopback(sign("traffic", proc.Traffic, moved, "bytes that a connection carried are not seen")),
		s.overLoopback(sign("departed clients", proc.DepartedClients, visited, "a client that came and went is not seen")),
	}
}

func sign(name string, sign proc.Signs, seen bool, otherwise string) Probe {
	return Probe{Name: name, Sign: sign, Err: expect(seen, otherwise), Remedy: remedySign}
}
