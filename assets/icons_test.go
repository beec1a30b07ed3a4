package assets

import (
	"bytes"
	"image"
	"image/png"
	"testing"
)

func decode(t *testing.T, encoded []byte, size int) *image.NRGBA {
	t.Helper()
	decoded, err := png.Decode(bytes.NewReader(encoded))
	icon, transparent := decoded.(*image.NRGBA)
	if err != nil || !transparent || icon.Rect != image.Rect(0, 0, size, size) {
		t.Fatalf("got a %T (%v), want %d pixels square with transparency", decoded, err, size)
	}
	return icon
}

// difference is the share of pixels that plainly differ.
func difference(a, b *image.NRGBA) float64 {
	count := 0
	for pixel := 0; pixel < len(a.Pix); pixel += 4 {
		for i := pixel; i < pixel+4; i++ {
			if max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i]) > 100 {
				count++
				break
			}
		}
	}
	return float64(count) / float64(len(a.Pix)/4)
}

func TestEachStateShows(t *testing.T) {
	for _, template := range []bool{false, true} {
		draw := func(look Look) *image.NRGBA {
			look.Template = template
			return decode(t, Tray(look), traySize)
		}
		for _, c := range []struct {
			from, to Look
			least    float64
		}{
			{Look{}, Look{KillReady: true}, 0.5},
			{Look{}, Look{NeedsYou: true}, 0.03},
			{Look{KillReady: true}, Look{KillReady: true, NeedsYou: true}, 0.03},
			{Look{}, Look{Alarm: true}, 0.2},
			{Look{KillReady: true}, Look{KillReady: true, Alarm: true}, 0.2},
			{Look{}, Look{Paused: true}, 0.02},
			{Look{}, Look{Problem: true}, 0.02},
			{Look{Paused: true}, Look{Paused: true, Problem: true}, 0.02},
		} {
			if got := difference(draw(c.from), draw(c.to)); got < c.least {
				t.Errorf("template %v: %+v and %+v differ in only %.3f of their pixels", template, c.from, c.to, got)
			}
		}
	}
}

func TestATemplateIsBlack(t *testing.T) {
	icon := decode(t, Tray(Look{Template: true, KillReady: true, NeedsYou: true, Problem: true}), traySize)
	for i, value := range icon.Pix {
		if i%4 != 3 && value != 0 {
			t.Fatalf("pixel %d has colour", i/4)
		}
	}
}

func TestTheAppIconIsATile(t *testing.T) {
	for _, size := range []int{16, 256} {
		icon := decode(t, AppIcon(size), size)
		if corner, centre := icon.NRGBAAt(0, 0), icon.NRGBAAt(size/2, size/2); corner.A != 0 || centre.A != 255 {
			t.Errorf("at %d pixels, the corner is %v and the centre %v", size, corner, centre)
		}
	}
}
