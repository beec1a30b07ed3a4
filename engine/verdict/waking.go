package verdict

import "time"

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
