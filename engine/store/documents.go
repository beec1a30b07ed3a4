package store

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
)

// Key names a small document of type T, which is kept as JSON.
type Key[T any] string

// Get returns a document, or the zero value if there is none or it is of the wrong shape. The zero value must
// therefore be the safe one.
func Get[T any](s *Store, key Key[T]) (T, error) {
	var value T
	err := s.read(func(c *connection) (err error) {
		value, _, err = load(c, key)
		return err
	})
	return value, err
}

// Reader gets a document that is large and seldom changes, and decodes it only when it has. Callers share the value, so
// they must not change it. It is for one goroutine.
type Reader[T any] struct {
	Key     Key[T]
	encoded []byte
	value   T
}

// Get is like the package's Get.
func (r *Reader[T]) Get(s *Store) (T, error) {
	var value T
	err := s.read(func(c *connection) error {
		var same bool
		// The comparison is made in the database, to save a copy of the document.
		err := c.row("SELECT value IS ? FROM documents WHERE key = ?", r.encoded, string(r.Key)).Scan(&same)
		if err != nil || !same {
			r.value, r.encoded, err = load(c, r.Key)
		}
		value = r.value
		return err
	})
	return value, err
}

// Put replaces a document. If it is unchanged, nothing is written.
func Put[T any](s *Store, key Key[T], value T) error {
	return Update(s, key, func(stored *T) error { *stored = value; return nil })
}

// Update changes a document in one transaction. If change fails, its error is returned and nothing is written. It must
// not use the store, and is called again, on the zero value, if the database proves damaged.
func Update[T any](s *Store, key Key[T], change func(*T) error) error {
	var refusal error
	err := s.write(func(c *connection) error {
		value, stored, err := load(c, key)
		if err != nil {
			return err
		}
		if refusal = change(&value); refusal != nil {
			return nil
		}
		encoded, err := json.Marshal(value)
		if err != nil || bytes.Equal(encoded, stored) {
			return err
		}
		return c.exec("INSERT INTO documents VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", string(key), encoded)
	})
	if refusal != nil {
		return refusal
	}
	return err
}

func load[T any](c *connection, key Key[T]) (value T, stored []byte, err error) {
	err = c.row("SELECT value FROM documents WHERE key = ?", string(key)).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return value, nil, nil
	}
	if err != nil {
		return value, nil, err
	}
	if c.format == formatFirst { // the disk had no room to migrate it
		stored = remaskDocument(stored)
	}
	if json.Unmarshal(stored, &value) != nil {
		return *new(T), stored, nil
	}
	return value, stored, nil
}
