package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

func (t *tree) memory() (total uint64) {
	for _, p := range t.members {
		total += p.Memory
	}
	return total
}

// name is what the user calls a tree. A shell's loop is not named after whichever step it is in at the moment.
func (t *tree) name() string {
	root := t.root().Program
	keyword, _, _ := strings.Cut(strings.TrimLeft(root.Name, "( "), " ")
	if root.Shell && (keyword == "while" || keyword == "until" || keyword == "for") {
		return nameOf(t.root())
	}
	return nameOf(t.main())
}

// describe turns a judged tree into its finding.
func (j *judge) describe(t *tree) Finding {
	main := t.main()
	f := Finding{
		Verdict: Protected, Basis: t.basis, Protection: t.protection, Reason: t.reason,
		Members: t.members, Main: main, Containers: j.containersOf(t), Clientless: t.container != "",
		Name: t.name(), Kind: main.Program.Kind, Subject: main.Program.Subject, Project: t.folder(), Ports: t.ports(),
		Agent: cmp.Or(main.Program.Agent, t.origin.agent),
		Age:   j.Snapshot.Now.Sub(t.root().Started), Memory: t.memory(), CPUPercent: t.now.Percent,
		Caution: t.caution, HoldsData: holdsData(t), comeback: t.comeback,
	}
	if f.Agent != "" {
		f.AgentTitle = agents.Title(f.Agent)
	}
	if t.origin.owner != nil {
		f.Owner = t.origin.owner.ID
	}
	if t.basis == "" {
		return f
	}
	clock, wait := j.quarantine(t)
	f.Verdict = KillReady
	if !j.hasLasted(clock, wait) {
		f.Verdict, f.ReadyIn = Quarantined, max(clock+wait-j.Snapshot.Awake, time.Millisecond)
	}
	if t.now.Survived {
		t.held = "it outlived an attempt to stop it"
	}
	if t.held != "" {
		f.Reason = strings.TrimSuffix(f.Reason, ".") + "; held for you, as " + t.held + "."
	}
	f.InReapAll = t.held == "" && t.basis != Suspected || !j.isSingle(t)
	switch j.Policy.Automation {
	case ReapProven:
		f.Automatic = t.held == "" && t.basis != Suspected
	case ReapAll:
		f.Automatic = t.held == "" && (t.basis != Suspected || f.InReapAll)
	}
	return f
}

// evidence lists what was weighed, a sentence each.
func (j *judge) evidence(t *tree) []string {
	root, o := t.root(), &t.origin
	facts := j.containerEvidence(t)
	if t.container != "" {
		return facts
	}
	switch parent := j.Snapshot.ParentOf(root); {
	case t.detached:
		facts = append(facts, fmt.Sprintf("The program that started it has ended, and PID %d has adopted it.", root.Parent))
	case parent != nil:
		facts = append(facts, fmt.Sprintf("Its parent is %s (PID %d).", j.title(parent), parent.PID))
	}
	if o.lineage.Agent != "" {
		facts = append(facts, "A sweep saw it descend from "+agents.Title(o.lineage.Agent)+ofPID(o.lineage.Owner.PID)+".")
	}
	for _, mark := range o.marks {
		facts = append(facts, "Its variables show that it descends from "+agents.Title(mark.Agent)+ofPID(mark.PID)+".")
	}
	if agent := root.Program.ToolShellOf; agent != "" {
		facts = append(facts, "It is the shell of one of "+agents.Title(agent)+"'s commands.")
	}
	switch {
	case o.owner != nil:
		facts = append(facts, "Its owner, "+j.title(o.owner)+ofPID(o.owner.PID)+", is running.")
	case o.known() && t.detached:
		facts = append(facts, "It was started by "+j.starter(o)+", and no living agent has taken it over.")
	}
	if root.CwdDeleted {
		facts = append(facts, "Its folder has been deleted.")
	}
	if root.Knows(proc.Descriptors) {
		facts = append(facts, "Its input is "+describeFile(root.File(0))+", and its output "+describeFile(root.File(1))+".")
		facts = append(facts, t.listenerEvidence()...)
	}
	facts = append(facts, fmt.Sprintf("It uses %.1f%% of a core and %s.", t.now.Percent, words.Bytes(t.memory())))
	if t.ruledBy != nil {
		facts = append(facts, fmt.Sprintf("The rule's pattern is `%s`.", mask.Pattern(t.ruledBy.Pattern.String())))
	}
	if t.now.Quiet != 0 && t.now.Quiet < j.Snapshot.Awake && (t.basis != Suspected || !j.mayWorkUnseen(t)) {
		facts = append(facts, "It has been at rest for "+words.Span(j.Snapshot.Awake-t.now.Quiet)+".")
	}
	if t.basis != "" {
		facts = append(facts, j.waitEvidence(t))
	}
	return facts
}

func (j *judge) waitEvidence(t *tree) string {
	clock, wait := j.quarantine(t)
	return "It has looked unwanted for " + words.Span(j.Snapshot.Awake-clock) + ", and must for " + words.Span(wait) + "."
}

func (t *tree) listenerEvidence() []string {
	var addresses []string
	for _, p := range t.members {
		for _, file := range p.Files {
			if file.Link == proc.Listening {
				addresses = append(addresses, addressOf(file))
			}
		}
	}
	if addresses == nil {
		return nil
	}
	clients := ", with no client from outside."
	if client := t.client(t.ends); client != nil {
		clients = ", and " + addressOf(*client) + " has a client."
		if client.Link == proc.Listening {
			clients = ", and a client has just used " + addressOf(*client) + "."
		}
	}
	return []string{"It listens on " + strings.Join(addresses, ", ") + clients}
}

func ofPID(pid int) string {
	if pid == 0 {
		return ""
	}
	return fmt.Sprintf(" (PID %d)", pid)
}

func describeFile(file proc.Descriptor) string {
	noun := "a socket"
	switch file.Kind {
	case proc.Closed:
		return "closed"
	case proc.Unreadable:
		return "unreadable"
	case proc.Other:
		return "/dev/null or the like"
	case proc.Regular:
		return "the file " + file.Path
	case proc.Terminal:
		noun = "a terminal"
	case proc.Pipe:
		noun = "a pipe"
	}
	switch file.Link {
	case proc.Connected:
		return noun + " whose other end is open"
	case proc.Broken:
		return noun + " whose other end has closed"
	default:
		return noun
	}
}
