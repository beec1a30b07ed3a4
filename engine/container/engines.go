// Package container talks to Docker and Podman engines over their Unix sockets. It lists, inspects and stops containers.
// It never attaches to one, because leaving again would close the container's input.
package container

import (
	"errors"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	// allowance is the most time that all questions of one sweep take together. One engine gets only engineAllowance of it,
	// so that another is still heard when it hangs.
	allowance, engineAllowance = 850 * time.Millisecond, 600 * time.Millisecond
)

var errSlow = errors.New("the engine took too long")

// Engines is the access to engines for one sweep or action. It asks each question once, and is for one goroutine at a time.
type Engines struct {
	// Avoids, if set, names the folders that must not be opened. A client whose settings are in one has no known engine.
	Avoids func(folder string) bool

	home      string
	total     time.Duration
	spent     map[string]time.Duration
	lists     map[string][]proc.Container
	inspected map[address]proc.Container
}

// address names a container with the socket that it is asked through. One engine can have two, and a stop goes through
// the client's own, so an answer from the other must not hide that this one hangs.
type address struct{ socket, id string }

// New touches nothing. Docker's contexts are looked for under home.
func New(home string) *Engines {
	return &Engines{home: home, spent: map[string]time.Duration{}, lists: map[string][]proc.Container{}, inspected: map[address]proc.Container{}}
}

// within gives a question what is left of the engine's allowance.
func (e *Engines) within(socket string, ask func(limit time.Duration) error) error {
	left, began := min(allowance-e.total, engineAllowance-e.spent[socket]), time.Now()
	if left <= 0 {
		return errSlow
	}
	err := ask(left)
	e.total += time.Since(began)
	e.spent[socket] += time.Since(began)
	return err
}

// List returns an engine's containers, running or not, with only their names, images, states, ports and folders.
func (e *Engines) List(socket string) ([]proc.Container, error) {
	if containers, known := e.lists[socket]; known {
		return containers, nil
	}
	err := e.within(socket, func(limit time.Duration) error {
		containers, err := list(socket, limit)
		if err == nil {
			e.lists[socket] = containers
		}
		return err
	})
	return e.lists[socket], err
}

// Inspect returns all that is known of one container.
func (e *Engines) Inspect(socket, id string) (proc.Container, error) {
	at := address{socket, id}
	if found, known := e.inspected[at]; known {
		return found, nil
	}
	err := e.within(socket, func(limit time.Duration) error {
		found, err := inspect(socket, id, limit)
		if err == nil {
			e.inspected[at] = found
		}
		return err
	})
	return e.inspected[at], err
}

// Since inspects the containers that may be of this image, and may have been created since then.
func (e *Engines) Since(socket, image string, since time.Time) ([]proc.Container, error) {
	listed, err := e.List(socket)
	if err != nil {
		return nil, err
	}
	var found []proc.Container
	for _, c := range listed {
		// The list has whole seconds, and names an image by its hash once the tag has moved on.
		if c.Created.Before(since.Add(-2*time.Second)) || !catalog.SameImage(c.Image, image) && !isHash(c.Image) {
			continue
		}
		inspected, err := e.Inspect(socket, c.ID)
		if err == nil {
			found = append(found, inspected)
		} else if !errors.Is(err, proc.ErrNoContainer) {
			return nil, err
		}
	}
	return slices.Clip(found), nil
}

func isHash(text string) bool {
	return text != "" && strings.Trim(strings.TrimPrefix(text, "sha256:"), "0123456789abcdef") == ""
}
