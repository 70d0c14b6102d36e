package task

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"strings"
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

var (
	errFlagged          = errors.New("moderation blocked the answer")
	moderationTransport = http.RoundTripper(upstream.NewTransport())
)

func (m *Moderation) guard(run stream.Run) stream.Run {
	return layer(func(ctx context.Context, _ sink) ending {
		end := relay(run(ctx), discard)
		if end.failure != nil {
			fallback := end.failure.Fallback
			conceal(end.failure)
			if fallback != nil && (fallback.Value == nil || m.check(ctx, fallback.Value) == nil) {
				end.failure.Fallback = fallback
			}
			return end
		}
		err := m.check(ctx, end.result.Value)
		if err == nil {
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

// check returns nil only if the endpoint says in so many words that the value is not flagged.
func (m *Moderation) check(ctx context.Context, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Timeout, 30*time.Second))
	defer cancel()
	response, err := m.post(ctx, cmp.Or(string(appendWords(nil, ordered.Trusted(value))), string(value)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the moderation endpoint answered %d", response.StatusCode)
	}
	var verdict struct{ Results []struct{ Flagged *bool } }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&verdict); err != nil {
		return fmt.Errorf("reading the moderation endpoint's answer: %w", err)
	}
	if len(verdict.Results) != 1 || verdict.Results[0].Flagged == nil {
		return errors.New("the moderation endpoint did not give one verdict")
	}
	if *verdict.Results[0].Flagged {
		return errFlagged
	}
	return nil
}

// post sends the text. It follows no redirect, so the key goes nowhere else.
func (m *Moderation) post(ctx context.Context, text string) (*http.Response, error) {
	body := &ordered.Value{Kind: ordered.Object}
	body.Set("input", ordered.Str(text))
	if m.Model != "" {
		body.Set("model", ordered.Str(m.Model))
	}
	endpoint, err := url.JoinPath(m.Upstream.URL, "moderations")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body.JSON()))
	if err != nil {
		return nil, err
	}
	if key := strings.TrimSpace(m.Upstream.Key); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	} else if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(request.Header, m.Upstream.Header)
	request.Header.Set("Content-Type", "application/json")
	return cmp.Or(m.Upstream.Transport, moderationTransport).RoundTrip(request)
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
