package schema

import "github.com/streamproxy/streamproxy/internal/tape"

// A cursor is a place in a tape: the source, or JSON that was sent as a string.
type cursor struct {
	tape.Walker
	text      []byte
	lookahead lookahead
	token     tape.Token
	again     bool // token has yet to be dealt with
}

func (c *cursor) keep(kept int) tape.Rewind {
	if !c.lookahead.keep(kept) {
		return tape.ToStart
	}
	return c.Keep(kept)
}

// memberStart returns the offset of the key of the member that has just begun.
func (c *cursor) memberStart() int { return c.From - len(c.Key(c.text)) - len(`"":`) }
