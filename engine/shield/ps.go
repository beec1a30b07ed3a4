package shield

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/proc"
)

// psRequest is what ps was asked for.
type psRequest struct {
	// everyone asks for other users' processes too, and detached for those with no terminal.
	everyone, detached bool
	// bsd says that flags were given without a dash, which on Linux changes the defaults.
	bsd                         bool
	pids, parents, users, names []string
	columns                     []string // such as "pid" or "comm="
	noHeading, sorted           bool
}

func (r psRequest) selects() bool { return len(r.pids)+len(r.parents)+len(r.users)+len(r.names) > 0 }

func (r psRequest) onlyByPID() bool {
	return r.selects() && len(r.users)+len(r.names) == 0 && !r.everyone && !r.detached && !slices.Contains(r.parents, "1")
}

func readPS(args []string, mac bool) (r psRequest, ok bool) {
	args = slices.Clone(args)
	// Both systems read -aux as aux.
	if len(args) > 0 && (!strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "-aux")) {
		flags := strings.TrimPrefix(args[0], "-")
		if _, err := strconv.Atoi(flags); err == nil {
			flags = "p" + flags
		}
		// Without a dash, u asks for a format, and e for the variables.
		args[0], r.bsd = "-"+strings.NewReplacer("u", "Y", "e", "?", "f", "w").Replace(flags), true
	}
	o, ok := grammar{short: "AeaxwfYNrmk:o:p:q:u:U:C:R:", long: "no-headers=N no-heading=N no-header=N format=o pid=p ppid=R user=u sort=k"}.read(args)
	r.sorted = o.has("krm")
	r.everyone, r.detached, r.noHeading = o.has("Aea"), o.has("Aex"), o.has("N")
	r.pids, r.parents, r.names = slices.Concat(o.list('p'), o.list('q'), o.operands), o.list('R'), o.list('C')
	r.users, r.bsd = slices.Concat(o.list('u'), o.list('U')), r.bsd || o.has("x")
	switch {
	case o.has("o"):
		r.columns = o.list('o')
	case o.has("Y"):
		r.columns = strings.Fields("user pid %cpu %mem vsz rss tty stat start time args")
	case o.has("f") && mac:
		r.columns = strings.Fields("uid pid ppid c start tty time args")
	case o.has("f"):
		r.columns = strings.Fields("user pid ppid c start tty time args")
	case r.bsd && (!mac || !strings.HasPrefix(args[0], "-a")):
		r.columns = strings.Fields("pid tty stat time args")
	case mac:
		r.columns = strings.Fields("pid tty time args")
	default:
		r.columns = strings.Fields("pid tty time comm")
	}
	twoFormats, linuxOnly, macOnly := o.has("o") && o.has("fY"), o.has("CRNqk"), o.has("rm")
	return r, ok && !twoFormats && (mac && !linuxOnly || !mac && !macOnly)
}

func isSortedPS(args []string, mac bool) bool {
	r, _ := readPS(args, mac)
	return r.sorted
}

func (s *shell) ps(args []string) (printed string, found, ok bool) {
	r, ok := readPS(args, s.Mac)
	users, knowsUsers := s.userIDs(r.users)
	if !ok || !knowsUsers {
		return "", false, false
	}
	among := func(list []string, number int) bool { return len(list) > 0 && allows(list, number) }
	processes := s.where(func(p *proc.Process) bool {
		switch {
		case among(r.pids, p.PID), among(r.parents, p.Parent), among(users, p.UID), slices.Contains(r.names, p.Name):
			return true
		case r.selects() && !r.everyone, !r.everyone && p.UID != s.machine.Snapshot.UID:
			return false
		case r.detached:
			return true
		default:
			// Linux's plain ps lists what shares its terminal, and an agent's command has none.
			return (p.TTY != 0) == (s.Mac || r.bsd || r.everyone)
		}
	})
	s.machine.Read(proc.Command, processes...)
	var lines []string
	if !r.noHeading && slices.ContainsFunc(r.columns, func(column string) bool { return !strings.HasSuffix(column, "=") }) {
		lines = append(lines, strings.ToUpper(strings.Join(r.columns, " ")))
	}
	cells := make([]string, len(r.columns))
	for _, p := range processes {
		for i, column := range r.columns {
			name, _, _ := strings.Cut(column, "=")
			cells[i], ok = s.psCell(p, name)
			if !ok {
				return "", false, false
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return asLines(lines), len(processes) > 0, true
}

// psCell pads as ps does, though not always as widely, which matters to `cut -d ' '`.
func (s *shell) psCell(p *proc.Process, column string) (cell string, ok bool) {
	switch column {
	case "pid":
		return fmt.Sprintf("%5d", p.PID), true
	case "ppid":
		return fmt.Sprintf("%5d", p.Parent), true
	case "pgid", "pgrp":
		return fmt.Sprintf("%5d", p.Group), true
	case "uid":
		return fmt.Sprintf("%5d", p.UID), true
	case "user":
		return s.userName(p) + " ", true
	case "comm":
		if s.Mac && len(p.Args) > 0 {
			return p.Args[0], true
		}
		return p.Name, true
	case "ucomm":
		return p.Name, true
	case "args", "command", "cmd":
		return commandLine(p), true
	case "%cpu", "pcpu", "%mem", "pmem", "vsz", "rss", "tty", "tt", "stat", "state", "start", "stime", "time", "etime", "etimes", "c":
		return unknownColumn, true
	case "lstart":
		return strings.TrimSpace(strings.Repeat(unknownColumn+" ", len(strings.Fields(time.ANSIC)))), true
	}
	return "", false
}

func (s *shell) userName(p *proc.Process) string {
	switch p.UID {
	case s.machine.Snapshot.UID:
		return cmp.Or(s.Variables["USER"], unknownColumn)
	case 0:
		return "root"
	}
	return unknownColumn
}
