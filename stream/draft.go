package stream

import (
	"context"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// draftOf returns a model whose answer is r's draft, or nil if it has none.
func draftOf(r Request) upstream.Model {
	if r.Draft == "" && len(r.DraftCalls) == 0 {
		return nil
	}
	return given{Text: r.Draft, Calls: r.DraftCalls}
}

// given is a model that has one answer.
type given upstream.Message

func (m given) Generate(context.Context, upstream.Request, func(upstream.Delta) bool) (upstream.Reply, error) {
	return upstream.Reply{Message: upstream.Message(m)}, nil
}
