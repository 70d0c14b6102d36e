package schema

import (
	"bytes"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

const (
	exactDigits = 15  // a float64 tells apart any two numbers of so many digits
	maxPadding  = 128 // how many bytes longer a scalar may be than one that it replaces
)

// A column is the scalars of one kind at one site of a sample (see sample.go).
type column struct {
	first           []byte          // it stands for the rest, until a much shorter one takes over
	least, greatest extreme         // if the site has bounds
	listed          map[string]bool // the different values after the first, if it has an enum
}

type extreme struct {
	text []byte
	size float64 // a number's value, or a string's length
}

// scalar adds a scalar to its column, and returns what stands for it in the sample.
func (s *sampler) scalar(p *site, kind ordered.Kind, text []byte) []byte {
	c := &p.columns[kind]
	switch {
	case p.values != nil:
		if _, listed := p.values[string(text)]; !listed {
			return text
		}
		if c.first != nil && !c.listed[string(text)] {
			s.meter.hold(entryInMap + len(text))
			c.list(text)
		}
	case kind == ordered.Number && !p.addNumber(c, text), kind == ordered.String && !p.addString(s.meter, c, text):
		return text
	}
	if c.first == nil || len(c.first) > len(text)+maxPadding {
		c.first = text
	}
	return c.first
}

// addNumber reports whether a number is sure to pass if the extremes of c, which it may become, do.
func (p *site) addNumber(c *column, text []byte) bool {
	switch {
	case p.integer && bytes.ContainsAny(text, ".eE"):
		return false
	case !p.bounded:
		return !oversize(text)
	case len(text) > exactDigits || bytes.ContainsAny(text, "eE"):
		return false
	}
	size, _ := strconv.ParseFloat(string(text), 64) // it is a short JSON number
	c.measure(extreme{text, size})
	return true
}

// addString is addNumber for a string. The library leaves formats and patterns to us (see
// adapter.go), so each string meets the check that it would meet there.
func (p *site) addString(m *meter, c *column, text []byte) bool {
	if p.format != nil || p.pattern != nil {
		if p.checkText(m, unquote(text)) != nil {
			return false
		}
	}
	if p.lib.MinLength != nil || p.lib.MaxLength != nil {
		c.measure(extreme{text, float64(length(text))})
	}
	return true
}

func (c *column) measure(e extreme) {
	if c.least.text == nil || e.size < c.least.size {
		c.least = e
	}
	if c.greatest.text == nil || e.size > c.greatest.size {
		c.greatest = e
	}
}

func (c *column) list(text []byte) {
	if c.listed == nil {
		c.listed = map[string]bool{}
	}
	c.listed[string(text)] = true
}

// witnesses returns the scalars that the library must pass, beside the first, for all of c to pass.
func (c *column) witnesses() (texts [][]byte) {
	for text := range c.listed {
		texts = append(texts, []byte(text))
	}
	for _, e := range []extreme{c.least, c.greatest} {
		if e.text != nil && !bytes.Equal(e.text, c.first) {
			texts = append(texts, e.text)
		}
	}
	return texts
}
