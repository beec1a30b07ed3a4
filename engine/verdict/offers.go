package verdict

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// suspicion says why a tree that is not reaped unasked is worth offering, or returns "".
func (j *judge) suspicion(t *tree) string {
	main, o := t.main().Program, &t.origin
	switch {
	case t.surplus && t.activity.unrest != "":
		return ""
	case t.surplus:
		return fmt.Sprintf("%s runs more than %d copies of it, and this older one is idle.", j.title(o.owner), j.Policy.SurplusKeep)
	case t.proof != nil:
		return t.proof.reason
	case o.owner != nil && t.now.Disowned:
		return "Left running by " + j.title(o.owner) + ", in a conversation that was cleared."
	case o.known() && main.Kind == catalog.Worker:
		return "A worker of a test run or script that has ended."
	case o.owner != nil:
		return "It runs in the background of " + j.title(o.owner) + "."
	case o.known():
		return "Left running by " + j.starter(o) + "."
	case main.Kind == catalog.Browser:
		return "A headless browser that nothing is connected to."
	case main.Kind == catalog.Supervisor && isDeadChannel(t.root().File(1)):
		return "A server of " + j.title(t.main()) + "; the program that started it has ended, and nothing is connected."
	case t.isCutOff() && (main.Channel || t.launchesServer()):
		return "It runs a server whose only client has ended."
	case main.Kind == catalog.Supervisor, main.Kind == catalog.Agent && t.now.Spinning && j.isSurelyAgent(t):
		return "The program that started it has ended."
	case main.Kind == catalog.Agent && !main.OneTurn && t.hasLostTerminal() && t.ports() == nil && j.isSurelyAgent(t):
		return "Its terminal has closed."
	default:
		return ""
	}
}

// launchesServer reports whether the root has passed its stdin on to a catalogued server, which is all that it runs.
func (t *tree) launchesServer() bool {
	return slices.ContainsFunc(t.chain(), func(p *proc.Process) bool {
		input := p.File(0)
		return p.Program.Channel && p.Program.Kind != catalog.Worker && input.IsChannel() && input.Handle == t.root().File(0).Handle
	})
}

// caution says why no sweep may stop a tree, whatever the settings, or returns "".
func (j *judge) caution(t *tree) string {
	isServer := t.proof != nil && t.proof.isServer
	// A server may itself be the client of a container, which it talks to on its stdio.
	relay := t.find(func(p *proc.Process) bool { return p.Program.Relay && (!isServer || !slices.Contains(t.head(), p)) })
	unseen := t.listener(func(p *proc.Process, file proc.Descriptor) bool {
		return file.Kind != proc.TCP && isHowItIsUsed(p, file)
	})
	port := t.listener(isServicePort)
	switch {
	case holdsData(t):
		return "it holds data"
	case t.find(func(p *proc.Process) bool { return p.Program.Reattachable }) != nil:
		return "a program could connect to the browser again"
	case relay != nil:
		return "what goes through " + nameOf(relay) + " cannot be seen"
	}
	if caution := j.containerCaution(t); caution != "" {
		return caution
	}
	if job := j.pipedJob(t); job != nil {
		return nameOf(job) + ofPID(job.PID) + " runs on a pipe to it, and would end with it"
	}
	switch fifo := t.findFile(isNamedPipe); {
	case fifo != nil && !isServer && t.browser() == nil:
		return "it has the named pipe " + path.Base(fifo.Path) + " open, whose use cannot be seen"
	case unseen != nil && !isServer:
		return "it listens on " + addressOf(*unseen) + ", where its use cannot be seen"
	case port == nil || !t.isCutOff() && !t.isSevered():
		return ""
	case !isServer || !t.main().Program.Channel || t.origin.agent == "":
		return "it still listens on " + addressOf(*port)
	case j.hasCopy(t):
		return "another copy of it may use " + addressOf(*port)
	default:
		return ""
	}
}

func holdsData(t *tree) bool {
	return t.find(func(p *proc.Process) bool {
		if ofKind(catalog.Browser, catalog.BrowserHelper)(p) {
			return false
		}
		return p.Program.Kind == catalog.Database || slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool {
			return file.Kind == proc.Regular && file.Writes && catalog.IsFragileStore(file.Path)
		})
	}) != nil
}

