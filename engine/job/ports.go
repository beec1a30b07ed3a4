package job

import (
	"cmp"
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Ports returns every TCP port that a job in the case's projects listens on, in the order of their numbers.
func (in *Inventory) Ports() (ports []Port) {
	for _, j := range in.list(in.holders(0)) {
		ports = append(ports, j.Ports...)
	}
	slices.SortStableFunc(ports, func(a, b Port) int { return a.Number - b.Number })
	return ports
}

// OnPort returns the user's jobs that listen on a port. There are several if each has another address.
func (in *Inventory) OnPort(number int) []*Job { return in.OfEach(in.holders(number)) }

// IsTaken reports whether anything is seen to listen on a port, also a process that is not the user's.
func (in *Inventory) IsTaken(number int) bool {
	return slices.ContainsFunc(in.listening(), func(l proc.Listener) bool { return int(l.Address.Port()) == number })
}

// holders returns the processes that listen on a port, or on any if number is 0.
func (in *Inventory) holders(number int) (holders []*proc.Process) {
	for _, l := range in.listening() {
		if l.Holder != nil && (number == 0 || int(l.Address.Port()) == number) {
			holders = append(holders, l.Holder)
		}
	}
	return holders
}

func (in *Inventory) listening() []proc.Listener {
	if !in.listened {
		in.listeners, in.Problem = in.Listeners(in.Snapshot)
		in.listened = true
		in.givePortsToContainers()
		slices.SortStableFunc(in.listeners, func(a, b proc.Listener) int {
			return cmp.Or(cmp.Compare(a.Address.Port(), b.Address.Port()), a.Address.Compare(b.Address))
		})
	}
	return in.listeners
}

func (in *Inventory) listens(p *proc.Process) bool {
	return slices.ContainsFunc(in.listening(), func(l proc.Listener) bool { return l.Holder == p })
}

func (in *Inventory) portsOf(j *Job) (ports []Port) {
	for _, l := range in.listening() {
		if in.jobs[l.Holder] != j {
			continue
		}
		if number := int(l.Address.Port()); len(ports) == 0 || ports[len(ports)-1].Number != number {
			ports = append(ports, Port{Number: number, Holder: l.Holder, Job: j, Container: in.containerOn[portOf{l.Holder, number}]})
		}
		port := &ports[len(ports)-1]
		port.Addresses = append(port.Addresses, l.Address.Addr())
		for _, connection := range l.Clients {
			if client := in.clientOf(connection); in.jobs[connection.Process] != j && !slices.Contains(port.Clients, client) {
				port.Clients = append(port.Clients, client)
			}
		}
	}
	return ports
}

// clientOf names the browser, and not the helper that makes its connections.
func (in *Inventory) clientOf(connection proc.Client) Client {
	p := connection.Process
	if p == nil {
		return Client{Name: connection.Address.Addr().String()}
	}
	in.read(proc.Command, p)
	for p.Program.Kind == catalog.BrowserHelper && !in.Inquiry.IsTop(p) {
		p = in.Snapshot.ParentOf(p)
		in.read(proc.Command, p)
	}
	if p.IsAgent() {
		return Client{p, agents.Title(p.Program.Agent)}
	}
	return Client{p, cmp.Or(p.Program.Name, p.Name)}
}
