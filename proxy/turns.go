package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// prepareRequest prepares a request in the upstream's own dialect. If it has tools, done
// gets the assistant's turn, which a later request may have among its messages.
func (j *job) prepareRequest(u *upstream.Upstream, body []byte, o stream.Options) (stream.Run, error) {
	key := func() conversation.Key { // most requests need none
		key, _ := conversation.NewKey(j.proxy.config.StateKey, u, "/v1/streams") // New has checked the secret
		return key
	}
	body, turns, err := cutTurns(body, key)
	if err != nil {
		return nil, fmt.Errorf(`from the first message that has a state on, messages must be as a task takes them: %w`, err)
	}
	j.addTurn = func(r *stream.Result) {
		// But for its state, a turn is in the chat dialect. In any other, the state is how cutTurns knows it.
		if r.Message.State == nil && u.Dialect != "" && u.Dialect != upstream.Chat {
			r.Message.State = []byte("{}")
		}
		r.Turn = conversation.Write(r, key())
	}
	return stream.Client{Upstream: u}.Prepare(stream.Request{Body: body, Messages: turns, Options: o})
}

// cutTurns takes out of a request the first message with a state of ours, and those after
// it. Dialects have different names for their list of messages, so it searches every list.
func cutTurns(body []byte, key func() conversation.Key) (rest []byte, turns []upstream.Message, err error) {
	if !bytes.Contains(body, []byte(`"`+conversation.StatePrefix)) {
		return body, nil, nil
	}
	request, _ := ordered.Parse(body) // the dialect reports what is not an object
	if !request.Is(ordered.Object) {
		return body, nil, nil
	}
	for _, list := range request.Items {
		first := slices.IndexFunc(list.List(), func(m *ordered.Value) bool {
			return m.Str("role") == "assistant" && strings.HasPrefix(m.Str("state"), conversation.StatePrefix)
		})
		if first < 0 {
			continue
		}
		ours := list.Items[first:]
		if slices.ContainsFunc(ours, func(m *ordered.Value) bool {
			return !slices.Contains([]string{"user", "assistant", "tool"}, m.Str("role"))
		}) {
			return nil, nil, errors.New("each has the role user, assistant or tool")
		}
		list.Items = list.Items[:first]
		turns, err = conversation.Read(ordered.NewArray(ours...).JSON(), key(), true)
		return request.JSON(), turns, err
	}
	return body, nil, nil
}
