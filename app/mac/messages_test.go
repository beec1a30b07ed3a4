//go:build (darwin && cgo) || gnustep

package mac

import "testing"

// On a Mac, this asks Apple's own classes.
func TestEveryMessageIsUnderstood(t *testing.T) {
	for m, spelt := range messages {
		if !message(m).understood() {
			t.Errorf("%s has no %s", spelt.class, spelt.method)
		}
	}
}
