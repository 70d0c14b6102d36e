package bind

import (
	"bytes"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// An arena makes strings that grow in linear time, several to an allocation. It
// only appends, so a string that it has returned never changes.
type arena struct {
	block   strings.Builder
	start   int // of the latest string
	scratch []byte
}

// blockSize is also how much memory a short string may keep alive.
const blockSize = 512

func (a *arena) begin() string {
	a.start = a.block.Len()
	return ""
}

// whole returns text, still escaped, as a string of its own.
func (a *arena) whole(text []byte) string {
	a.begin()
	return a.extend(text)
}

// extend adds text, still escaped, to the latest string and returns all of that.
func (a *arena) extend(text []byte) string {
	if bytes.IndexByte(text, '\\') >= 0 {
		a.scratch = ordered.AppendUnescaped(a.scratch[:0], text)
		text = a.scratch
	}
	if a.block.Cap()-a.block.Len() < len(text) {
		latest := a.block.String()[a.start:]
		a.block.Reset()
		a.block.Grow(max(2*len(latest)+len(text), blockSize))
		a.block.WriteString(latest)
		a.start = 0
	}
	a.block.Write(text)
	return a.block.String()[a.start:]
}
