package main

import (
	"context"

	"github.com/godbus/dbus/v5"

	"agentreaper/app/desktop"
	"agentreaper/app/live"
	"agentreaper/app/notify"
	"agentreaper/app/tray"
	"agentreaper/app/view"
	"agentreaper/bundle/login"
)

// run returns when the app has quit.
func run(ctx context.Context, app *live.App) error {
	icon := tray.New(func(request view.Request) { app.Do(request, live.ByMenu) }, app.MenuOpened)
	notifier, terminal := notify.NewDBus(app.Answer), terminal{reap: desktop.ReapBeside(app.Executable)}
	stayOnBus(icon.Connect, func(shared *dbus.Conn) {
		notifier.Attach(shared)
		go icon.Serve(shared)
	})
	app.Run(ctx, live.Platform{
		Tray: icon, Notifier: notifier, Preview: terminal, Edit: terminal.edit,
		Login: live.LoginFile{Entry: login.For(app.Paths, app.Executable)},
	})
	return nil
}
