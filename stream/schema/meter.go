package schema

import (
	"errors"
	"fmt"
)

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

// stop abandons the work in hand, up to the nearest [catch]. It panics because
// the validation library has no other way out.
func stop(format string, args ...any) {
	panic(fmt.Errorf("%w: %s", ErrTooComplex, fmt.Sprintf(format, args...)))
}

// catch, when deferred, turns a panic into an error, so that no caller's schema
// can end the process.
func catch(err *error) {
	if p := recover(); p != nil {
		if *err, _ = p.(error); !errors.Is(*err, ErrTooComplex) {
			*err = fmt.Errorf("internal error: %v", p)
		}
	}
}
