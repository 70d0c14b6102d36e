// Package nohost has the host of a stream that runs by itself.
package nohost

import (
	"context"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Host is a stream.Host that grants all memory, and only makes the calls.
type Host struct{}

// Reserve implements stream.Host.
func (Host) Reserve(int) bool { return true }

// Call implements stream.Host.
func (Host) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	reply, err := upstream.Generate(ctx, m, r, yield)
	return &reply, err
}
