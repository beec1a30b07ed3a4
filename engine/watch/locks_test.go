package watch

import (
	"os"
	"slices"
	"testing"

	"agentreaper/engine/store"
)

func TestOnlyTheLogOfTheDatabaseMayBeOpened(t *testing.T) {
	folder := t.TempDir()
	s := store.At(folder)
	if _, err := s.Recent(1); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var spared []string
	for _, entry := range entries {
		if !mayOpen(entry) {
			spared = append(spared, entry.Name())
		}
	}
	if want := []string{"state.db", "state.db-shm"}; !slices.Equal(spared, want) {
		t.Errorf("of %v, %v are left unopened, want %v", entries, spared, want)
	}
}
