package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Moderation holds a task's value back until an OpenAI-compatible moderation endpoint
// has passed it. The stream is then only its ending. A flagged value fails with
// [stream.Refused], and one that could not be checked with [stream.Upstream];
// the cause of that goes to [slog.Default].
type Moderation struct {
	Upstream *upstream.Upstream // its URL, with /moderations added, is the endpoint
	Model    string             // optional, such as omni-moderation-latest
	Timeout  time.Duration      // default 30 seconds
}

var errFlagged = errors.New("moderation blocked the answer")

func (m *Moderation) guard(run stream.Run, host stream.Host) stream.Run {
	return newRun(func(ctx context.Context, _ sink) ending {
		end := relay(run(ctx), discard)
		if end.failure != nil {
			fallback := end.failure.Fallback
			redact(end.failure)
			if fallback != nil && (fallback.Value == nil || m.check(ctx, host, fallback.Value) == nil) {
				end.failure.Fallback = fallback
			}
			return end
		}
		err := m.check(ctx, host, end.result.Value)
		if err == nil {
			trimFixPaths(end.result)
			return end
		}
		blocked := &stream.Failure{Code: stream.Upstream, Message: "the answer is withheld, because moderation could not check it", Err: err}
		switch {
		case errors.Is(err, errFlagged):
			blocked.Code, blocked.Message = stream.Refused, err.Error()
		case errors.Is(ctx.Err(), context.Canceled):
			blocked.Code = stream.Cancelled
		case ctx.Err() != nil:
			blocked.Code = stream.Timeout
		default:
			slog.WarnContext(ctx, "moderation gave no verdict", "error", err)
		}
		return ending{failure: blocked}.after(end)
	})
}

// check returns nil only if the endpoint says explicitly that the value is not flagged.
func (m *Moderation) check(ctx context.Context, host stream.Host, value []byte) error {
	if p, ok := host.(waitingHost); ok {
		return p.Do(ctx, func() error { return m.ask(ctx, value) })
	}
	return m.ask(ctx, value)
}

// A waitingHost is a host that waits out rate limits and then repeats a request, as a batch does.
type waitingHost interface {
	Do(ctx context.Context, request func() error) error
}

func (m *Moderation) ask(ctx context.Context, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Timeout, 30*time.Second))
	defer cancel()
	flagged, err := m.Upstream.Moderate(ctx, m.Model, cmp.Or(string(appendWords(nil, ordered.Trusted(value))), string(value)))
	if flagged {
		return errFlagged
	}
	return err
}

// appendWords appends a value as a person would see it: names and values, without
// the escapes in which a word could hide.
func appendWords(dst []byte, v *ordered.Value) []byte {
	for i, item := range v.Items {
		if v.Kind == ordered.Object {
			dst = append(append(dst, v.Keys[i]...), ": "...)
		}
		dst = appendWords(dst, item)
	}
	if v.Text != "" {
		dst = append(append(dst, v.Text...), '\n')
	}
	return dst
}
