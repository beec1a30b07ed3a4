package live

import "agentreaper/app/notify"

// RefreshPermission asks the system whether it shows the app's notifications, so that a refusal can be seen.
func (a *App) RefreshPermission() {
	a.notices.add(func() {
		if a.platform.AllowNotices == nil {
			return
		}
		refused := a.platform.Notifier.Permission() == notify.Denied
		a.loop.add(func() {
			if refused != a.state.NoticesRefused {
				a.state.NoticesRefused = refused
				a.show(false)
			}
		})
	})
}
