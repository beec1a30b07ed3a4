package verdict

import (
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// No counter shows a connection that opens and closes between two looks, a rename, or a store into a mapped file, and
// each can take as little CPU as an idle timer does. All that shows of a job that does only these is that it wakes up.

// longGap is a time between two looks in which one waking cannot be told from many.
const longGap = time.Minute

// keepWakingClocks lets a single waking pass, such as that for a hang-up or for the end of a start.
func (j *judge) keepWakingClocks(t *tree) {
	t.now.Woke, t.now.WokeAgain = t.was.Woke, t.was.WokeAgain
	if t.was.Looked == 0 || t.now.Own.Runs+t.now.Others.Runs == t.was.Own.Runs+t.was.Others.Runs {
		return
	}
	t.now.Woke = j.Snapshot.Awake
	if j.Snapshot.Awake-t.was.Looked > longGap || t.was.Woke == t.was.Looked || j.isWithinWait(t.was.Woke) {
		t.now.WokeAgain = j.Snapshot.Awake
	}
}

func (j *judge) isWithinWait(moment time.Duration) bool {
	return moment != 0 && !j.hasLasted(moment, j.Policy.Quarantine)
}

// mayWorkUnseen leaves out servers: most have timers, and their clients show whether they are used.
func (j *judge) mayWorkUnseen(t *tree) bool {
	return j.isWithinWait(t.now.WokeAgain) && t.listener(isServicePort) == nil
}

// unseenServing is for the user's own server under a dev server or watcher, which is about to be reaped unasked. A client
// that resets its connection leaves no trace, and nor do the server's own short connections, so it must not have run.
func (t *tree) unseenServing() string {
	woke := t.was.Looked != 0 && t.now.Own.Runs+t.now.Others.Runs != t.was.Own.Runs+t.was.Others.Runs
	if !woke || t.proof == nil || !t.proof.needsNoGap {
		return ""
	}
	sendsUnseen := func(p *proc.Process) bool {
		showsSends := catalog.SendsByWriting(p.Exe) && p.Counters.SystemCalls == 0
		return p.Program.Kind == catalog.Unlisted && servesClients(p) && !showsSends
	}
	if server := t.find(sendsUnseen); server != nil {
		return nameOf(server) + " keeps waking up, and may be doing work that cannot be seen"
	}
	return ""
}
