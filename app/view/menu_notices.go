package view

// AllowNotices opens the place where the system's notifications are allowed.
type AllowNotices struct{}

func (AllowNotices) request() {}

const noticesAreOff = "Notifications are off in System Settings"

func allowNoticesItem() Item { return Item{Label: "Open System Settings…", Request: AllowNotices{}} }

// missesNotices reports whether the system refuses notifications that the user has asked for.
func (s State) missesNotices() bool {
	if !s.NoticesRefused || s.Report == nil {
		return false
	}
	wanted := s.Report.Settings
	return wanted.NotifyApprovals || wanted.NotifyReaped || wanted.NotifyAgents
}

// refusalItems go above the switches for notifications, which would otherwise seem to work.
func (s State) refusalItems() []Item {
	if !s.NoticesRefused {
		return nil
	}
	return []Item{{Label: noticesAreOff}, allowNoticesItem()}
}
