package bind

import (
	"encoding/json"
	"errors"
	"math/big"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Unmarshal is json.Unmarshal for a value that has passed a schema. To a schema
// 3.0 and 1e3 are integers, so here they fit an int.
func Unmarshal[T any](text []byte) (value T, err error) {
	err = json.Unmarshal(text, &value)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(misfit.Value, "number ") {
		tree := ordered.Trusted(text)
		spellOutIntegers(tree)
		value = *new(T)
		err = json.Unmarshal(tree.JSON(), &value)
	}
	return value, err
}

func spellOutIntegers(v *ordered.Value) {
	for _, item := range v.Items {
		spellOutIntegers(item)
	}
	if v.Kind != ordered.Number {
		return
	}
	if n, ok := new(big.Rat).SetString(v.Text); ok && n.IsInt() && n.Num().BitLen() <= 64 { // the schema has bounded its exponent
		v.Text = n.Num().String()
	}
}
