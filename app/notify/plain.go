package notify

import (
	"github.com/gen2brain/beeep"

	"agentreaper/app/view"
)

// Plain is the fallback: notices with no buttons, which can be neither replaced nor withdrawn.
type Plain struct{}

// Post shows a notice.
func (Plain) Post(notice view.Notice) error {
	beeep.AppName = view.AppName
	return beeep.Notify(notice.Title, withoutButtons(notice), "")
}

// Withdraw does nothing.
func (Plain) Withdraw(string) {}

// Permission is undecided, since the system does not say whether such a notice was shown.
func (Plain) Permission() Permission { return Undecided }

// withoutButtons is the body of a notice whose buttons cannot be shown.
func withoutButtons(notice view.Notice) string {
	if len(notice.Buttons) == 0 {
		return notice.Body
	}
	return notice.Body + "\nThe choices are in " + view.AppName + "'s menu."
}
