package engine

import (
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/verdict"
)

const (
	// placeLasts is how long a reading of a folder's checkout is trusted. A branch can be switched at any time.
	placeLasts = 2 * time.Second
	// placesKept bounds the checkouts that are remembered, in memory and in the store.
	placesKept = 256
	// placesNamed bounds the folders of findings that one look reads. The rest go by their own names.
	placesNamed = 32
)

// seenPlaces are the worktrees that programs have read, the latest last. They answer for a worktree that has been
// deleted, and for one that the app may not open.
type seenPlaces struct {
	Checkouts []job.Checkout `json:"checkouts"`
}

// around returns the innermost worktree that holds folder.
func (s *seenPlaces) around(folder string) (found job.Checkout) {
	for _, c := range s.Checkouts {
		if proc.IsUnder(folder, c.Worktree) && len(c.Worktree) > len(found.Worktree) {
			found = c
		}
	}
	return found
}

func (s *seenPlaces) add(c job.Checkout) {
	s.Checkouts = append(slices.DeleteFunc(s.Checkouts, func(old job.Checkout) bool { return old.Worktree == c.Worktree }), c)
	s.Checkouts = s.Checkouts[max(len(s.Checkouts)-placesKept, 0):]
}

// places finds the checkouts of folders.
type places struct {
	// shut are the folders under which nothing is opened.
	shut   []string
	recent map[string]placeReading
	seen   seenPlaces
	// seenAt is when seen was loaded from the store.
	seenAt time.Time
	// named is what NamePlaces last found.
	named map[string]string
}

type placeReading struct {
	checkout job.Checkout
	sure     bool
	at       time.Time
}

// AvoidPrompts keeps the engine from opening anything in the folders for which macOS asks the user's consent. The app
// calls it; `reap` runs under the consent that its terminal has.
func (e *Engine) AvoidPrompts() {
	if runtime.GOOS == "darwin" {
		e.places.shut = proc.ConsentFolders(e.Paths.Home)
	}
}

// Locate returns the git worktree that a folder is in. It never runs git, and gives up on a disk that hangs.
func (e *Engine) Locate(folder string) job.Checkout { return e.locate(folder).checkout }

// NamePlaces fills in a report's Places. Later reports repeat them until it is called again.
func (e *Engine) NamePlaces(r *report.Report) {
	r.Places = e.placeNames(slices.DeleteFunc(slices.Clone(r.Findings), func(f verdict.Finding) bool { return f.Verdict == verdict.Protected }))
	e.places.named = r.Places
}

// placeNames returns the label of each git worktree's folder that the findings work in.
func (e *Engine) placeNames(findings []verdict.Finding) map[string]string {
	var places []*job.Place
	asked := map[string]bool{}
	for i := range findings {
		folder := findings[i].Project
		if asked[folder] || len(asked) >= placesNamed {
			continue
		}
		asked[folder] = true
		if checkout := e.Locate(folder); checkout.Worktree != "" {
			places = append(places, &job.Place{Folder: folder, Checkout: checkout})
		}
	}
	job.Label(places, e.Paths.Home)
	names := make(map[string]string, len(places))
	for _, place := range places {
		names[place.Folder] = place.Label
	}
	return names
}

// InRepository returns where a folder of a git worktree lies in the main worktree, and whether that could be told.
func (e *Engine) InRepository(folder string) (inRepository string, sure bool) {
	reading := e.locate(folder)
	return reading.checkout.InRepository(folder), reading.sure
}

func (e *Engine) locate(folder string) placeReading {
	if folder == "" {
		return placeReading{}
	}
	now, known := e.clock.Now(), &e.places
	isStale := func(_ string, r placeReading) bool { return now.Sub(r.at).Abs() >= placeLasts }
	if reading, cached := known.recent[folder]; cached && !isStale(folder, reading) {
		return reading
	}
	if known.recent == nil {
		known.recent = map[string]placeReading{}
	}
	if len(known.recent) >= placesKept {
		maps.DeleteFunc(known.recent, isStale)
	}
	if now.Sub(known.seenAt).Abs() >= placeLasts {
		known.seen, _ = e.store.places.Get() // without the store, only what can be read now is known
		known.seenAt = now
	}
	reading := e.readPlace(folder)
	reading.at = now
	known.recent[folder] = reading
	return reading
}

func (e *Engine) readPlace(folder string) placeReading {
	type answer struct {
		checkout job.Checkout
		exists   bool
	}
	disk := avoidingDisk{e.places.shut}
	read, err := scan.WithTimeout(folder, func(string) (answer, error) {
		checkout, err := job.ReadCheckout(disk, folder)
		_, missing := fs.Stat(disk, folder[1:])
		return answer{checkout, missing == nil}, err
	})
	seen := e.places.seen.around(folder)
	switch {
	case err == nil && (read.exists || len(read.checkout.Worktree) >= len(seen.Worktree)):
		if read.checkout != (job.Checkout{}) && read.checkout != seen {
			e.places.seen.add(read.checkout)
			// A failure costs only the name of a worktree that is deleted later.
			_ = e.store.places.Update(func(s *seenPlaces) error { s.add(read.checkout); return nil })
		}
		return placeReading{checkout: read.checkout, sure: true}
	case len(job.GuessCheckout(folder).Worktree) > len(seen.Worktree):
		return placeReading{checkout: job.GuessCheckout(folder), sure: true}
	default:
		return placeReading{checkout: seen, sure: seen.Worktree != ""}
	}
}

// avoidingDisk is the whole file system, but for what lies under the shut folders.
type avoidingDisk struct{ shut []string }

func (d avoidingDisk) avoids(path string) bool {
	return slices.ContainsFunc(d.shut, func(folder string) bool { return proc.IsUnder(path, folder) })
}

func (d avoidingDisk) Open(name string) (fs.File, error) {
	if d.avoids("/" + name) {
		return nil, fs.ErrPermission
	}
	return scan.Disk.Open(name)
}
