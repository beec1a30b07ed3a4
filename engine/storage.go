package engine

import (
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

// storage is what programs share on disk.
type storage struct {
	database
	progress document[progress] // written only under the lock
	controls document[controls]
	roster   document[monitor.Roster]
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

func storageIn(db *store.Store) storage {
	return storage{db, dbDocument[progress]{db, "progress"}, dbDocument[controls]{db, "controls"}, dbDocument[monitor.Roster]{db, "agents"}}
}

type dbDocument[T any] struct {
	db  *store.Store
	key store.Key[T]
}

func (d dbDocument[T]) Get() (T, error)                    { return store.Get(d.db, d.key) }
func (d dbDocument[T]) Update(change func(*T) error) error { return store.Update(d.db, d.key, change) }
