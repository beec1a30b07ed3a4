// Package assets draws Agent Reaper's icons.
package assets

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"golang.org/x/image/vector"
)

// point is a place on an icon, which is 100 wide and 100 high with its origin at the top left.
type point struct{ x, y float64 }

// shape is a closed outline.
type shape []point

// curveTo extends the outline by a cubic Bézier curve.
func (s shape) curveTo(a, b, to point) shape {
	const steps = 32
	from := s[len(s)-1]
	for step := 1; step <= steps; step++ {
		t := float64(step) / steps
		u := 1 - t
		along := func(from, a, b, to float64) float64 { return u*u*u*from + 3*u*u*t*a + 3*u*t*t*b + t*t*t*to }
		s = append(s, point{along(from.x, a.x, b.x, to.x), along(from.y, a.y, b.y, to.y)})
	}
	return s
}

// placed returns the shapes scaled about the icon's centre, then moved.
func placed(shapes []shape, scale float64, by point) []shape {
	moved := make([]shape, len(shapes))
	for i, s := range shapes {
		for _, p := range s {
			moved[i] = append(moved[i], point{50 + (p.x-50)*scale + by.x, 50 + (p.y-50)*scale + by.y})
		}
	}
	return moved
}

func arc(centre point, radius, from, sweep float64) shape {
	const steps = 48
	s := make(shape, steps+1)
	for step := range s {
		sin, cos := math.Sincos(from + sweep*float64(step)/steps)
		s[step] = point{centre.x + radius*cos, centre.y + radius*sin}
	}
	return s
}

func disc(centre point, radius float64) shape { return arc(centre, radius, 0, 2*math.Pi) }

// bar is a straight stroke with round ends.
func bar(from, to point, width float64) shape {
	across := math.Atan2(to.y-from.y, to.x-from.x) + math.Pi/2
	return append(arc(from, width/2, across, math.Pi), arc(to, width/2, across+math.Pi, math.Pi)...)
}

// tile is a square with the continuous corners of a macOS icon.
func tile(side float64) shape {
	const exponent = 2 / 5.0
	s := make(shape, 360)
	for degree := range s {
		sin, cos := math.Sincos(float64(degree) * math.Pi / 180)
		bulge := func(v float64) float64 { return 50 + math.Copysign(math.Pow(math.Abs(v), exponent), v)*side/2 }
		s[degree] = point{bulge(cos), bulge(sin)}
	}
	return s
}

// paint gives the colour at a place.
type paint func(point) color.NRGBA

func solid(c color.NRGBA) paint { return func(point) color.NRGBA { return c } }

// gradient runs from one colour at one place to another at another.
func gradient(from point, first color.NRGBA, to point, last color.NRGBA) paint {
	dx, dy := to.x-from.x, to.y-from.y
	return func(p point) color.NRGBA {
		return blend(first, last, ((p.x-from.x)*dx+(p.y-from.y)*dy)/(dx*dx+dy*dy))
	}
}

func blend(a, b color.NRGBA, t float64) color.NRGBA {
	t = min(max(t, 0), 1)
	mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-t) + float64(b)*t + 0.5) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), mix(a.A, b.A)}
}

type canvas struct {
	image  *image.RGBA
	cover  *image.Alpha
	raster vector.Rasterizer
	scale  float64
}

func newCanvas(size int) *canvas {
	bounds := image.Rect(0, 0, size, size)
	return &canvas{image: image.NewRGBA(bounds), cover: image.NewAlpha(bounds), scale: float64(size) / 100}
}

// covered calls visit with each pixel that the shapes touch, its place, and how much of it they cover.
func (c *canvas) covered(shapes []shape, visit func(pixel []uint8, at point, share float64)) {
	size := c.image.Rect.Dx()
	c.raster.Reset(size, size)
	c.raster.DrawOp = draw.Src
	for _, s := range shapes {
		c.raster.MoveTo(float32(s[0].x*c.scale), float32(s[0].y*c.scale))
		for _, p := range s[1:] {
			c.raster.LineTo(float32(p.x*c.scale), float32(p.y*c.scale))
		}
		c.raster.ClosePath()
	}
	c.raster.Draw(c.cover, c.cover.Rect, image.Opaque, image.Point{})
	for i, share := range c.cover.Pix {
		if share > 0 {
			at := point{(float64(i%size) + 0.5) / c.scale, (float64(i/size) + 0.5) / c.scale}
			visit(c.image.Pix[4*i:4*i+4], at, float64(share)/255)
		}
	}
}

// fill paints the shapes as one. Where they overlap they must all run clockwise.
func (c *canvas) fill(with paint, shapes ...shape) {
	c.covered(shapes, func(pixel []uint8, at point, share float64) {
		colour := with(at)
		share *= float64(colour.A) / 255
		for i, value := range [4]uint8{colour.R, colour.G, colour.B, 255} {
			pixel[i] = uint8(float64(value)*share + float64(pixel[i])*(1-share) + 0.5)
		}
	})
}

// erase makes the shapes transparent.
func (c *canvas) erase(shapes ...shape) {
	c.covered(shapes, func(pixel []uint8, _ point, share float64) {
		for i := range pixel {
			pixel[i] = uint8(float64(pixel[i])*(1-share) + 0.5)
		}
	})
}

func (c *canvas) png() []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, c.image) // only an empty image or a failing writer is an error
	return encoded.Bytes()
}
