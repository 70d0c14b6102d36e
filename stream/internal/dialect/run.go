package dialect

import (
	"bytes"
	"strconv"

	"github.com/buger/jsonparser"
)

// A Run is a string that arrives in pieces, through [Answer.Add].
type Run struct {
	Kind Kind // what it is yielded as; by default it is not

	text []byte
	sent int       // how much of text has been yielded
	high []byte    // the escape of a high surrogate, which waits for the low one
	call *ToolCall // whose arguments it is
}

// Bytes returns the text so far.
func (r *Run) Bytes() []byte { return r.text }

// Sent returns the text that has been yielded.
func (r *Run) Sent() string { return string(r.text[:r.sent]) }

// String returns the text of a run that has ended.
func (r *Run) String() string {
	r.close()
	return string(r.text)
}

func (r *Run) append(text []byte) error {
	r.text = append(r.text, text...)
	return nil
}

func (r *Run) unescape(escaped []byte) error {
	if r.high == nil && bytes.IndexByte(escaped, '\\') < 0 {
		return r.append(escaped)
	}
	if r.high != nil {
		escaped, r.high = append(r.high, escaped...), nil
	}
	if endsInHighSurrogate(escaped) {
		cut := len(escaped) - len(`\ud800`)
		escaped, r.high = escaped[:cut], bytes.Clone(escaped[cut:])
	}
	start := len(r.text)
	r.text = append(r.text, escaped...) // makes room: unescaping never lengthens
	plain, err := jsonparser.Unescape(escaped, r.text[start:])
	r.text = r.text[:start+len(plain)]
	return err
}

func endsInHighSurrogate(s []byte) bool {
	u := len(s) - len("ud800")
	if u < 1 || s[u] != 'u' {
		return false
	}
	code, _ := strconv.ParseUint(string(s[u+1:]), 16, 16)
	backslashes := u - len(bytes.TrimRight(s[:u], `\`))
	return code >= 0xD800 && code < 0xDC00 && backslashes%2 == 1
}

// close gives up on a surrogate that is still waiting.
func (r *Run) close() {
	if r.high != nil {
		r.text, r.high = append(r.text, "\uFFFD"...), nil
	}
}
