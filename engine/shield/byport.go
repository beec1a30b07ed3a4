package shield

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/proc"
)

// socket is a TCP or UDP socket of a process.
type socket struct {
	proc.Descriptor
	holder *proc.Process
}

func (k socket) protocol() string {
	if k.Kind == proc.TCP {
		return "tcp"
	}
	return "udp"
}

func (k socket) listens() bool { return k.Kind == proc.TCP && k.Link == proc.Listening }

// sockets lists those of the user's processes that pass a test, in the order of their PIDs. Reading every descriptor of
// every process is slow, so it does that only for UDP, and for the clients of another user's server.
func (s *shell) sockets(udp bool, test func(socket) bool) (found []socket) {
	readsAll := udp
	for _, l := range s.machine.Listeners() {
		k := socket{proc.Descriptor{Kind: proc.TCP, Link: proc.Listening, Local: l.Address}, l.Holder}
		if test(k) {
			found = append(found, k)
		}
		for _, client := range l.Clients {
			server := netip.AddrPortFrom(client.Address.Addr(), l.Address.Port())
			k := socket{proc.Descriptor{Kind: proc.TCP, Link: proc.Connected, Local: client.Address, Remote: server}, client.Process}
			if test(k) {
				found, readsAll = append(found, k), readsAll || l.Holder == nil
			}
		}
	}
	if readsAll {
		found = nil
		own := s.where(s.machine.Snapshot.Owns)
		s.machine.Read(proc.Descriptors, own...)
		for _, p := range own {
			for _, file := range p.Files {
				if (file.Kind == proc.TCP || file.Kind == proc.Datagram) && file.Local.Port() != 0 && test(socket{file, p}) {
					found = append(found, socket{file, p})
				}
			}
		}
	}
	found = slices.DeleteFunc(found, func(k socket) bool { return k.holder == nil })
	slices.SortStableFunc(found, func(a, b socket) int { return a.holder.PID - b.holder.PID })
	return found
}

// holders returns each process that has such a socket.
func (s *shell) holders(udp bool, test func(socket) bool) (found []*proc.Process) {
	for _, k := range s.sockets(udp, test) {
		found = append(found, k.holder)
	}
	return slices.Compact(found)
}

// readPorts reads "3000", "3000,3001" or "3000-3010".
func readPorts(list string) (holds func(uint16) bool, ok bool) {
	var ranges [][2]uint64
	for item := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(item, "-")
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 16)
		if firstErr != nil || lastErr != nil {
			return nil, false
		}
		ranges = append(ranges, [2]uint64{first, last})
	}
	return func(port uint16) bool {
		return port != 0 && slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= uint64(port) && uint64(port) <= r[1] })
	}, true
}

// killPort plays the npm package of that name, which signals only what listens.
func (s *shell) killPort(args []string) (found, ok bool) {
	o, ok := grammar{short: "vgp:m:", long: "verbose=v graceful=g port=p method=m"}.read(args)
	holds, arePorts := readPorts(strings.Join(append(o.list('p'), o.operands...), ","))
	if !ok || !arePorts {
		return false, false
	}
	udp := o.value('m') == "udp"
	s.signal("kill-port", s.holders(udp, func(k socket) bool {
		return holds(k.Local.Port()) && (udp && k.Kind == proc.Datagram || !udp && k.listens())
	}))
	return true, true
}

func (s *shell) fuser(words []text) status {
	signals := slices.ContainsFunc(words, func(word text) bool {
		return word.value == "--kill" || strings.HasPrefix(word.value, "-") && !strings.HasPrefix(word.value, "--") && strings.Contains(word.value, "k")
	})
	if !signals {
		return finder("fuser", func(s *shell, args []string) (string, bool, bool) {
			processes, ok := s.portUsers(args)
			return strings.Join(append([]string{""}, pidsOf(processes)...), " "), len(processes) > 0, ok
		})(s, words)
	}
	return signaller(func(s *shell, args []string) (found, ok bool) {
		processes, ok := s.portUsers(args)
		if !onlyProbes(args) {
			s.signal("fuser -k", processes)
		}
		return len(processes) > 0, ok
	})(s, words)
}

