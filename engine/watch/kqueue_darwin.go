package watch

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// kqueue serves every watch of the program from one thread. The runtime's poller takes only descriptors that can be
// made non-blocking, which a kqueue's cannot.
type kqueue struct {
	fd        int
	mutex     sync.Mutex
	listeners map[source][]*listener
}

// source is a process or an open file. The kernel keeps one registration for each.
type source struct {
	filter int16
	ident  uint64
}

type listener struct {
	notes  uint32
	notify func()
}

var sharedQueue = sync.OnceValues(func() (*kqueue, error) {
	fd, err := unix.Kqueue() // children do not inherit it
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	q := &kqueue{fd: fd, listeners: map[source][]*listener{}}
	go q.serve()
	return q, nil
})

// listen calls notify, which must not block, for each of notes from a source. Once ctx is done, it calls release.
func listen(ctx context.Context, from source, notes uint32, notify, release func()) error {
	q, err := sharedQueue()
	if err != nil {
		return err
	}
	l := &listener{notes, notify}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, other := range q.listeners[from] {
		notes |= other.notes
	}
	if err := q.change(from, unix.EV_ADD|unix.EV_CLEAR, notes); err != nil {
		return err
	}
	q.listeners[from] = append(q.listeners[from], l)
	context.AfterFunc(ctx, func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.listeners[from] = slices.DeleteFunc(q.listeners[from], func(other *listener) bool { return other == l })
		if len(q.listeners[from]) == 0 {
			delete(q.listeners, from)
			_ = q.change(from, unix.EV_DELETE, 0) // the kernel has done so already for a process that has ended
		}
		release()
	})
	return nil
}

func (q *kqueue) change(from source, flags uint16, notes uint32) error {
	for {
		_, err := unix.Kevent(q.fd, []unix.Kevent_t{{Ident: from.ident, Filter: from.filter, Flags: flags, Fflags: notes}}, nil, nil)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (q *kqueue) serve() {
	events := make([]unix.Kevent_t, 32)
	for {
		n, err := unix.Kevent(q.fd, nil, events, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return
		}
		q.mutex.Lock()
		for _, event := range events[:n] {
			for _, l := range q.listeners[source{event.Filter, event.Ident}] {
				if l.notes&event.Fflags != 0 {
					l.notify()
				}
			}
		}
		q.mutex.Unlock()
	}
}
