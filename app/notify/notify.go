// Package notify decides when the user is notified, and delivers notices where the system has no way of its own.
package notify

import (
	"errors"

	"agentreaper/app/view"
)

// ErrUnavailable means that nothing shows notifications at present.
var ErrUnavailable = errors.New("nothing shows notifications")

// Permission is whether notices reach the user.
type Permission string

// The permissions.
const (
	Granted     Permission = "granted"
	Denied      Permission = "denied"
	Undecided   Permission = "undecided"
	Unavailable Permission = "unavailable"
)

// Notifier is a system's notifications. Its methods are called off the main thread, perhaps at once, and may take a
// few seconds.
type Notifier interface {
	// Post shows a notice, in place of any with the same ID. After an error it is tried again later.
	Post(view.Notice) error
	// Withdraw takes back a notice, if it is still shown.
	Withdraw(id string)
	Permission() Permission
}

// Answer is a click on a notice. Dismissing one is no answer.
type Answer struct {
	Notice string // its ID
	Button string // the label, or empty for the notice itself
}
