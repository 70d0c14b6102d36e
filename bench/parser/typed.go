package main

import (
	"io"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/stream"
)

// typedStreams times package stream without a network: parsing, typing and one
// partial for each token, then validation.
func typedStreams() {
	t := table{
		"typed", "Package stream with a schema, in nanoseconds a token:",
		[]string{"Document", "1 KB", "16 KB", "256 KB", "2,560 KB"},
	}
	for _, shape := range shapes.All {
		t.row(shape.Name, func() (cells []string) {
			for _, kb := range append(sizes, 2560) {
				tokens := shapes.Tokens(shape.Text(kb << 10))
				ns := fastest(func() { must(stream.Wait(stream.Parse(&tokenReader{tokens}, shape.Schema, stream.Options{}))) })
				cells = append(cells, figure(ns[0]/float64(len(tokens))))
			}
			return cells
		})
	}
}

// A tokenReader gives one token for each read.
type tokenReader struct{ tokens [][]byte }

func (r *tokenReader) Read(p []byte) (int, error) {
	if len(r.tokens) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.tokens[0])
	r.tokens = r.tokens[1:]
	return n, nil
}
