package task

// A server holds the requests for a public task to a small size, to bound the text that a
// stranger can have a model read. Files, and the states that come back with the assistant's
// turns, are measured here, so that they need not count towards that size.

import (
	"encoding/base64"
	"encoding/json"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/conversation"
)

// maxStates is the most bytes of a conversation's states that do not count. That is about
// as much reasoning as a model's context holds.
const maxStates = 1 << 20

// attachments returns those of the task and of all that it may lead to, by input. Of two
// for one input, it has the larger.
func (t *Task) attachments() map[string]Attachment {
	all := map[string]Attachment{}
	for _, next := range t.reachable() {
		for _, a := range next.Attachments {
			if other, ok := all[a.Input]; !ok || a.max() > other.max() {
				all[a.Input] = a
			}
		}
	}
	return all
}

// AttachmentBytes returns the room that an input needs for its largest allowed files and for
// the states of a conversation. A server adds it to its limit on requests.
func (t *Task) AttachmentBytes() (size int) {
	for _, a := range t.attachments() {
		size += base64.StdEncoding.EncodedLen(a.max()) + maxFiles*maxHeader
	}
	if t.hasConversation() {
		size += maxStates
	}
	return size
}

// AttachedBytes returns how much of an input is such files and states, so that a server can
// hold the rest to its usual limit.
func (t *Task) AttachedBytes(input json.RawMessage) (size int) {
	value, err := t.read(input)
	if err != nil {
		return 0
	}
	for _, a := range t.attachments() {
		for _, text := range a.urls(value) {
			size += len(text.Str())
		}
	}
	return size + t.stateBytes(value.Get("messages"))
}

// stateBytes tries the key of each step, since any of them may have written the turns.
func (t *Task) stateBytes(messages *ordered.Value) (size int) {
	for _, step := range t.reachable() {
		if step.Conversation && messages != nil {
			size = max(size, conversation.StateBytes(messages.JSON(), step.key))
		}
	}
	return min(size, maxStates)
}
