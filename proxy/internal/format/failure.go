package format

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/stream"
)

// A failure is the data of a failed event. Only two of its members are decoded:
// the rest, known here or not, reach the reader as the producer wrote them.
type failure struct {
	Code    stream.Code `json:"code"`
	Message string      `json:"message"`
	members [][][]byte  // each is a name, a colon and a value, in pieces that lie elsewhere
}

// newFailure returns a failure that arose in delivering a stream, not in producing it.
// Its partial is the view's value.
func (v *View) newFailure(code stream.Code, message string) failure {
	data, _ := (&stream.Failure{Code: code, Message: message}).MarshalJSON() // it has no JSON of another's
	f := failure{code, message, membersOf(data)}
	if i := slices.IndexFunc(f.members, named("partial")); len(v.text) > 0 {
		f.members[i] = [][]byte{[]byte(`"partial":`), v.text, v.doc.AppendClosers(nil)}
	}
	return f
}

func readFailure(data []byte) (f failure, err error) {
	if err = json.Unmarshal(data, &f); err == nil {
		f.members = membersOf(data)
	}
	return f, err
}

func membersOf(object []byte) (members [][][]byte) {
	start := 0
	_ = jsonparser.ObjectEach(object, func(_, _ []byte, _ jsonparser.ValueType, end int) error { // it is valid JSON
		members, start = append(members, [][]byte{bytes.TrimLeft(object[start:end], "{,")}), end
		return nil
	})
	return members
}

// named returns a test of whether a member has one of the names.
func named(names ...string) func(member [][]byte) bool {
	return func(member [][]byte) bool {
		return slices.ContainsFunc(names, func(name string) bool { return bytes.HasPrefix(bytes.TrimSpace(member[0]), []byte(`"`+name+`"`)) })
	}
}

// hideUpstream removes what the upstream said, which may quote the prompt or name an account.
func (f *failure) hideUpstream() {
	if f.Code != stream.Upstream && f.Code != stream.Timeout {
		f.replace([]byte("{}"), "upstream")
		return
	}
	f.Message = "the model did not answer"
	f.replace([]byte(`{"message":"`+f.Message+`"}`), "upstream", "message")
}

// replace drops the members with these names, and adds those of them that source has.
func (f *failure) replace(source []byte, names ...string) {
	f.members = slices.DeleteFunc(f.members, named(names...))
	for _, member := range membersOf(source) {
		if named(names...)(member) {
			f.members = append(f.members, member)
		}
	}
}

func (f *failure) event() Event {
	status := http.StatusUnprocessableEntity // the model answered, but not usably
	switch f.Code {
	case stream.Upstream:
		status = http.StatusBadGateway
	case stream.Timeout:
		status = http.StatusGatewayTimeout
	case stream.Cancelled:
		status = http.StatusConflict
	case stream.Lost:
		status = http.StatusServiceUnavailable
	}
	var pieces [][]byte
	for i, member := range f.members {
		if i > 0 {
			pieces = append(pieces, []byte(","))
		}
		pieces = append(pieces, member...)
	}
	return Event{Name: "failed", ID: End, Data: []byte("{"), More: append(pieces, []byte("}")), Status: status}
}
