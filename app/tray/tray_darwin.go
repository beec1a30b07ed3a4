//go:build cgo

package tray

import (
	"fyne.io/systray"

	"agentreaper/app/view"
	"agentreaper/assets"
)

// Shown is always true: macOS does not say when the notch, or a setting, hides an icon.
func (*Tray) Shown() bool { return true }

func literal(label string) string { return label }

func setTitle(title string) { systray.SetTitle(title) }

func setIcon(icon view.Icon) {
	image := assets.Tray(assets.Look{KillReady: icon.KillReady, NeedsYou: icon.NeedsYou, Paused: icon.Paused, Problem: icon.Problem, Alarm: icon.Alarm, Template: true})
	systray.SetTemplateIcon(image, image)
}
