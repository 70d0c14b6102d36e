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
	question := upstream.Request{Schema: schema}
	terms, err := newContract(question, o, nil)
	if err != nil {
		return only[Event](err)
	}
	return func(yield func(Event, error) bool) {
		newGeneration(terms, question, recite(text, 32<<10), yield).run(context.Background())
	}
}

// recite returns a model that answers with text, in pieces of up to size bytes.
func recite(text io.Reader, size int) model {
	return func(_ context.Context, _ upstream.Request, _ *int, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		reply := upstream.Reply{Message: upstream.Message{Role: "assistant"}, Finish: upstream.Stop}
		buffer := make([]byte, size)
		for {
			n, err := text.Read(buffer)
			if n > 0 && (!yield(upstream.Delta{Kind: upstream.Text, Text: buffer[:n]}) || !yield(upstream.Delta{Kind: upstream.Pause})) {
				return reply, nil
			}
			if errors.Is(err, io.EOF) {
				return reply, nil
			} else if err != nil {
				return reply, err
			}
		}
	}
}
