package stream

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Parse reads a model's text as a stream does, with no model to ask for repairs.
// It yields a partial after each read. The schema may be nil.
func Parse(text io.Reader, schema json.RawMessage, o Options) iter.Seq2[Event, error] {
	o.Attempts = 1
	p, err := Client{Model: reader{text}}.prepare(Request{Schema: schema, Options: o})
	if err != nil {
		return only[Event](err)
	}
	p.draft = p.model
	return p.events(context.Background())
}

// A reader is a model whose answer is what it reads.
type reader struct{ io.Reader }

func (r reader) Generate(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := r.Read(buffer)
		if !yield(upstream.Delta{Text: buffer[:n]}) || errors.Is(err, io.EOF) {
			return upstream.Reply{}, nil
		} else if err != nil {
			return upstream.Reply{}, err
		}
	}
}
