package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
)

// running is what a typed pattern is tried on.
type running struct {
	engine    *engine.Engine
	inventory *job.Inventory
	processes []*proc.Process
}

func readRunning(e *engine.Engine) (running, error) {
	found, err := e.Preview()
	if err != nil {
		return running{}, err
	}
	own := found.Snapshot.Own()
	e.Read(found, proc.Command|proc.Folder, own...)
	// This command, and a shell that was given it as a script, have the pattern among their arguments.
	own = slices.DeleteFunc(own, func(p *proc.Process) bool {
		return p.PID == os.Getpid() || strings.Contains(p.UnmaskedLine(), "whitelist add")
	})
	return running{e, e.Inventory(found), own}, nil
}

// matches reports whether an entry with a pattern spares anything.
func (r running) matches(entry settings.Entry) bool {
	pattern, err := regexp.Compile(entry.Pattern)
	if err != nil {
		return false
	}
	matching := slices.DeleteFunc(slices.Clone(r.processes), func(p *proc.Process) bool { return !pattern.MatchString(p.UnmaskedLine()) })
	return slices.ContainsFunc(r.inventory.OfEach(matching), func(j *job.Job) bool { return spares(r.engine, entry, j) })
}

// folderCalled returns a folder of that name in which something works, or "".
func (r running) folderCalled(name string) string {
	for _, p := range r.processes {
		if above, _, found := strings.Cut(p.Cwd+"/", "/"+name+"/"); found {
			return above + "/" + name
		}
	}
	return ""
}

// noteOnPattern says that a typed pattern spares nothing at present, and what may have been meant. It is no error,
// because an entry may be for a job that is yet to start.
func noteOnPattern(e *engine.Engine, entry settings.Entry) string {
	r, err := readRunning(e)
	// A typographic dash is read as hyphens, which only the loaded whitelist knows how to do.
	if loaded, _ := e.Settings(); err == nil {
		if i := slices.IndexFunc(loaded.Entries, func(other settings.Entry) bool { return other.Pattern == entry.Pattern }); i >= 0 {
			entry.Pattern = loaded.Whitelist[i].Pattern.String()
		}
	}
	if err != nil || r.matches(entry) {
		return ""
	}
	const nothing = "Nothing that is running matches it, so it protects nothing yet. "
	anyCase := entry
	anyCase.Pattern = "(?i)" + entry.Pattern
	switch folder := r.folderCalled(entry.Pattern); {
	case folder != "":
		return nothing + "A pattern is matched against command lines. For all that works in that folder, give --project " + withTilde(folder)
	case r.matches(anyCase):
		return nothing + "Letter case matters, and a job matches but for that: begin the pattern with (?i), or give the job's PID or :PORT."
	default:
		return nothing + "A pattern is matched against command lines. To spare a running job, give its PID or :PORT."
	}
}

// addressToAdd turns an address such as localhost:5173 into its :PORT. It stays a pattern if no job listens there and a
// command line has it, as a client's may.
func addressToAdd(e *engine.Engine, args []string) ([]string, error) {
	if len(args) == 0 || portOfAddress(args[0]) == "" {
		return args, nil
	}
	port := portOfAddress(args[0])
	wanted, err := parseTarget(port)
	r, failure := readRunning(e)
	if err = errors.Join(err, failure); err != nil {
		return nil, err
	}
	if len(wanted.jobs(r.inventory)) == 0 && r.matches(settings.Entry{Pattern: args[0]}) {
		return args, nil
	}
	return []string{port}, nil
}

// addressToRemove turns an address into its :PORT, unless an entry has it as its pattern.
func addressToRemove(entries []settings.Entry, args []string) []string {
	if len(args) == 0 || portOfAddress(args[0]) == "" ||
		slices.ContainsFunc(entries, func(entry settings.Entry) bool { return entry.Pattern == args[0] }) {
		return args
	}
	return []string{portOfAddress(args[0])}
}

// outlasting says that the whitelist already protects this for longer, or is empty.
func outlasting(e *engine.Engine, entry settings.Entry) string {
	entries, _ := config.Entries(e.Paths) // settings that do not load are reported elsewhere
	for _, other := range entries {
		if config.Includes(other, entry) && !other.Until.Equal(entry.Until) {
			lasts := ""
			if other.Until.IsZero() {
				lasts = " for good"
			}
			return fmt.Sprintf("The whitelist already has %s%s, and that stays. To shorten it, first run `reap whitelist remove`.", describeEntry(other), lasts)
		}
	}
	return ""
}
