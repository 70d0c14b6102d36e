package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/yamljson"
)

// A file reads the values of a YAML document into Go, and collects its mistakes.
type file struct {
	path string
	*yamljson.Doc
	faults []lineError
}

// A lineError is a mistake in the file, and its line.
type lineError struct {
	line    int
	message string
}

func (f *file) fail(at *ordered.Value, format string, args ...any) {
	f.faults = append(f.faults, lineError{f.Lines[at], fmt.Sprintf(format, args...)})
}

// err returns every mistake, one a line, in the order of the file.
func (f *file) err() error {
	slices.SortStableFunc(f.faults, func(a, b lineError) int { return a.line - b.line })
	var errs []error
	for _, fault := range slices.Compact(f.faults) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", f.path, fault.line, fault.message))
	}
	return errors.Join(errs...)
}

type (
	// fields says where each key of a mapping goes: to a *string, *bool, *int,
	// *time.Duration, nested fields, or one of the function types below.
	fields map[string]any

	anyValue    = func(v *ordered.Value)
	eachElement func(v *ordered.Value)
	eachMember  = func(name string, v *ordered.Value)
)

// read puts the value of the key called name where it belongs.
func (f *file) read(name string, v *ordered.Value, into any) {
	is := func(ok bool, what string) bool {
		if !ok {
			f.fail(v, "%s must be %s", name, what)
		}
		return ok
	}
	switch into := into.(type) {
	case *string:
		if is(v.Kind == ordered.String || v.Kind == ordered.Number, "text") {
			*into = v.Text
		}
	case *bool:
		*into = is(v.Kind == ordered.Bool, "true or false") && v.Text == "true"
	case *int:
		if n, err := strconv.Atoi(v.Text); is(err == nil && n > 0, "a whole number from 1") {
			*into = n
		}
	case *time.Duration:
		if d, err := time.ParseDuration(v.Text); is(err == nil && d > 0, "a duration, such as 30s") {
			*into = d
		}
	case anyValue:
		into(v)
	case eachElement:
		if is(v.Kind == ordered.Array || !v.Given(), "a list") {
			for _, item := range v.Items {
				into(item)
			}
		}
	case eachMember:
		if is(v.Kind == ordered.Object || !v.Given(), "a mapping") {
			for i, key := range v.Keys {
				into(key, v.Items[i])
			}
		}
	case fields:
		f.read(name, v, func(key string, member *ordered.Value) {
			if target, ok := into[key]; ok {
				f.read(key, member, target)
			} else if !strings.HasPrefix(key, "x-") { // a place for anchors
				f.fail(member, "unknown key %q in %s; the keys are %s", key, name, names(into))
			}
		})
	}
}

// names lists a map's keys for a message.
func names[V any](m map[string]V) string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(key string) bool { return key == "" })
	if len(keys) == 0 {
		return "none"
	}
	return strings.Join(keys, ", ")
}

// resolvePath takes a path as relative to the file.
func (f *file) resolvePath(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}

// schema reads a schema that is inline or in a file.
func (f *file) schema(into *json.RawMessage) anyValue {
	return func(v *ordered.Value) {
		if v.Kind != ordered.String {
			*into = v.JSON()
			return
		}
		var err error
		if *into, err = ReadSchema(f.resolvePath(v.Text)); err != nil {
			f.fail(v, "%v", err)
			*into = json.RawMessage("{}") // so that nothing else is reported for its lack
		}
	}
}
