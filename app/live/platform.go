package live

import (
	"agentreaper/app/control"
	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/bundle/login"
)

// Platform is what an operating system gives the app. Nothing in it is called on the main thread. What the user does
// comes back through the App's methods Do, Answer and MenuOpened.
type Platform struct {
	Tray     Tray
	Notifier notify.Notifier
	Preview  Preview
	Login    LoginItem
	// AllowNotices opens the place where notifications are allowed. It is nil on a system that never refuses them.
	AllowNotices func() error
	// Edit opens a text file in the user's editor, and does not wait for it to be closed.
	Edit func(path string) error
}

// Tray is the icon and its menu.
type Tray interface {
	// Draw must not block.
	Draw(view.Menu)
	// Shown reports whether something shows the icon.
	Shown() bool
}

// Preview is the surface that lists every finding.
type Preview interface {
	// Show opens it, or brings it to the front.
	Show() error
	// Update is given each new state, whether or not the preview is open, and must not block. Nothing changes a state or
	// its report afterwards, and neither may the preview.
	Update(view.State)
}

// LoginItem starts the app at login.
type LoginItem interface {
	State() (control.LoginItem, error)
	Set(on bool) error
}

// LoginFile is the login item that is a file.
type LoginFile struct{ login.Entry }

// State is what the system would do at the next login.
func (f LoginFile) State() (control.LoginItem, error) {
	if on, err := f.Enabled(); err != nil || !on {
		return control.LoginOff, err
	}
	return control.LoginOn, nil
}

// Where requests come from, as the history names them.
const (
	ByMenu         = "menu"
	ByNotification = "notification"
	ByPreview      = "preview"
)
