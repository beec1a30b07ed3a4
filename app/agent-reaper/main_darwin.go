//go:build cgo

package main

import (
	"context"

	"fyne.io/systray"

	"agentreaper/app/live"
	"agentreaper/app/mac"
	"agentreaper/app/notify"
	"agentreaper/app/tray"
	"agentreaper/app/view"
	"agentreaper/bundle/login"
)

// run is called on the main thread, and returns when the app has quit.
func run(ctx context.Context, app *live.App) error {
	if err := mac.CheckBuild(); err != nil {
		return err
	}
	mac.StayAwake()
	icon := tray.New(func(request view.Request) { app.Do(request, live.ByMenu) }, app.MenuOpened)
	// Until something is drawn there is no icon, and so no Quit, however long the first look takes.
	icon.Draw(view.MenuOf(view.State{}))
	window := mac.NewWindow(func(request view.Request) { app.Do(request, live.ByPreview) }, func(seen bool) {
		app.ShowDetails(seen)
		app.RefreshPermission()
	})
	platform := live.Platform{
		Tray: icon, Preview: window,
		Notifier: mac.Welcoming{Notifier: mac.NewNotifier(app.Answer, app.RefreshPermission, notify.Plain{}), Window: window},
		Login:    mac.NewLoginItem(live.LoginFile{Entry: login.For(app.Paths, app.Executable)}),
		AllowNotices: func() error {
			_, err := login.Run("open", mac.NotificationSettings())
			return err
		},
		Edit: func(path string) error {
			_, err := login.Run("open", "-t", path)
			return err
		},
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	ended := make(chan struct{})
	systray.Run(func() {
		mac.OnReopen(func() { app.Do(view.ShowPreview{}, live.ByPreview) })
		go icon.Run(ctx)
		go func() {
			app.Run(ctx, platform)
			close(ended)
			systray.Quit()
		}()
	}, func() {
		// At logout, AppKit ends the program as soon as this returns.
		quit()
		<-ended
	})
	return nil
}
