package live

import (
	"testing"
	"testing/synctest"
	"time"

	"agentreaper/app/notify"
	"agentreaper/app/view"
)

type refusing struct{ notify.Plain }

func (refusing) Permission() notify.Permission { return notify.Denied }

func TestARefusalOfNotificationsReachesTheMenu(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, opened := new(bench).start(t), false
		b.pass(time.Second)
		b.platform.Notifier, b.platform.AllowNotices = refusing{}, func() error { opened = true; return nil }
		b.MenuOpened()
		b.Do(view.AllowNotices{}, ByMenu)
		b.pass(time.Second)
		if !b.state.NoticesRefused || !opened {
			t.Errorf("refused: %v; System Settings opened: %v", b.state.NoticesRefused, opened)
		}
	})
}
