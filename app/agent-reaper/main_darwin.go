//go:build cgo

package main

import (
	"context"
	"errors"

	"fyne.io/systray"

	"agentreaper/app/live"
	"agentreaper/app/notify"
	"agentreaper/app/tray"
	"agentreaper/app/view"
	"agentreaper/bundle/login"
)

// run is called on the main thread, and returns when the app has quit.
func run(ctx context.Context, app *live.App) error {
	icon := tray.New(func(request view.Request) { app.Do(request, live.ByMenu) }, app.MenuOpened)
	platform := live.Platform{
		Tray: icon, Notifier: notify.Plain{}, Preview: noPreview{}, Login: live.LoginFile{Entry: login.For(app.Paths, app.Executable)},
		Edit: func(path string) error {
			_, err := login.Run("open", "-t", path)
			return err
		},
	}
	systray.Run(func() {
		go icon.Run(ctx)
		go func() {
			app.Run(ctx, platform)
			systray.Quit()
		}()
	}, nil)
	return nil
}

type noPreview struct{}

func (noPreview) Show() error       { return errors.New("run `reap preview` in a terminal") }
func (noPreview) Update(view.State) {}
