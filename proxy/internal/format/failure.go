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
	data    []byte
}

// newFailure returns a failure that arose in delivering a stream, not in producing it.
func newFailure(code stream.Code, message string, partial []byte) failure {
	data, _ := (&stream.Failure{Code: code, Message: message, Partial: partial}).MarshalJSON() // partial is valid JSON
	return failure{code, message, data}
}

func readFailure(data []byte) (failure, error) {
	f := failure{data: data}
	err := json.Unmarshal(data, &f)
	return f, err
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
	var members [][]byte
	collect := func(object []byte, named bool) {
		start := 0
		_ = jsonparser.ObjectEach(object, func(name, _ []byte, _ jsonparser.ValueType, end int) error { // both are valid JSON
			if slices.Contains(names, string(name)) == named {
				members = append(members, bytes.TrimLeft(object[start:end], "{, "))
			}
			start = end
			return nil
		})
	}
	collect(f.data, false)
	collect(source, true)
	f.data = slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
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
	return Event{Name: "failed", ID: End, Data: f.data, Status: status}
}
