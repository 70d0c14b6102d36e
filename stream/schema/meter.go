package schema

import (
	"errors"
	"fmt"
)

// ErrTooComplex reports a schema that is past a limit, or that would take
// unreasonable work or more memory than it is given to apply to a value.
var ErrTooComplex = errors.New("too complex")

var errNoMemory = fmt.Errorf("%w: there is not enough memory", ErrTooComplex)

// The work allowed on one value. A step is about one subschema applied once.
const (
	baseSteps    = 300_000
	stepsPerByte = 32
	maxSteps     = 32 << 20
)

// freeBytes is the memory that a meter may hold without asking. It spares small values any call.
const freeBytes = 16 << 10

// A meter bounds the work on one value in proportion to its size, and accounts for its memory.
type meter struct {
	size  int // bytes of the value so far
	steps int

	reserve  func(int) bool // as in [Compiler]; may be nil
	held     int            // bytes in use
	reserved int            // bytes that were granted
}

func (m *meter) charge(steps int) {
	if m.steps += steps; m.steps > baseSteps {
		m.checkSteps()
	}
}

func (m *meter) checkSteps() {
	if m.steps > min(baseSteps+stepsPerByte*m.size, maxSteps) {
		stop("it takes too much work to check this value; look for overlapping unions and slow patterns")
	}
}

// hold accounts for memory that is about to be used.
func (m *meter) hold(bytes int) {
	if m.held += bytes; m.held > m.reserved+freeBytes {
		m.askForMore()
	}
}

func (m *meter) askForMore() {
	more := m.held - m.reserved + m.held/16
	if m.reserve != nil && !m.reserve(more) {
		panic(errNoMemory)
	}
	m.reserved += more
}

// releaseTo gives back all but so many bytes, as were held earlier.
func (m *meter) releaseTo(held int) {
	if m.held = held; m.reserved > 2*held {
		if m.reserve != nil {
			m.reserve(held - m.reserved)
		}
		m.reserved = held
	}
}
