package batch

import (
	"encoding/json"
	"io"

	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
)

// A Writer records one outcome, with a single write, so that a run that is
// stopped leaves only whole rows. It is not safe for concurrent use.
type Writer func(Outcome) error

// JSONLines returns a Writer of one line for each outcome: its row, line, status
// and input, then the members of its [stream.Result] or [stream.Failure].
func JSONLines(w io.Writer) Writer {
	return func(o Outcome) error {
		line, err := o.MarshalJSON()
		if err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		return err
	}
}

// MarshalJSON returns the line that [JSONLines] writes.
func (o Outcome) MarshalJSON() ([]byte, error) {
	head := struct {
		Row    int             `json:"row"`
		Line   int             `json:"line"`
		Status string          `json:"status"`
		Input  json.RawMessage `json:"input"`
	}{o.Row, o.Line, o.status(), o.Value}
	if o.Result != nil {
		return jsonline.Join(head, o.Result)
	}
	return jsonline.Join(head, o.Failure)
}