// portUsers is fuser's search, which goes by the local port. macOS's fuser knows no ports, and cannot signal.
func (s *shell) portUsers(args []string) (found []*proc.Process, ok bool) {
	args = withoutSignal(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-4" || arg == "-6" }), len(args))
	o, ok := grammar{short: "kvsuan:", long: "kill=k verbose=v silent=s user=u all=a namespace=n"}.read(args)
	if !ok || s.Mac {
		return nil, false
	}
	for _, name := range o.operands {
		number, protocol, _ := strings.Cut(name, "/")
		port, err := strconv.ParseUint(number, 10, 16)
		if err != nil {
			return nil, false // a file
		}
		protocol = cmp.Or(protocol, o.value('n'))
		found = append(found, s.holders(protocol == "udp", func(k socket) bool { return k.protocol() == protocol && uint64(k.Local.Port()) == port })...)
	}
	return found, true
}

// lsofAddress reads [46][protocol][@host][:ports]. Like lsof, it matches either end, and so a server's clients too.
func lsofAddress(address string) (matches func(socket) bool, ok bool) {
	address = strings.ToLower(address)
	rest, ports, hasPorts := strings.Cut(strings.TrimLeft(address, "46"), ":")
	protocol, host, _ := strings.Cut(rest, "@")
	holds, arePorts := readPorts(ports)
	if hasPorts && !arePorts || !slices.Contains([]string{"", "tcp", "udp"}, protocol) {
		return nil, false
	}
	isEnd := func(end netip.AddrPort) bool {
		at := end.Addr().Unmap()
		return (!hasPorts || holds(end.Port())) && (host == "" || host == at.String() || host == "localhost" && at.IsLoopback())
	}
	return func(k socket) bool {
		otherFamily := strings.HasPrefix(address, "4") && !k.Local.Addr().Unmap().Is4() || strings.HasPrefix(address, "6") && k.Local.Addr().Is4()
		return !otherFamily && (protocol == "" || protocol == k.protocol()) && (isEnd(k.Local) || isEnd(k.Remote))
	}, true
}

// attachAddresses gives each -i its value, which lsof lets follow, stand apart or be missing.
func attachAddresses(args []string) (attached []string) {
	for i, arg := range args {
		bare := strings.HasPrefix(arg, "-") && strings.HasSuffix(arg, "i") && strings.Trim(arg[1:len(arg)-1], "tnPwalb") == ""
		if bare && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-")) {
			attached = append(attached, arg, "")
		} else {
			attached = append(attached, arg)
		}
	}
	return attached
}

func (s *shell) lsof(args []string) (printed string, found, ok bool) {
	o, ok := grammar{short: "tnPwalbi:s:c:F:"}.read(attachAddresses(args))
	state := strings.ToUpper(o.value('s'))
	// Without -a, a name selects all the files of a process, which are played only as its PID.
	byName := o.has("c") && (!o.has("a") || !o.has("i"))
	if !ok || len(o.operands) > 0 || !o.has("ic") || byName && !o.has("t") || strings.ContainsAny(o.value('c'), "/^") ||
		!slices.Contains([]string{"", "TCP:LISTEN", "TCP:ESTABLISHED"}, state) {
		return "", false, false
	}
	var addresses []func(socket) bool
	for _, address := range o.given['i'] {
		matches, ok := lsofAddress(address)
		if !ok {
			return "", false, false
		}
		addresses = append(addresses, matches)
	}
	isNamed := func(p *proc.Process) bool {
		return slices.ContainsFunc(o.given['c'], func(start string) bool { return strings.HasPrefix(p.Name, start) })
	}
	selected := func(k socket) bool {
		return (state == "" || k.Kind != proc.TCP || k.listens() == (state == "TCP:LISTEN")) && (!o.has("c") || byName || isNamed(k.holder)) &&
			slices.ContainsFunc(addresses, func(matches func(socket) bool) bool { return matches(k) })
	}
	udp := strings.Contains(strings.ToLower(strings.Join(o.given['i'], " ")), "udp")
	if o.has("t") {
		holders := s.holders(udp, selected)
		pids := pidsOf(s.where(func(p *proc.Process) bool { return slices.Contains(holders, p) || byName && isNamed(p) }))
		return asLines(pids), len(pids) > 0, true
	}
	if o.has("F") {
		// Of the fields, only the PID is played. The versions of lsof differ on which others they add to it.
		pids := pidsOf(s.holders(udp, selected))
		for i := range pids {
			pids[i] = "p" + pids[i]
		}
		return asLines(pids), len(pids) > 0, o.value('F') == "p"
	}
	lines := []string{"COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME"}
	for _, k := range s.sockets(udp, selected) {
		lines = append(lines, s.lsofLine(k))
	}
	if len(lines) == 1 {
		return "", false, true
	}
	return asLines(lines), true, true
}

