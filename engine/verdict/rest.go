package verdict

import (
	"cmp"
	"path"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

const (
	// freshWrite is how recently a file must have been written to count as growing, when there is no earlier size.
	freshWrite = 10 * time.Second
	// runawayLog is the size past which a growing log is a fault rather than work.
	runawayLog = 1 << 30
	// wakeUpBytes is what a runtime writes to wake one of its own threads.
	wakeUpBytes = 8
	// pingBytes is what a program and its worker, such as vite and esbuild, send each other in a second while idle.
	pingBytes = 64
	// pageSlack is how much more than a log's growth a system may count as stored, since it counts whole pages.
	pageSlack = 64 << 10
	// stuckPercent tells an agent that is stuck in a loop from one that streams an answer, which takes up to 6% of a core.
	stuckPercent = 10
)

// noise is a set of the things that a program may do and still be at rest.
type noise uint8

const (
	ownCPU noise = 1 << iota
	cpuShortOfSpinning
	ownLogs
	ownTraffic
	anything
)

// activity is what a tree has done since the last look, less the noise that its proof excuses.
type activity struct {
	// work is the reason for the protection Working. It takes a sign that an idle program never gives.
	work    string
	midTurn bool
	// unrest says why the tree is not at rest, as a clause. Any sign will do for that, and so will being unable to see one.
	unrest string
}

// observe compares a tree with the last look at it, and runs its clocks of work and of rest.
func (j *judge) observe(t *tree) {
	var excused noise
	if t.proof != nil {
		excused = t.proof.excuses
	}
	own, others := t.shares()
	t.now.Looked, t.now.Own, t.now.Others = j.Snapshot.Awake, own.Totals, others.Totals
	if excused&anything != 0 {
		t.now.Quiet = j.since(t.was.Quiet)
		return
	}
	ownWork, ownUnrest := j.compare(t, own, t.was.Own, excused)
	otherWork, otherUnrest := j.compare(t, others, t.was.Others, 0)
	cpu, cpuBefore := others.CPU, t.was.Others.CPU
	if excused&(ownCPU|cpuShortOfSpinning) == 0 {
		cpu, cpuBefore = cpu+own.CPU, cpuBefore+t.was.Own.CPU
	}
	t.activity = activity{work: cmp.Or(ownWork, otherWork), unrest: cmp.Or(ownUnrest, otherUnrest)}
	if busy := j.busyness(t, cpu, cpuBefore, excused); busy != "" && t.activity.work == "" && !j.hasRunaway(t, own, others) {
		t.activity.unrest = busy
	}
	t.activity.unrest = cmp.Or(t.activity.unrest, j.blindness(t), t.unseenServing())

	t.now.Quiet, t.now.QuietCPU = t.was.Quiet, t.was.QuietCPU
	if t.activity.unrest != "" || t.was.Quiet == 0 {
		t.now.Quiet, t.now.QuietCPU = j.Snapshot.Awake, cpu
	}
	j.keepWorkClock(t)
	j.keepWakingClocks(t)
	j.observeAgents(t)
}

// compare returns the signs of work and of unrest in one share of a tree.
func (j *judge) compare(t *tree, now share, was Totals, excused noise) (work, unrest string) {
	logCounts, trafficCounts := excused&ownLogs == 0, excused&ownTraffic == 0
	writes := func(file proc.Descriptor) (string, string) {
		return "It is still writing to " + path.Base(file.Path) + ".", "it is writing to " + path.Base(file.Path)
	}
	if t.was.Looked == 0 {
		if logCounts && j.isFresh(now.log) && now.log.Size <= runawayLog {
			return writes(now.log)
		}
		return "", ""
	}
	span := j.Snapshot.Awake - t.was.Looked
	// After a long time without a look, the growth may itself be long past.
	isRecent := func(file proc.Descriptor) bool {
		return span < j.Policy.Quarantine+time.Minute || j.Snapshot.Now.Sub(file.Modified) < j.Policy.Quarantine
	}
	logged, stored, moved := growth(now.Logs, was.Logs), growth(now.Stored, was.Stored), growth(now.Moved, was.Moved)
	switch {
	case logCounts && logged > 0 && now.log.Size > runawayLog:
		return "", "its log is past 1 GB and still growing"
	case logCounts && logged > 0 && isRecent(now.log):
		return writes(now.log)
	case now.Files > was.Files && isRecent(now.file):
		return writes(now.file)
	case trafficCounts && moved > 0:
		return "It is exchanging data with " + peerOf(now.connection) + ".", "it is exchanging data with " + peerOf(now.connection)
	case stored > 0 && logged == 0 && isRecent(proc.Descriptor{}):
		return "It is still writing files.", "it is writing files"
	}

	// What is left are the signs that an idle program can give too.
	idleBytes := wakeUpBytes*growth(now.WriteCalls, was.WriteCalls) + logged + moved
	if now.hasWorker {
		idleBytes += uint64(pingBytes * (span.Seconds() + 1))
	}
	countsWrites := now.WriteCalls > 0
	switch {
	case now.Newest != was.Newest || now.Collected != was.Collected:
		return "", "it is starting other programs"
	case now.Files != was.Files, now.Changed != was.Changed, logCounts && now.Logs != was.Logs:
		return "", "it is writing files"
	case logged == 0 && now.Stored != was.Stored, !countsWrites && stored > logged+pageSlack:
		return "", "it is writing files"
	case growth(now.Written, was.Written) > idleBytes, trafficCounts && now.Moved != was.Moved:
		return "", "it is writing or sending data"
	// On macOS, a process that has made no system call has sent nothing. Linux has no such count.
	case trafficCounts && now.uncounted.Link == proc.Connected && (now.SystemCalls == 0 || now.SystemCalls != was.SystemCalls):
		return "", "what it sends cannot be seen"
	default:
		return "", ""
	}
}

func growth(now, was uint64) uint64 { return now - min(was, now) }

func (j *judge) isFresh(file proc.Descriptor) bool {
	return file.Size > 0 && j.Snapshot.Now.Sub(file.Modified).Abs() < min(freshWrite, j.Policy.Quarantine)
}

func (*judge) hasRunaway(t *tree, own, others share) bool {
	return own.log.Size > runawayLog && own.Logs > t.was.Own.Logs || others.log.Size > runawayLog && others.Logs > t.was.Others.Logs
}

// busyness looks at the time since the last look, and at the whole rest so far: a short span hides a light, steady load.
func (j *judge) busyness(t *tree, cpu, cpuBefore time.Duration, excused noise) string {
	now, spins := j.Snapshot.Awake, t.now.Spinning
	switch {
	case t.was.Looked == 0 && spins && excused&ownCPU == 0,
		excused&cpuShortOfSpinning != 0 && spins && (t.was.Spinning || j.terms.waivesWait),
		t.was.Looked != 0 && exceedsRest(cpu-cpuBefore, now-t.was.Looked),
		t.was.Quiet != 0 && exceedsRest(cpu-t.was.QuietCPU, now-t.was.Quiet):
		return "it is busy, with no output"
	default:
		return ""
	}
}

// blindness says why this system cannot show that a tree is at rest, or returns "".
func (j *judge) blindness(t *tree) string {
	unread := t.find(func(p *proc.Process) bool { return p.Failed&proc.Work != 0 && !p.Gone && !isRealBrowser(p) })
	switch {
	case unread != nil, j.Blind&(proc.FileWrites|proc.BriefChildren) != 0:
		return "this system does not show all that it does"
	case j.Blind&proc.Traffic != 0 && t.outbound() != nil:
		return "what it sends cannot be seen"
	default:
		return ""
	}
}

// keepWorkClock keeps a tree Working until a whole quarantine has passed with no sign of work. A file's date does not
// start that time, since the write may have been the tree's last words as its agent ended.
func (j *judge) keepWorkClock(t *tree) {
	switch {
	case t.activity.work != "" && t.was.Looked != 0:
		t.now.Worked = j.Snapshot.Awake
	case t.was.Worked != 0 && !j.hasLasted(t.was.Worked, j.Policy.Quarantine):
		t.now.Worked = t.was.Worked
		t.activity.work = "It has written or sent data within the last " + words.Span(j.Policy.Quarantine) + "."
	}
}

func (j *judge) observeAgents(t *tree) {
	for _, p := range t.members {
		if !p.IsAgent() {
			continue
		}
		if p.Record == nil || p.Record.Status != agents.Busy {
			forked := t.was.Looked != 0 && t.now.Others.Newest.Compare(t.was.Others.Newest) > 0
			if forked && t.activity.work == "" {
				t.activity.work, t.now.Worked = j.title(p)+" is still running commands.", j.Snapshot.Awake
			}
			continue
		}
		if j.isStuck(t, p.Record) {
			t.activity.unrest, t.now.Quiet = "it has kept the CPU busy for a long time in one turn", j.Snapshot.Awake
			continue
		}
		t.activity.work, t.activity.midTurn = j.title(p)+" says that it is in the middle of a turn.", true
	}
}

func (j *judge) isStuck(t *tree, record *agents.Record) bool {
	if t.now.Percent < stuckPercent || t.now.Others.Newest != t.was.Others.Newest {
		return false
	}
	// The record's date alone would make a turn look stuck after a night's sleep, or when the clock is set forward.
	t.now.Racing = j.since(t.was.Racing)
	return j.hasLasted(t.now.Racing, j.Policy.Quarantine) && j.Snapshot.Now.Sub(record.Changed) > j.Policy.Quarantine
}
