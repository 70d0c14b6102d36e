// Package textfile reads text as people save it: UTF-8, with or without a byte
// order mark, or UTF-16 with one.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// errEncoding is the error for text in any other encoding, such as Latin-1.
var errEncoding = fmt.Errorf("the text is not UTF-8; save it as UTF-8 (%w)", encoding.ErrInvalidUTF8)

// ErrNUL is the error for a caller that finds a NUL in the text.
var ErrNUL = errors.New("there is a NUL character, so the file is binary, or UTF-16 without a byte order mark; save it as UTF-8")

// NewReader returns r's text as UTF-8 without a byte order mark.
func NewReader(r io.Reader) io.Reader {
	return reader{transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))}
}

type reader struct{ text io.Reader }

func (r reader) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = errEncoding
	}
	return n, err
}

// Read returns the text of a file of at most limit bytes. Its errors name the file.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(NewReader(file), int64(limit)+1))
	switch {
	case errors.Is(err, errEncoding):
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(text) > limit:
		return nil, fmt.Errorf("%s is larger than %d bytes", path, limit)
	}
	return text, err
}
