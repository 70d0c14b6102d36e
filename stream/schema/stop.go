package schema

import (
	"errors"
	"fmt"
)

// Work that passes a limit is deep in recursion: the library's, which cannot be cancelled,
// or the filter's. So it ends by panicking, as encoding/json's encoder does. No panic
// leaves the package.

// stop abandons the work in hand with [ErrTooComplex], up to the nearest [catch].
func stop(format string, args ...any) {
	panic(fmt.Errorf("%w: %s", ErrTooComplex, fmt.Sprintf(format, args...)))
}

// catch, when deferred, turns a panic into an error, so that no caller's schema
// can end the process.
func catch(err *error) {
	if p := recover(); p != nil {
		if *err, _ = p.(error); !errors.Is(*err, ErrTooComplex) && !errors.Is(*err, errReread) {
			*err = fmt.Errorf("internal error: %v", p)
		}
	}
}
