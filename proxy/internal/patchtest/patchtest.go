// Package patchtest applies patch events in tests, with an RFC 6902
// implementation that shares no code with the one that makes them.
package patchtest

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Value is what a client has built. The zero value is nothing.
type Value struct {
	holder []byte // {"v": the value}, so that the root is a member like any other
}

// Apply applies a JSON array of operations, which may include append.
func (v *Value) Apply(ops []byte) error {
	var list []struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		Value json.RawMessage `json:"value,omitempty"`
	}
	if err := json.Unmarshal(ops, &list); err != nil {
		return err
	}
	if v.holder == nil {
		v.holder = []byte("{}")
	}
	for _, op := range list {
		op.Path = "/v" + op.Path
		target := ordered.Trusted(v.holder).At(ordered.Split(op.Path)...)
		if op.Op == "append" {
			if target == nil || target.Kind != ordered.String {
				return fmt.Errorf("append to %s, which is not a string", op.Path)
			}
			op.Op, op.Value = "replace", ordered.Str(target.Text+ordered.Trusted(op.Value).Text).JSON()
		}
		if op.Value != nil {
			op.Value = ordered.Trusted(op.Value).JSON() // the library keeps both of a repeated key
		}
		text, err := json.Marshal([]any{op})
		if err != nil {
			return err
		}
		patch, err := jsonpatch.DecodePatch(text)
		if err != nil {
			return err
		}
		if v.holder, err = patch.Apply(v.holder); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}

// Set replaces the value.
func (v *Value) Set(value []byte) { v.holder = fmt.Appendf(nil, `{"v":%s}`, value) }

// Is reports whether the value equals the JSON text, in any order of members.
func (v *Value) Is(text []byte) bool {
	want, err := ordered.Parse(text)
	return err == nil && v.holder != nil && want.Equal(ordered.Trusted(v.holder).Get("v"))
}

func (v *Value) String() string { return string(v.holder) }
