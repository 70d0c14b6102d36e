package stream

import (
	"fmt"
	"math"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A stream with a [Host] reserves memory in phases. While an answer arrives, each byte pays
// for the copies that will be made of it. Schemas, trees and repairs pay as they are built.
// After each attempt, all is given back but the texts that the stream still has.

var errNoMemory = fmt.Errorf("it is %w for the memory that is free", ErrTooLarge)

// An account is what one run has reserved. A nil one has no limit.
type account struct {
	host    Host
	held    int
	refused bool // once it is set, nothing that was worked out can be trusted
}

func newAccount(host Host) *account {
	if host == nil {
		return nil
	}
	return &account{host: host}
}

// reserve is [Host.Reserve].
func (a *account) reserve(n int) bool {
	if a == nil || n == 0 {
		return true
	}
	if !a.host.Reserve(n) && n > 0 {
		a.refused = true
		return false
	}
	a.held += n
	return true
}

// releaseTo gives back all but n bytes.
func (a *account) releaseTo(n int) {
	if a != nil {
		a.reserve(min(n-a.held, 0))
	}
}

// reserver returns reserve as a function, or nil if there is no limit.
func (a *account) reserver() func(int) bool {
	if a == nil {
		return nil
	}
	return a.reserve
}

// charge returns s, reserving from a what it needs. Either may be nil.
func (a *account) charge(s *schema.Schema) *schema.Schema {
	if a == nil || s == nil {
		return s
	}
	return s.Reserving(a.reserve)
}

// ranOut reports whether memory was refused, and if so makes that the outcome.
func (a *account) ranOut(o *outcome) bool {
	if a == nil || !a.refused {
		return false
	}
	o.problems = nil
	o.abort(TooLarge, errNoMemory)
	return true
}

// The memory that an answer takes while it is read, in bytes.
const (
	perByte          = 9       // the upstream's copies, three tapes with room to grow, and the result
	perReasoningByte = 3       // the upstream's copies
	perKey           = 48      // to notice repeats
	perLevel         = 384     // of nesting
	perPart          = 4 << 10 // for its parser and filter
	reserveStep      = 8 << 10
)

// byteCosts has the memory for each byte of an answer.
var byteCosts = func() (costs [math.MaxUint8 + 1]uint8) {
	for b := range costs {
		switch costs[b] = perByte; {
		case b == '\n', b == '\r', b == '\t', b == '"', b == '\\': // a tape may escape it
			costs[b] += perByte / 2
		case b < ' ':
			costs[b] += 4 * perByte
		case b == ':':
			costs[b] += perKey
		}
	}
	return costs
}()

// A tally adds up what the deltas of one call cost.
type tally struct {
	credit int // bytes that are reserved and not yet used
	levels int // how deep the answer could be by now
	parts  int
	last   upstream.DeltaKind
}

// afford reserves the memory for d, a step ahead, and reports whether the stream may go on.
func (c *call) afford(d *upstream.Delta) bool {
	t := &c.tally
	if d.Kind == upstream.Reasoning {
		t.credit, c.hidden = t.credit-perReasoningByte*len(d.Text), c.hidden+2*len(d.Text)
	} else {
		for _, b := range d.Text {
			if t.credit -= int(byteCosts[b]); (b == '{' || b == '[') && t.levels < c.Limits.Depth*(1+t.parts) {
				t.credit, t.levels = t.credit-perLevel, t.levels+1
			}
		}
		if c.tools != nil && (d.Kind != t.last || d.Kind == upstream.CallStart) && d.Kind != upstream.Arguments {
			t.credit, t.parts = t.credit-perPart-perByte*(len(d.ID)+len(d.Name)), t.parts+1
		}
		t.last = d.Kind
	}
	if t.credit < 0 {
		step := reserveStep + c.memory.held/32
		c.memory.reserve(step - t.credit)
		t.credit = step
	}
	return !c.memory.ranOut(&c.outcome)
}

// retained returns the memory that g holds between attempts, of which o was the last.
func (g *generation) retained(o *outcome) int {
	n := cap(g.doc.Tape()) + g.hidden
	for _, answer := range g.answers {
		n += 3 * len(answer) // it is in its reply, and may be sent back
	}
	for _, pointer := range g.invalid {
		n += len(pointer) + len(`"",`) + 16
	}
	if g.kept != nil && g.kept != o {
		n += cap(g.kept.value)
	}
	return n + cap(o.value)
}
