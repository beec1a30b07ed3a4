package stop

import (
	"slices"
	"strconv"
	"syscall"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// outputs returns the far ends of the pipes that a shell has given m to write to: its stdout and stderr, and those that
// its arguments name, as in `tee >(release)`. A pipe that it made for a child of its own is none of them.
func (m *member) outputs() (ends []uint64) {
	for _, file := range m.Files {
		if file.Kind != proc.Pipe || file.Peer == 0 {
			continue
		}
		fd := strconv.Itoa(file.FD)
		if file.FD == 1 || file.FD == 2 || slices.Contains(m.Args, "/dev/fd/"+fd) || slices.Contains(m.Args, "/proc/self/fd/"+fd) {
			ends = append(ends, file.Peer)
		}
	}
	return ends
}

// readersOf returns the other members that have m's output as their stdin, and can still run.
func (e *ending) readersOf(m *member) (readers []*member) {
	for _, end := range m.outputs() {
		readers = append(readers, e.byInput[end]...)
	}
	return slices.DeleteFunc(readers, func(reader *member) bool { return reader == m || reader.ended || reader.sent == syscall.SIGKILL })
}

// feedsReader reports whether a program that reads m's output has to go first. It would take the end of its input for
// success, as in `sleep 1800 | xargs release` and `sleep 1800 > >(cat; release)`.
func (e *ending) feedsReader(m *member) bool {
	return !e.runTraps && slices.ContainsFunc(e.readersOf(m), func(reader *member) bool {
		if e.isBelow(reader, m) {
			// The shell of a process substitution is a child of the writer. Until it has gone, what it runs waits for it.
			parent := e.parentOf(reader)
			return (parent == nil || parent == m) && e.goesBeforeWriter(reader, m)
		}
		return !m.shell && (reader.Parent == m.Parent || !e.onlyCopies(reader)) && !e.isBelow(m, reader)
	})
}

// goesBeforeWriter reports whether reader, which is below writer, is a process substitution that must not see its end. A
// shell's trap and a database's shutdown may need their log, so they keep any reader that is no shell.
func (e *ending) goesBeforeWriter(reader, writer *member) bool {
	needsLog := writer.shell || writer.Program.Kind == catalog.Database
	return !e.runTraps && (reader.shell || !needsLog && !e.onlyCopies(reader)) && slices.Contains(e.readersOf(writer), reader)
}

// copiesForWriter reports whether m keeps the log of a process above it, as in `server > >(tee log)`. That one would die
// of a broken pipe while it shut down.
func (e *ending) copiesForWriter(m *member) bool {
	return !e.runTraps && e.onlyCopies(m) && slices.ContainsFunc(e.living, func(writer *member) bool {
		return writer.sent != syscall.SIGKILL && e.isBelow(m, writer) && slices.Contains(e.readersOf(writer), m)
	})
}

// onlyCopies reports whether nothing follows from the end of m's input.
func (e *ending) onlyCopies(m *member) bool {
	return !m.shell && slices.Contains([]string{"cat", "tee", "ts", "logger", "rotatelogs"}, m.Name) && len(e.readersOf(m)) == 0
}

// isBelow reports whether m descends from ancestor, also by way of members that have ended.
func (e *ending) isBelow(m, ancestor *member) bool {
	// Parents were read at different moments, so a reused PID could make a loop of them.
	for range len(e.byPID) {
		if m = e.byPID[m.Parent]; m == nil || m == ancestor {
			break
		}
	}
	return m == ancestor
}
