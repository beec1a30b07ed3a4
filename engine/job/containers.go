package job

import (
	"net/netip"
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// forwarders hold a container's ports on its behalf, and are not catalogued as daemons or apps.
var forwarders = []string{"rootlesskit", "rootlessport", "slirp4netns", "pasta", "pasta.avx2", "conmon", "gvproxy", "limactl", "ssh", "vpnkit"}

// OfPID returns the job that holds a process, or else the container whose dead client had this PID, or nil.
func (in *Inventory) OfPID(pid int) *Job {
	if p := in.Snapshot.ByPID(pid); p != nil {
		return in.Of(p)
	}
	if i := slices.IndexFunc(in.standIns(), func(p *proc.Process) bool { return p.PID == pid }); i >= 0 {
		return in.Of(in.standIns()[i])
	}
	return nil
}

// standIns returns the one member of each container whose client has died.
func (in *Inventory) standIns() (found []*proc.Process) {
	for i := range in.Findings {
		if in.Findings[i].Clientless {
			found = append(found, in.Findings[i].Root())
		}
	}
	return found
}

func isStandIn(p *proc.Process) bool { return p.Program.Kind == catalog.Container }

// describeContainer fills in the job of a container that has no living client.
func (in *Inventory) describeContainer(j *Job) {
	f := in.findings[j.Root()]
	j.Finding, j.Next, j.ReadyIn, j.Command = f, f.Next, f.ReadyIn, mask.Line(j.Root().Args)
	switch owner := in.Snapshot.Find(f.Owner); {
	case !f.Clientless:
		j.Owner, j.Untouchable = Owner{Kind: ByUser}, f.Reason
	case f.Agent == "":
		j.Owner = Owner{Kind: ByUser}
	case owner == nil:
		j.Owner = Owner{Kind: ByEndedAgent, Agent: f.Agent}
	default:
		j.Owner = in.sessionOf(j.Root(), owner, Owner{Agent: f.Agent})
	}
	if f.Protection == verdict.Whitelisted {
		j.Spared, j.Kept = f.Reason, in.Inquiry.IsKept(j.Members)
	}
}

// givePortsToContainers makes each published port the container's, or its client's. What really listens is a daemon
// that serves every container, and must not be stopped for the sake of one.
func (in *Inventory) givePortsToContainers() {
	if in.Published == nil {
		return
	}
	for _, c := range in.Published(in.listeners) {
		holder := in.holderFor(c)
		for _, number := range c.Ports {
			in.containerOn[portOf{holder, number}] = mask.Text(c.Name)
			given := false
			for i, l := range in.listeners {
				if int(l.Address.Port()) == number && in.mayForward(l.Holder) {
					in.listeners[i].Holder, given = holder, true
				}
			}
			// An engine may forward a port in the kernel, with nothing listening.
			if !given {
				in.listeners = append(in.listeners, proc.Listener{Address: netip.AddrPortFrom(netip.IPv4Unspecified(), uint16(number)), Holder: holder})
			}
		}
	}
}

type portOf struct {
	holder *proc.Process
	number int
}

func (in *Inventory) mayForward(p *proc.Process) bool {
	if p == nil {
		return true
	}
	in.read(proc.Command, p)
	return p.Program.Kind == catalog.SharedDaemon || p.Program.Bundled || catalog.IsEngineName(p.Name) || slices.Contains(forwarders, p.Name)
}

// holderFor returns a container's living client, or else its stand-in.
func (in *Inventory) holderFor(c proc.Container) *proc.Process {
	client := in.Inquiry.ClientOf(c.ID)
	if p := in.Snapshot.Find(client); p != nil {
		return p
	}
	if i := slices.IndexFunc(in.standIns(), func(p *proc.Process) bool { return p.ID == client }); i >= 0 {
		return in.standIns()[i]
	}
	f := verdict.Untied(c, in.Snapshot.Now)
	in.findings[f.Root()] = &f
	return f.Root()
}
