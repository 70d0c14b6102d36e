package relay

import (
	"bytes"
	"regexp"
	"slices"
)

// Settle takes the start of the text of the response's first slot, as far as it is
// certain to stand. Its first kept bytes are as at the last call.
func (r *Relay) Settle(kind Kind, text []byte, kept int) {
	if kept < len(r.settled) || kind != r.settledKind {
		r.Unsettle()
	}
	if r.settledKind = kind; len(text) <= len(r.settled) || r.diverged {
		return
	}
	if r.diverged = r.doubtful && (kind != r.live.Kind || !bytes.HasPrefix(text, r.settled)); !r.diverged {
		r.settled, r.doubtful = append(r.settled, text[len(r.settled):]...), false
	}
}

// Unsettle takes back what has been settled. If some of that has been sent, more follows
// only once the text is seen to start with it again.
func (r *Relay) Unsettle() {
	if r.doubtful, r.diverged = r.live != nil, false; r.doubtful {
		r.settled = r.settled[:r.live.sent]
	} else {
		r.settled = r.settled[:0]
	}
}

var jsonStart = regexp.MustCompile("^\\s*(```\\w*\\s*)?(\\{|\\[\\s*([\\[{\"\\d]|$))")

// IsJSON reports whether text is the start of a JSON answer, and not merely a remark.
func (r *Relay) IsJSON(text string) bool { return r.JudgesText && jsonStart.MatchString(text) }

// WroteJSON reports whether the model has begun such an answer.
func (r *Relay) WroteJSON() bool {
	return r.live != nil && r.live.Kind == Text || slices.ContainsFunc(r.Written.Texts, r.IsJSON)
}

// Live reports whether some of a slot's text has been sent.
func (r *Relay) Live() bool { return r.live != nil }

// Pause sends what is due, as the next read of the response may block.
func (r *Relay) Pause() {
	if all := r.slots.all; r.live == nil && len(r.settled) > 0 && len(all) == 1 && all[0].Kind == r.settledKind && !r.ending {
		r.live = all[0]
	}
	if s := r.live; s != nil && s.sent < len(r.settled) {
		waits := func(e event) bool { return e.role > Part || e.slot != nil && e.slot != s }
		if n := slices.IndexFunc(r.held, waits); n >= 0 {
			r.release(n)
		} else {
			r.release(len(r.held))
		}
		r.extend(s, r.settled[s.sent:])
	}
	r.Client.Flush()
}
