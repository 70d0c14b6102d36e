package schema

import "errors"

// ErrTooComplex reports a schema that is past a limit, or that would take
// unreasonable work to apply to a value.
var ErrTooComplex = errors.New("too complex")

// The work allowed on one value. A step is about one subschema applied once.
const (
	baseSteps    = 300_000
	stepsPerByte = 32
	maxSteps     = 32 << 20
)

// A meter bounds the work on one value in proportion to its size.
type meter struct {
	size  int // bytes of the value so far
	steps int
}

func (m *meter) charge(steps int) {
	if m.steps += steps; m.steps > min(baseSteps+stepsPerByte*m.size, maxSteps) {
		stop("it takes too much work to check this value; look for overlapping unions and slow patterns")
	}
}
