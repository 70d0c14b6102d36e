package shapes

import (
	"sync"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

// Tokens splits text where the o200k tokenizer does, which may be inside a
// character. The pieces share text's memory.
func Tokens(text []byte) [][]byte { return split(text, func([]byte) bool { return true }) }

// Deltas is [Tokens] as an API sends them: a token that ends inside a character
// waits for the next.
func Deltas(text []byte) [][]byte { return split(text, utf8.Valid) }

func split(text []byte, ready func([]byte) bool) [][]byte {
	_, tokens, err := o200k().Encode(string(text))
	if err != nil {
		panic(err) // only a pattern with a timeout fails, and this has none
	}
	pieces, size := make([][]byte, 0, len(tokens)), 0
	for _, token := range tokens {
		if size += len(token); ready(text[:size]) {
			pieces, text, size = append(pieces, text[:size:size]), text[size:], 0
		}
	}
	return pieces
}