func (s *shell) lsofLine(k socket) string {
	family, name := "IPv6", shownAddress(k.Local)
	if k.Local.Addr().Is4() {
		family = "IPv4"
	}
	switch {
	case k.listens():
		name += " (LISTEN)"
	case k.Kind == proc.TCP:
		name += "->" + shownAddress(k.Remote) + " (ESTABLISHED)"
	}
	return fmt.Sprintf("%.9s %d %s %du %s %s 0t0 %s %s",
		strings.ReplaceAll(k.holder.Name, " ", `\x20`), k.holder.PID, s.userName(k.holder), k.FD, family, unknownColumn, strings.ToUpper(k.protocol()), name)
}

func shownAddress(end netip.AddrPort) string {
	if end.Addr().IsUnspecified() {
		return "*:" + strconv.Itoa(int(end.Port()))
	}
	return end.String()
}

// listeners plays Linux's ss and netstat, when they are asked who listens on TCP ports. Their other lines are left out.
func (s *shell) listeners(args []string, heading func(options) []string, line func(options, socket) string) (printed string, found, ok bool) {
	o, ok := grammar{short: "tulanpH"}.read(args)
	filter := strings.Join(strings.Fields(strings.Trim(strings.Join(o.operands, " "), "()")), " ")
	port, byPort := strings.CutPrefix(filter, "sport = :")
	if !ok || s.Mac || o.has("u") && !o.has("t") || !o.has("la") || !o.has("p") || filter != "" && !byPort {
		return "", false, false
	}
	lines := heading(o)
	for _, k := range s.sockets(false, socket.listens) {
		if !byPort || port == strconv.Itoa(int(k.Local.Port())) {
			lines = append(lines, line(o, k))
		}
	}
	return asLines(lines), true, true
}

func (s *shell) ss(args []string) (printed string, found, ok bool) {
	// It names the protocol only if it was asked for more than one.
	ifSeveral := func(o options, column string) string {
		if o.has("t") && !o.has("u") {
			return ""
		}
		return column
	}
	return s.listeners(args, func(o options) []string {
		if o.has("H") {
			return nil
		}
		return []string{ifSeveral(o, "Netid ") + "State Recv-Q Send-Q Local Address:Port Peer Address:Port Process"}
	}, func(o options, k socket) string {
		return fmt.Sprintf(`%sLISTEN 0 %s %s *:* users:(("%s",pid=%d,fd=%d))`, ifSeveral(o, "tcp "), unknownColumn, k.Local, k.holder.Name, k.holder.PID, k.FD)
	})
}

func (s *shell) netstat(args []string) (printed string, found, ok bool) {
	return s.listeners(args, func(options) []string {
		return []string{"Active Internet connections (only servers)", "Proto Recv-Q Send-Q Local Address Foreign Address State PID/Program name"}
	}, func(_ options, k socket) string {
		return fmt.Sprintf("tcp 0 0 %s:%d 0.0.0.0:* LISTEN %d/%s", k.Local.Addr(), k.Local.Port(), k.holder.PID, k.holder.Name)
	})
}
