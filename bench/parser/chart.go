package main

import (
	"bytes"
	"fmt"
	"math"
)

// A series is one parser's nanoseconds a token at each of sizes.
type series struct {
	name, colour string
	ns           []float64
}

// chart draws the series on logarithmic axes, as SVG.
func chart(title string, all []series) []byte {
	const left, right, top, bottom, decades = 70, 480, 50, 320, 9
	x := func(i int) int { return left + 20 + i*(right-left-40)/(len(sizes)-1) } // the sizes are evenly spaced powers
	y := func(ns float64) int { return bottom - int(math.Log10(ns)*(bottom-top)/decades) }

	var b bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="680" height="360" font-family="sans-serif" font-size="13">`)
	line(`<rect width="680" height="360" fill="#fff"/><text x="%d" y="28" font-size="15" font-weight="bold">%s</text>`, left, title)
	for i, label := range []string{"1 ns", "1 µs", "1 ms", "1 s"} {
		at := y(math.Pow(1000, float64(i)))
		line(`<path d="M%d %dH%d" stroke="#ddd"/><text x="%d" y="%d" text-anchor="end">%s</text>`, left, at, right, left-8, at+4, label)
	}
	for i, kb := range sizes {
		line(`<text x="%d" y="%d" text-anchor="middle">%d KB</text>`, x(i), bottom+22, kb)
	}
	for _, s := range all {
		points := ""
		for i, ns := range s.ns {
			points += fmt.Sprintf("%d,%d ", x(i), y(ns))
			line(`<circle cx="%d" cy="%d" r="4" fill="%s"/>`, x(i), y(ns), s.colour)
		}
		line(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, points, s.colour)
		line(`<text x="%d" y="%d" fill="%s">%s</text>`, right-6, y(s.ns[len(s.ns)-1])+4, s.colour, s.name)
	}
	line(`</svg>`)
	return b.Bytes()
}
