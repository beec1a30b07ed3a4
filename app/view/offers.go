package view

import (
	"net/netip"
	"slices"
	"strconv"

	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/typed"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// The kinds of action that a surface carries out itself, as they change nothing that the engine knows.
const (
	GoTo          report.Kind = "go"
	OpenInBrowser report.Kind = "open"
	CopyCommand   report.Kind = "copy"
	Restart       report.Kind = "start-again"
)

// Subject is what a person has picked: findings, a job, an agent or a reaped job. Findings and a job need their Report.
type Subject struct {
	Report   *report.Report
	Findings []*verdict.Finding
	Job      *job.Job
	Port     *job.Port // one of the job's, if that is what was picked
	Agent    *monitor.Agent
	Record   *report.Record
}

// Offer is an action that applies to a subject.
type Offer struct {
	*Action
	Label   string
	Request Request
	// About fills in the action's Question and Doing.
	About string
	// Warnings say who would miss the subject. If there are any, show them and ask before making the request.
	Warnings []string
}

// Offers are all that can be done with the subject, in the order of the table.
func (s Subject) Offers() (offers []Offer) {
	for i := range Actions {
		if offer, refusal := s.Offer(&Actions[i]); offer.Request != nil && refusal == "" {
			offers = append(offers, offer)
		}
	}
	return offers
}

// Offer binds one action to the subject. If the action is not for such a subject, there is neither a request nor a refusal.
func (s Subject) Offer(a *Action) (offer Offer, refusal string) {
	offer = Offer{Action: a, Label: a.Label}
	var choice Choice
	switch {
	case a.request != nil:
		offer.Request, refusal = a.request(s)
		return offer, words.Clean(refusal)
	case s.Job != nil && a.OnJob():
		choice = a.ForJob(s.Report, s.Job)
	case s.Findings != nil && a.OnRow():
		choice = a.For(s.Report, s.Findings)
	default:
		return offer, ""
	}
	if choice.Refusal != "" {
		return offer, choice.Refusal
	}
	offer.Label, offer.Request, offer.About = choice.Label, choice.Act(), choice.Subject()
	if a.Kind == report.StopJob {
		offer.Warnings = append(WhoWouldMiss(s.Job), "Unsaved work in it is lost.")
	}
	return offer, ""
}

func goToAgent(s Subject) (Request, string) {
	switch {
	case s.Agent == nil:
		return nil, ""
	case s.Agent.Seen == nil:
		return nil, "Agent " + strconv.Itoa(s.Agent.ID) + " has no running process."
	default:
		return showAgent(s.Agent), ""
	}
}

func openPort(s Subject) (Request, string) {
	port := s.Port
	if s.Job != nil && port == nil && len(s.Job.Ports) > 0 {
		port = &s.Job.Ports[0]
	}
	switch {
	case port != nil && s.Job.Finding.Kind == catalog.Database:
		return nil, JobTitle(s.Job) + " is a database, which a browser cannot show."
	case port != nil:
		return OpenURL(urlOf(port.Number, port.Addresses)), ""
	case s.Job != nil:
		return nil, JobTitle(s.Job) + " listens on no port."
	case len(s.Findings) == 1 && len(s.Findings[0].Ports) > 0 && s.Findings[0].Kind != catalog.Database:
		return OpenURL(urlOf(s.Findings[0].Ports[0], nil)), ""
	default:
		return nil, ""
	}
}

// urlOf prefers localhost, which is the origin that a dev server's cookies and callbacks are set up for.
func urlOf(port int, addresses []netip.Addr) string {
	isLocalhost := func(a netip.Addr) bool {
		return a.IsUnspecified() || a == netip.IPv6Loopback() || a.Unmap() == netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if len(addresses) > 0 && !slices.ContainsFunc(addresses, isLocalhost) {
		return "http://" + netip.AddrPortFrom(addresses[0].Unmap(), uint16(port)).String() + "/"
	}
	return "http://localhost:" + strconv.Itoa(port) + "/"
}

// copyCommand never copies a title as it stands: pasted into a shell, that could be any command at all.
func copyCommand(s Subject) (Request, string) {
	var command typed.Command
	switch {
	case s.Record != nil:
		command = typed.Command{Line: s.Record.Command, Fidelity: s.Record.Fidelity}
	case s.Job != nil:
		command = typed.Of(s.Job.Members)
	case s.Agent != nil && s.Agent.Seen == nil && ResumeCommand(s.Agent) != "":
		command = typed.Command{Line: ResumeCommand(s.Agent)}
	default:
		return nil, ""
	}
	if command.Fidelity == typed.Incomplete {
		return nil, "Its command is not known whole, or holds characters that cannot be shown."
	}
	return Copy(command.Line), ""
}

func startAgain(s Subject) (Request, string) {
	if s.Record == nil {
		return nil, ""
	}
	if why := WhyNotAgain(s.Record); why != "" {
		return nil, Name(s.Record.Name) + " " + why
	}
	return StartAgain{s.Record.ID}, ""
}

// Copied answers a Copy.
func Copied(text Copy) string { return "Copied: " + words.Clean(words.Clip(string(text), 60)) }
