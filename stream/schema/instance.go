package schema

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// An instance is a JSON value as the validation library takes it.
type instance struct {
	value    any
	depth    int
	bytes    int       // of memory
	oversize []Problem // numbers that exact arithmetic cannot afford
}

// checkSyntax says why text is not one JSON value.
func checkSyntax(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	return json.Unmarshal(text, new(json.RawMessage))
}

// read takes text that is known to be valid JSON, as on a tape. It is several times as fast
// as decoding into an interface, mostly because strings share one copy of the text.
func read(m *meter, text []byte) instance {
	before := m.held
	m.hold(len(text))
	r := reader{Reader: ordered.NewReader(text), memory: m}
	r.value = r.read()
	r.bytes = m.held - before
	return r.instance
}

// A reader builds an instance.
type reader struct {
	ordered.Reader
	instance
	path   []step
	memory *meter
}

// The memory of an instance, in bytes.
const (
	boxBytes     = 16 // a number or string in an interface; an interface in an array
	arrayBytes   = 24
	objectBytes  = 336 // with room for its first members
	firstMembers = 8
	memberBytes  = 112 // each later one, in a table that is at times being doubled
)

// smallNumbers are the first integers, ready to be shared.
var smallNumbers = func() (numbers [1000]any) {
	for i := range numbers {
		numbers[i] = json.Number(strconv.Itoa(i))
	}
	return numbers
}()

// A step leads to a member, or to an element if index is not negative.
type step struct {
	name  string
	index int
}

func (r *reader) read() any {
	kind, text := r.Next()
	switch kind {
	case ordered.Null:
		return nil
	case ordered.Bool:
		return text == "true"
	case ordered.String:
		r.memory.hold(boxBytes + len(text)/2) // with escapes, it is a copy
		return text
	case ordered.Object:
		return r.object()
	case ordered.Array:
		return r.array()
	}
	if len(text) <= len("999") && text[0] != '-' {
		if n, err := strconv.Atoi(text); err == nil {
			return smallNumbers[n]
		}
	}
	r.memory.hold(boxBytes)
	if oversize(text) && len(r.oversize) < MaxProblems {
		r.oversize = append(r.oversize, Problem{Path: r.pointer(), Message: "must be a number of at most 1000 digits, with an exponent of at most 1000", Keyword: "type"})
	}
	return json.Number(text)
}

func (r *reader) object() map[string]any {
	r.memory.hold(objectBytes)
	object := map[string]any{}
	for r.More() {
		if len(object) >= firstMembers {
			r.memory.hold(memberBytes)
		}
		name := r.Quoted()
		object[name] = r.child(step{name, -1})
	}
	return object
}

func (r *reader) array() []any {
	r.memory.hold(arrayBytes)
	array := []any{}
	for r.More() {
		if n := len(array); n == cap(array) {
			size := n + max(n/2, r.Scalars(), 2)
			r.memory.hold(boxBytes * size)
			array = append(make([]any, 0, size), array...)
			r.memory.held -= boxBytes * n
		}
		array = append(array, r.child(step{index: len(array)}))
	}
	return array
}

func (r *reader) child(s step) any {
	r.path = append(r.path, s)
	r.depth = max(r.depth, len(r.path))
	v := r.read()
	r.path = r.path[:len(r.path)-1]
	return v
}

func (r *reader) pointer() string {
	tokens := make([]string, len(r.path))
	for i, s := range r.path {
		if tokens[i] = s.name; s.index >= 0 {
			tokens[i] = strconv.Itoa(s.index)
		}
	}
	return ordered.Pointer(tokens)
}

// oversize reports whether a number has too many digits, written or implied.
func oversize[S string | []byte](number S) bool {
	const maxDigits = 1000
	for i := range len(number) {
		if number[i]|0x20 == 'e' {
			exponent, err := strconv.Atoi(string(number[i+1:]))
			return err != nil || i > maxDigits || exponent > maxDigits || exponent < -maxDigits
		}
	}
	return len(number) > maxDigits
}

func exact(number string) *big.Rat {
	r, _ := new(big.Rat).SetString(number)
	return r
}

func kindOf(v any) ordered.Kind {
	switch v.(type) {
	case bool:
		return ordered.Bool
	case json.Number:
		return ordered.Number
	case string:
		return ordered.String
	case []any:
		return ordered.Array
	case map[string]any:
		return ordered.Object
	}
	return ordered.Null
}

// appendIdentity appends a text that is the same for values that JSON Schema
// holds equal, and only for those. For a string, a literal or a plain integer
// it is the value as it stands on a tape.
func appendIdentity(dst []byte, v any) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(dst, v)
	case string:
		return ordered.AppendQuote(dst, v)
	case json.Number:
		if v == "-0" || strings.ContainsAny(string(v), ".eE") {
			return append(dst, exact(string(v)).RatString()...)
		}
		return append(dst, v...)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(appendIdentity(dst, item), ',')
		}
		return append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for _, name := range sortedKeys(v) {
			dst = append(appendIdentity(ordered.AppendQuote(dst, name), v[name]), ',')
		}
		return append(dst, '}')
	}
	return append(dst, "null"...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
