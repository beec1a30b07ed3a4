package assets

import (
	"image/color"
	"math"
)

// Look is what the tray icon says.
type Look struct {
	KillReady bool // the scythe is cut out of a solid tile, which is red where there is colour
	NeedsYou  bool // a dot at the top right
	Paused    bool // two bars under the blade
	Problem   bool // an exclamation mark under the blade, in place of the bars
	Alarm     bool // a warning triangle in place of the scythe
	// Template asks for black and alpha alone, which the macOS menu bar tints. Otherwise the icon brings its own
	// background, so that it reads on dark and light panels.
	Template bool
}

// traySize is 22 points on a Retina display.
const traySize = 44

// blade runs from the handle along the spine to the tip, and back along the edge. It points to the right, since beside
// the counts in the menu bar its mirror image reads as a 7.
func blade() shape {
	return shape{{19, 14}}.
		curveTo(point{48, 2}, point{83, 15}, point{93, 49}).
		curveTo(point{73, 28}, point{46, 22}, point{24, 31})
}

// scythe is the whole tool, with a handle of that width.
func scythe(width float64) []shape {
	return []shape{blade(), bar(point{20, 12}, point{43, 91}, width), bar(point{33, 57}, point{19, 64}, width*0.85)}
}

// triangle has round corners, which the bars along its sides give it.
func triangle() []shape {
	top, left, right := point{50, 13}, point{9, 86}, point{91, 86}
	return []shape{{top, right, left}, bar(top, right, 14), bar(right, left, 14), bar(left, top, 14)}
}

func exclamation() []shape {
	return []shape{bar(point{50, 36}, point{50, 59}, 12), disc(point{50, 78}, 7)}
}

// Tray returns the menu-bar icon as a PNG.
func Tray(look Look) []byte {
	var (
		black = color.NRGBA{A: 255}
		white = color.NRGBA{255, 255, 255, 255}
		slate = color.NRGBA{84, 92, 116, 255}
		red   = color.NRGBA{226, 54, 62, 255}
		amber = color.NRGBA{255, 184, 28, 255}
	)
	figure := scythe(10)
	switch {
	case look.Problem:
		figure = append(figure, bar(point{66, 49}, point{66, 68}, 13), disc(point{66, 88}, 7.5))
	case look.Paused:
		figure = append(figure, bar(point{62, 63}, point{62, 89}, 11), bar(point{81, 63}, point{81, 89}, 11))
	}

	c, dot := newCanvas(traySize), amber
	switch {
	case look.Alarm && look.Template:
		c.fill(solid(black), triangle()...)
		c.erase(exclamation()...)
	case look.Alarm:
		c.fill(solid(amber), triangle()...)
		c.fill(solid(black), exclamation()...)
	case look.Template && look.KillReady:
		c.fill(solid(black), tile(92))
		c.erase(placed(figure, 0.68, point{-3, 0})...)
	case look.Template:
		c.fill(solid(black), placed(figure, 0.88, point{-3, 0})...)
	default:
		background := slate
		if look.KillReady {
			background = red
		}
		c.fill(solid(background), tile(96))
		c.fill(solid(white), placed(figure, 0.74, point{-3, 0})...)
	}
	if look.Template {
		dot = black
	}
	if look.NeedsYou {
		c.erase(disc(point{86, 14}, 20))
		c.fill(solid(dot), disc(point{86, 14}, 13.5))
	}
	return c.png()
}

// AppIcon returns the application's icon as a PNG, size pixels wide and high.
func AppIcon(size int) []byte {
	const side = 80.5 // Apple's grid leaves room around the tile for its shadow
	c := newCanvas(size)
	for spread := 5.0; spread > 0; spread -= 0.5 {
		c.fill(solid(color.NRGBA{A: 7}), placed([]shape{tile(side + spread - 1)}, 1, point{0, 1.1})...)
	}

	moon, moonRadius := point{62.5, 60}, 12.5
	night := gradient(point{50, 10}, color.NRGBA{58, 50, 112, 255}, point{50, 90}, color.NRGBA{17, 15, 38, 255})
	c.fill(func(p point) color.NRGBA {
		glow := max(0, 1-(math.Hypot(p.x-moon.x, p.y-moon.y)-moonRadius)/34)
		return blend(night(p), color.NRGBA{235, 84, 70, 255}, 0.45*glow*glow*glow)
	}, tile(side))
	c.fill(gradient(point{58, 47}, color.NRGBA{255, 150, 64, 255}, point{67, 73}, color.NRGBA{214, 40, 72, 255}), disc(moon, moonRadius))

	const scale = 0.68
	at, width := point{-2.5, 0.5}, 6.0
	if size <= 64 {
		width = 9 // a thin handle would blur away
	}
	for _, drop := range []float64{0.5, 1, 1.5, 2} {
		c.fill(solid(color.NRGBA{20, 8, 30, 30}), placed(scythe(width), scale, point{at.x + drop/4, at.y + drop})...)
	}
	tool := placed(scythe(width), scale, at)
	c.fill(gradient(point{50, 22}, color.NRGBA{226, 232, 246, 255}, point{44, 44}, color.NRGBA{160, 172, 204, 255}), tool[0])
	edge := shape{{22, 25}}.
		curveTo(point{47, 15}, point{76, 23}, point{93, 49}).
		curveTo(point{73, 28}, point{46, 22}, point{24, 31})
	c.fill(solid(color.NRGBA{255, 255, 255, 255}), placed([]shape{edge}, scale, at)...)
	c.fill(gradient(point{70, 22}, color.NRGBA{255, 250, 240, 255}, point{58, 80}, color.NRGBA{226, 208, 196, 255}), tool[1:]...)
	return c.png()
}
