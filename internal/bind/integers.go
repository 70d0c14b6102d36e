package bind

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Unmarshal is json.Unmarshal for a value that has passed a schema. To a schema
// 3.0 and 1e3 are integers, so here they fit an int.
func Unmarshal[T any](text []byte) (value T, err error) {
	err = decode(text, reflect.ValueOf(&value).Elem())
	return value, err
}

// decode is [Unmarshal] into the zero variable v.
func decode(text []byte, v reflect.Value) error {
	err := json.Unmarshal(text, v.Addr().Interface())
	if err == nil {
		return nil
	}
	if plain := respell(text, v.Type()); !bytes.Equal(plain, text) {
		v.SetZero()
		err = json.Unmarshal(plain, v.Addr().Interface())
	}
	return err
}

// respell returns text, which is bound for a t, with its integers in plain digits.
func respell(text []byte, t reflect.Type) []byte {
	tree := ordered.Trusted(text)
	respellTree(tree, planFor(t))
	return tree.JSON()
}

// respellTree leaves alone what has a place that takes any number, or keeps it as
// written. A nil p is a place that only some UnmarshalJSON method knows.
func respellTree(v *ordered.Value, p *plan) {
	for p != nil && p.kind == reflect.Pointer {
		p = p.elem
	}
	if p != nil && takesAnyNumber(p.typ) {
		return
	}
	if v.Kind == ordered.Number {
		v.Text = plainInteger(v.Text)
	}
	if p != nil && p.plain != nil {
		p = p.plain
	}
	for i, item := range v.Items {
		var child *plan
		if p != nil {
			child = p.elem
		}
		if p != nil && v.Kind == ordered.Object {
			if at := p.fields.find([]byte(v.Keys[i]), 0); at >= 0 {
				child = p.fields[at].plan
			}
		}
		respellTree(item, child)
	}
}

func takesAnyNumber(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return reflect.Zero(t).CanFloat() || t.Kind() == reflect.Interface || t == reflect.TypeFor[json.Number]() || t == reflect.TypeFor[json.RawMessage]()
}

// maxZeros bounds how much longer than its number a plain integer can be.
const maxZeros = 40

// plainInteger returns a JSON number without fraction or exponent, or else as it is.
func plainInteger(number string) string {
	unsigned := strings.TrimPrefix(number, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	shift, _ := strconv.ParseInt(exponent, 10, 32) // none is 0, and one out of range is the nearest
	zeros := shift + int64(len(whole)-len(digits))
	if zeros < 0 || zeros > maxZeros {
		return number
	}
	return strings.TrimSuffix(number, unsigned) + strings.TrimLeft(digits, "0") + strings.Repeat("0", int(zeros))
}
