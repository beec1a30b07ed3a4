package engine

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

// storage is what programs share on disk.
type storage struct {
	database
	progress document[progress] // written only under the lock
	check    document[checkResult]
	holds    document[Holds]
	fallback document[fallback]
	roster   document[monitor.Roster]
	places   document[seenPlaces]
	alarms   document[alarmNotes]
	refusals document[[]report.Refusal]
	// upgrade moves what an earlier release stored elsewhere, and hasRoom fails if nothing could be written.
	upgrade, hasRoom func() error
}

type database interface {
	// Lock keeps other programs from sweeping or stopping, so that no tree is stopped or counted twice.
	Lock() (unlock func(), err error)
	Begin([]report.Record) error
	Finish([]report.Record) error
}

// document is one stored value. Get returns the zero value if there is none. If change fails, Update stores nothing.
type document[T any] interface {
	Get() (T, error)
	Update(change func(*T) error) error
}

func storageIn(db *store.Store, folder string) storage {
	return storage{
		database: db,
		progress: largeIn[progress](db, "progress"),
		check:    dbDocument[checkResult]{db, "self-check"},
		holds:    holdFiles(folder),
		fallback: largeIn[fallback](db, "last-settings"),
		roster:   dbRoster{db},
		places:   dbDocument[seenPlaces]{db, "places"},
		alarms:   dbDocument[alarmNotes]{db, "alarms"},
		refusals: dbDocument[[]report.Refusal]{db, store.Refusals},
		upgrade:  func() error { return holdFiles(folder).upgrade(db) },
		hasRoom:  func() error { return hasRoom(folder) },
	}
}

// hasRoom lets a preview, which writes nothing, know that a sweep could not write its record.
func hasRoom(folder string) error {
	var disk unix.Statfs_t
	// Some network volumes give no sizes at all.
	if unix.Statfs(folder, &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0 {
		return fmt.Errorf("nothing is reaped unasked, because the disk that holds %s is full", folder)
	}
	if errors.Is(unix.Access(folder, unix.W_OK), unix.EROFS) {
		return fmt.Errorf("nothing is reaped unasked, because the disk that holds %s is read-only", folder)
	}
	return nil
}

type dbRoster struct{ db *store.Store }

func (d dbRoster) Get() (monitor.Roster, error)                    { return d.db.Roster() }
func (d dbRoster) Update(change func(*monitor.Roster) error) error { return d.db.UpdateRoster(change) }

type dbDocument[T any] struct {
	db  *store.Store
	key store.Key[T]
}

func (d dbDocument[T]) Get() (T, error)                    { return store.Get(d.db, d.key) }
func (d dbDocument[T]) Update(change func(*T) error) error { return store.Update(d.db, d.key, change) }

// largeDocument is one that every sweep reads, and that may take milliseconds to decode.
type largeDocument[T any] struct {
	dbDocument[T]
	reader *store.Reader[T]
}

func largeIn[T any](db *store.Store, key store.Key[T]) largeDocument[T] {
	return largeDocument[T]{dbDocument[T]{db, key}, &store.Reader[T]{Key: key}}
}

func (d largeDocument[T]) Get() (T, error) { return d.reader.Get(d.db) }
