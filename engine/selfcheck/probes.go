package selfcheck

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"agentreaper/engine/proc"
)

const (
	remedyStart   = "Let the program write to /tmp, open a terminal and start copies of itself. If it was moved or removed, start it again."
	remedyScan    = "Run it outside any sandbox that hides processes. If there is none, update Agent Reaper: this system may be newer than it."
	remedySockets = "Run it outside any sandbox. On Linux, the kernel needs its unix_diag and tcp_diag modules."
	remedySignals = "Run it outside any sandbox that blocks signals. On Linux, it needs kernel 5.3 or later."
)

// judge compares the scans from before and after the subject lost its parent and every far end.
func (s *scene) judge(before, after view, scanErr error) []Probe {
	if scanErr != nil {
		return []Probe{{Name: "process table", Err: scanErr, Remedy: remedyScan}}
	}
	return append([]Probe{
		{Name: "parents", Err: s.parents(before, after), Remedy: remedyScan},
		{Name: "arguments", Err: s.arguments(before.subject), Remedy: remedyScan},
		environment(before),
		{Name: "services", Err: notAService(after.subject), Remedy: remedyScan},
		{Name: "pipes", Err: cmp.Or(channel(before, after, fdPipeIn, proc.Pipe), channel(before, after, fdPipeOut, proc.Pipe)), Remedy: remedyScan},
		{Name: "sockets", Err: channel(before, after, fdSocket, proc.Unix), Remedy: remedySockets},
		{Name: "terminals", Err: terminal(before, after), Remedy: remedyScan},
		{Name: "output", Err: output(before, after), Remedy: remedyScan},
		{Name: "Unix clients", Err: s.unixClient(before, after), Remedy: remedySockets},
		s.overLoopback(Probe{Name: "TCP clients", Err: s.tcpClient(before, after), Remedy: remedySockets}),
	}, s.signs(before.subject, after.subject)...)
}

// overLoopback marks a probe as untried if it had no TCP connection to look at.
func (s *scene) overLoopback(probe Probe) Probe {
	if s.noLoopback != nil {
		probe.Err, probe.Untried = nil, "the loopback interface cannot be used: "+s.noLoopback.Error()
	}
	return probe
}

func expect(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

func (s *scene) parents(before, after view) error {
	child, parent := before.subject, before.launcher
	return cmp.Or(
		expect(child.Parent == parent.PID && parent.Parent == before.self.PID, "a child does not show its parent"),
		expect(child.UID == before.self.UID && child.Start >= parent.Start, "a child does not show its user or its start"),
		expect(parent.LeadsSession() && child.Session == parent.PID, "a child does not show its session"),
		expect(after.subject.ID == child.ID, "an orphan has changed its identity"),
		expect(after.subject.Parent != parent.PID, "an orphan still shows its dead parent"),
	)
}

func (s *scene) arguments(p *proc.Process) error {
	return cmp.Or(
		expect(slices.Equal(p.Args, childArgs(s.program, subjectRole)), "a child's arguments do not read back"),
		expect(p.Cwd == "/" && !p.CwdDeleted, "a child's working folder does not read back"),
		expect(p.Knows(proc.Usage) && p.Memory > 0, "a child's use of memory and CPU cannot be read"),
	)
}

// environment passes if the system withholds variables and the scan says so: the verdict then has less to go on, and
// is no less safe.
func environment(v view) Probe {
	probe := Probe{Name: "environment", Remedy: remedyScan}
	if v.subject.EnvHidden {
		probe.Untried = "this system hides the variables of other processes, so origins rest on what the running app sees"
		return probe
	}
	probe.Err = expect(v.subject.Env[serviceVariable] == strconv.Itoa(v.self.PID), "a child's variables do not read back")
	return probe
}

func notAService(orphan *proc.Process) error {
	return expect(orphan.Knows(proc.Launcher) && orphan.Launch == proc.Ordinary, "an orphan is not told from a service")
}

// breaks confirms that a descriptor was seen to be connected, and then to be broken.
func breaks(before, after view, fd int, kind proc.FileKind, farEnd string) error {
	live, dead := before.subject.File(fd), after.subject.File(fd)
	return cmp.Or(
		expect(live.Kind == kind && live.Link == proc.Connected, "a live "+farEnd+" is not seen"),
		expect(dead.Kind == kind && dead.Link == proc.Broken, "a dead "+farEnd+" is not seen to be dead"),
	)
}

// heldByUs confirms that the far end of a pipe or Unix socket is traced to this process.
func heldByUs(v view, fd int) error {
	near := v.subject.File(fd)
	isFarEnd := func(far proc.Descriptor) bool { return far.Kind == near.Kind && far.Handle == near.Peer }
	return expect(near.Peer != 0 && near.Peer != near.Handle && slices.ContainsFunc(v.self.Files, isFarEnd), "a live peer is not traced to its process")
}

func channel(before, after view, fd int, kind proc.FileKind) error {
	return cmp.Or(breaks(before, after, fd, kind, "peer"), heldByUs(before, fd))
}

func terminal(before, after view) error {
	device := before.subject.File(fdTerminal).Device
	return cmp.Or(
		breaks(before, after, fdTerminal, proc.Terminal, "terminal"),
		expect(device != 0 && device == before.launcher.TTY, "a session does not show its terminal"),
	)
}

func output(before, after view) error {
	empty, grown := before.subject.File(fdLog), after.subject.File(fdLog)
	return expect(empty.Kind == proc.Regular && empty.Writes && empty.Size == 0 && grown.Size == workSize, "a log is not seen to grow")
}

func (s *scene) unixClient(before, after view) error {
	listener, client := before.subject.File(fdUnixListener), before.subject.File(fdUnixClient)
	return cmp.Or(
		expect(listener.Link == proc.Listening && listener.Path == s.socketPath, "a listener is not seen"),
		breaks(before, after, fdUnixClient, proc.Unix, "client"),
		expect(client.Path == listener.Path, "a client is not traced to its listener"),
		heldByUs(before, fdUnixClient),
	)
}

func (s *scene) tcpClient(before, after view) error {
	listener, client := before.subject.File(fdTCPListener), before.subject.File(fdTCPClient)
	return cmp.Or(
		expect(listener.Link == proc.Listening && listener.Local == s.listener, "a listener is not seen"),
		breaks(before, after, fdTCPClient, proc.TCP, "client"),
		expect(client.Local == s.listener && client.Remote == s.client, "a client is not traced to its listener"),
	)
}
