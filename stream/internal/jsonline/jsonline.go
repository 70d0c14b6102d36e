// Package jsonline builds the records of JSON Lines files that people read.
package jsonline

import (
	"encoding/json"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Join returns one object with the members of all the given ones, on one line
// and without encoding/json's escapes for HTML.
func Join(objects ...any) ([]byte, error) {
	joined := &ordered.Value{Kind: ordered.Object}
	for _, object := range objects {
		text, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		members := ordered.Trusted(text)
		for i, key := range members.Keys {
			joined.Set(key, members.Items[i])
		}
	}
	return joined.JSON(), nil
}
