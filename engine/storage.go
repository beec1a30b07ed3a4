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
	Open() (*store.Store, error)
	Close() error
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

func storageIn(folder string) storage {
	db := &sqlite{folder: folder}
	return storage{
		database: db,
		progress: storedDocument[progress]{db, "progress"},
		controls: storedDocument[controls]{db, "controls"},
		roster:   storedDocument[monitor.Roster]{db, "agents"},
	}
}

// Store returns the user's store, for reading the history.
func (e *Engine) Store() (*store.Store, error) { return e.store.Open() }

// Close releases the store.
func (e *Engine) Close() error { return e.store.Close() }

// sqlite opens the store at its first use, and tries again at the next if that fails.
type sqlite struct {
	folder string
	opened *store.Store
}

func (db *sqlite) Open() (_ *store.Store, err error) {
	if db.opened == nil {
		db.opened, err = store.Open(db.folder)
	}
	return db.opened, err
}

func (db *sqlite) Close() error {
	if db.opened == nil {
		return nil
	}
	return db.opened.Close()
}

func (db *sqlite) use(work func(*store.Store) error) error {
	s, err := db.Open()
	if err != nil {
		return err
	}
	return work(s)
}

func (db *sqlite) Lock() (unlock func(), err error) {
	err = db.use(func(s *store.Store) error { unlock, err = s.Lock(); return err })
	return unlock, err
}

func (db *sqlite) Begin(records []report.Record) error {
	return db.use(func(s *store.Store) error { return s.Begin(records) })
}

func (db *sqlite) Finish(records []report.Record) error {
	return db.use(func(s *store.Store) error { return s.Finish(records) })
}

type storedDocument[T any] struct {
	db  *sqlite
	key store.Key[T]
}

func (d storedDocument[T]) Get() (value T, err error) {
	err = d.db.use(func(s *store.Store) error { value, err = store.Get(s, d.key); return err })
	return value, err
}

func (d storedDocument[T]) Update(change func(*T) error) error {
	return d.db.use(func(s *store.Store) error { return store.Update(s, d.key, change) })
}
