package verdict

import (
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	// spinShare is the share of a core from which a tree is spinning. It is low because many loops share the cores.
	spinShare = 0.05
	// quietShare is the most that an idle tree uses on average: timers and garbage collection.
	quietShare = 0.02
	// cpuGrain is how far a reading of CPU time can be off.
	cpuGrain = 10 * time.Millisecond
	// shortestSample is the least time over which a share of a core can be measured.
	shortestSample = 500 * time.Millisecond
	// startUp is the age below which a tree's average says more about its start than about what it does now.
	startUp = 30 * time.Second
	// freshOutput is how long after a write a file counts as growing. The last sample may be missing, or a moment old.
	freshOutput = 10 * time.Second
	// runawayOutput is the size past which a growing log is a fault rather than work.
	runawayOutput = 1 << 30
)

// activity is what a tree has done since the last sweep.
type activity struct {
	cpu      time.Duration // in all
	measured bool          // there was an earlier sample to compare with
	forked   bool
	wrote    string // the file that grew
	runaway  bool
}

// measure takes a tree's sample of CPU and children.
func (j *judge) measure(t *tree) {
	t.was = j.Memory.watch(t.root())
	t.watch = Watch{Start: t.root().Start, Sample: t.was.Sample}
	t.watch.Survived, t.watch.OutputRead = t.was.Survived, false
	newest := t.root().ID
	for _, p := range t.members {
		if t.activity.cpu += p.CPU; p.Compare(newest) > 0 {
			newest = p.ID
		}
	}
	used, span := t.activity.cpu-t.was.CPU, j.Snapshot.Awake-t.was.At
	t.activity.measured = t.was.At != 0
	t.activity.forked = t.activity.measured && newest.Compare(t.was.Newest) > 0
	t.watch.Newest = newest
	switch {
	case !t.activity.measured:
		span = max(j.Snapshot.Now.Sub(t.root().Started), shortestSample)
	case span < shortestSample:
		return
	}
	t.watch.At, t.watch.CPU = j.Snapshot.Awake, t.activity.cpu
	t.watch.Percent = 100 * max(used, 0).Seconds() / span.Seconds()
	t.watch.Spinning = (t.activity.measured || span > startUp) &&
		used > 2*cpuGrain && (used+cpuGrain).Seconds() >= spinShare*span.Seconds()
}

// measureOutput takes a tree's sample of the files on its stdout and stderr.
func (j *judge) measureOutput(t *tree) {
	var total int64
	var latest proc.Descriptor
	counted := map[uint64]bool{}
	for _, p := range t.members {
		for _, file := range []proc.Descriptor{p.File(1), p.File(2)} {
			if file.Kind != proc.Regular || counted[file.Inode] {
				continue
			}
			counted[file.Inode] = true
			if total += file.Size; latest.Path == "" || file.Modified.After(latest.Modified) {
				latest = file
			}
		}
	}
	t.watch.Output, t.watch.OutputRead = total, true
	lately := min(freshOutput, j.Policy.Quarantine)
	if j.terms.busyIsWorking && t.was.OutputRead {
		lately = j.Snapshot.Awake - t.was.At // a drain has only its sample, and no later sweep to wait for
	}
	grew := t.was.OutputRead && total != t.was.Output ||
		latest.Size > 0 && j.Snapshot.Now.Sub(latest.Modified).Abs() < lately
	if grew && latest.Path != "" {
		t.activity.wrote, t.activity.runaway = latest.Path, latest.Size > runawayOutput
	}
}

// savesWork reports whether a tree has written, during its quarantine, to a file that it opened itself, as a download
// or a slow export does. A browser writes to its profile whether it is used or not.
func (j *judge) savesWork(t *tree) bool {
	watched := min(j.Snapshot.Awake-j.since(t.was.Candidate), j.Policy.Quarantine)
	return t.find(func(p *proc.Process) bool {
		return !ofKind(catalog.Browser, catalog.BrowserHelper)(p) && slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool {
			return file.Kind == proc.Regular && file.Writes && j.Snapshot.Now.Sub(file.Modified).Abs() < watched
		})
	}) != nil
}

// keepQuietClock runs a candidate's clock of idleness: no CPU to speak of, no output and no new child.
func (j *judge) keepQuietClock(t *tree) {
	if t.watch.Spinning && t.activity.measured || t.activity.forked || t.activity.wrote != "" {
		return
	}
	t.watch.Quiet, t.watch.QuietCPU = t.was.Quiet, t.was.QuietCPU
	used, span := t.activity.cpu-t.was.QuietCPU, j.Snapshot.Awake-t.was.Quiet
	if t.was.Quiet == 0 || (used-2*cpuGrain).Seconds() > quietShare*span.Seconds() {
		t.watch.Quiet, t.watch.QuietCPU = j.Snapshot.Awake, t.activity.cpu
	}
}

// since returns the start of a condition that holds now, given its start as of the last sweep.
func (j *judge) since(before time.Duration) time.Duration {
	if before == 0 || before > j.Snapshot.Awake {
		return j.Snapshot.Awake
	}
	return before
}

// hasLasted reports whether a clock that is running began at an earlier sweep, and at least wait ago.
func (j *judge) hasLasted(clock, wait time.Duration) bool {
	return clock != 0 && clock < j.Snapshot.Awake && j.Snapshot.Awake-clock >= wait
}
