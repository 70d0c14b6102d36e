package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A digest is the first half of a SHA-256.
type digest [16]byte

func digestOf(text []byte) digest {
	sum := sha256.Sum256(text)
	return digest(sum[:])
}

func (d digest) String() string { return hex.EncodeToString(d[:]) }

// keys gives the inputs of one run their keys. It counts the equal inputs so far.
type keys map[digest]int

// next returns the key of the next input, or "" if that is not JSON.
func (seen keys) next(input json.RawMessage) string {
	value, err := ordered.Parse(input)
	if err != nil {
		return ""
	}
	d := digestOf(value.JSON())
	seen[d]++
	return d.String() + "." + strconv.Itoa(seen[d]-1)
}