// hasCopy reports whether a process outside the tree runs the same program. One whose command cannot be read may.
func (j *judge) hasCopy(t *tree) bool {
	head := t.head()
	program := head[len(head)-1]
	keyOf := func(p *proc.Process) string {
		if p.Knows(proc.Command) || p.Gone {
			return p.Name + "\x00" + p.Program.Key
		}
		return p.Name
	}
	if j.copies == nil {
		j.copies = map[string]int{}
	}
	if j.copies[keyOf(program)] == 0 {
		alike := slices.DeleteFunc(j.Snapshot.Own(), func(p *proc.Process) bool { return p.Name != program.Name })
		j.need(proc.Command, alike...)
		j.fetch()
		for _, p := range alike {
			j.copies[keyOf(p)]++
		}
	}
	own := slices.DeleteFunc(slices.Clone(t.members), func(p *proc.Process) bool { return keyOf(p) != keyOf(program) })
	return j.copies[keyOf(program)]+j.copies[program.Name] > len(own)
}

// obstacle says why a tree that has its proof is only offered, apart from not being at rest, or returns "".
func (j *judge) obstacle(t *tree) string {
	// What follows a dev server in a list of commands has yet to run.
	if t.proof.basis == Abandoned && !t.proof.coversAll && slices.ContainsFunc(t.head(), func(p *proc.Process) bool { return p.Program.Compound }) {
		return "it is one of a list of commands"
	}
	if job := j.otherJob(t); job != nil {
		return "it also runs " + nameOf(job)
	}
	switch {
	case t.origin.hook:
		return "a hook started it, perhaps for other sessions too"
	case t.find(func(p *proc.Process) bool { return p.Window == proc.WindowUnknown }) != nil && t.proof.coversAll:
		return "whether it has a window cannot be seen"
	case t.activity.work != "":
		return cmp.Or(t.activity.unrest, "it has written or sent data lately")
	default:
		return ""
	}
}

// isSingle reports whether an offer must be asked about by itself, because it may well be wanted.
func (j *judge) isSingle(t *tree) bool {
	restedThroughout := t.now.Quiet <= t.now.Candidate && !t.now.Offered || j.hasLasted(t.now.Quiet, j.Policy.Quarantine)
	atRest := restedThroughout && t.activity.unrest == "" && t.activity.work == "" && !j.mayWorkUnseen(t)
	return t.caution != "" || t.origin.owner != nil || t.origin.mayLive || !atRest || t.outbound() != nil || t.mayBeOnPurpose() != ""
}

// mayBeOnPurpose says what shows that a person may have left a tree as it is, or returns "".
func (t *tree) mayBeOnPurpose() string {
	browser := t.browser()
	switch {
	case t.isSuspended():
		return "it is suspended"
	case browser != nil && !t.origin.known() && !browser.Program.DebugPort && !browser.Program.DebugPipe:
		return "it was started to run by itself"
	default:
		return ""
	}
}

// withDetails adds to an offer's reason what a person needs in order to decide.
func (j *judge) withDetails(t *tree) string {
	details := []string{t.caution, t.obstacle, t.activity.unrest, t.mayBeOnPurpose()}
	if connection := t.outbound(); connection != nil {
		details = append(details, "it is connected to "+peerOf(*connection))
	}
	if t.activity.unrest == "" && t.now.Quiet > t.now.Candidate && !j.hasLasted(t.now.Quiet, j.Policy.Quarantine) {
		details = append(details, "it has been active lately")
	} else if t.activity.unrest == "" && j.mayWorkUnseen(t) {
		details = append(details, "it keeps waking up, and may be doing work that cannot be seen")
	}
	if port := t.listener(isServicePort); port != nil && t.caution == "" && !port.Local.Addr().IsLoopback() {
		details = append(details, "other machines can reach it on "+addressOf(*port))
	}
	if t.origin.mayLive {
		details = append(details, "it may belong to something that is still running")
	}
	details = slices.Compact(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }))
	return strings.Join(append([]string{strings.TrimSuffix(t.reason, ".")}, details...), "; ") + "."
}
