package scan

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"
)

func TestAPathThatHangsIsWaitedForOnceAndTriedAgainWhenItAnswers(t *testing.T) {
	var looks atomic.Int64
	path, answers := t.TempDir(), make(chan struct{})
	look := func(string) (int64, error) {
		defer func() { <-answers }()
		return looks.Add(1), nil
	}
	for range 3 {
		if _, err := WithTimeout(path, look); !errors.Is(err, ErrHangs) {
			t.Fatal(err)
		}
	}
	close(answers)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if count, err := WithTimeout(path, look); err == nil {
			if count != 2 {
				t.Errorf("it was looked at %d times, want 2", count)
			}
			return
		}
	}
	t.Error("it was never tried again")
}
