package eval

import (
	"encoding/json"
	"math/big"
	"strconv"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A Trial is one generation for one input.
type Trial struct {
	batch.Outcome
	Repeat  int      // which generation for this input, from 1
	Answers []Answer // the first answer, then one for each round-trip

	Expected json.RawMessage // nil if the input gave none
	Wrong    []string        // the JSON Pointers at which a valid value differs from Expected

	Latency      time.Duration // to the ending
	FirstPartial time.Duration // zero if there was none
}

// An Answer is what the model wrote in one attempt, and what was wrong with it.
type Answer struct {
	Text   string           `json:"text"`
	Errors []schema.Problem `json:"errors,omitempty"`
}

// A Grade says what it took to get a valid value.
type Grade string

// The grades, best first.
const (
	AsWritten Grade = "as_written" // nothing
	Fixed     Grade = "fixed"      // local fixes alone
	Repaired  Grade = "repaired"   // asking the model again
	Failed    Grade = "failed"     // there is none
)

// Grade returns t's grade.
func (t Trial) Grade() Grade {
	switch {
	case t.Result == nil:
		return Failed
	case t.roundTrips() > 0:
		return Repaired
	case t.Result.FixCount > 0:
		return Fixed
	}
	return AsWritten
}

// roundTrips is how often the model was asked again on the way to t's result. A
// run that shows nothing before its ending, as a moderated one, tells only its attempts.
func (t Trial) roundTrips() int {
	if t.FirstPartial == 0 {
		return max(len(t.Answers), t.Result.Attempts) - 1
	}
	return len(t.Answers) - 1
}

// Correct reports whether t ended in the value expected.
func (t Trial) Correct() bool { return t.Expected != nil && t.Result != nil && len(t.Wrong) == 0 }

// MarshalJSON gives the members of t's [batch.Outcome], then its own.
func (t Trial) MarshalJSON() ([]byte, error) {
	own := struct {
		Repeat       int             `json:"repeat"`
		Grade        Grade           `json:"grade"`
		Answers      []Answer        `json:"answers"`
		Expected     json.RawMessage `json:"expected,omitempty"`
		Correct      *bool           `json:"correct,omitempty"`
		Wrong        []string        `json:"wrong,omitempty"`
		Latency      float64         `json:"latency_ms"`
		FirstPartial float64         `json:"first_partial_ms,omitempty"`
	}{t.Repeat, t.Grade(), append([]Answer{}, t.Answers...), t.Expected, nil, t.Wrong, milliseconds(t.Latency), milliseconds(t.FirstPartial)}
	if t.Expected != nil {
		own.Correct = new(t.Correct())
	}
	return jsonline.Join(t.Outcome, own)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// differences lists the places at which got is not what was wanted. Members that
// want does not name are not compared, and an absent member equals null.
func differences(want, got *ordered.Value, path string) []string {
	if got == nil {
		got = &ordered.Value{Kind: ordered.Null, Text: "null"}
	}
	if want.Kind != got.Kind || want.Kind == ordered.Array && len(want.Items) != len(got.Items) ||
		want.Text != got.Text && (want.Kind != ordered.Number || !sameNumber(want.Text, got.Text)) {
		return []string{path}
	}
	var wrong []string
	for i, item := range want.Items {
		token := strconv.Itoa(i)
		if want.Kind == ordered.Object {
			token = want.Keys[i]
		}
		wrong = append(wrong, differences(item, got.At(token), ordered.Join(path, token))...)
	}
	return wrong
}

// sameNumber reports whether two literals, such as 1.50 and 15e-1, are one number.
func sameNumber(a, b string) bool {
	precision := uint(64 + 4*max(len(a), len(b))) // enough bits for every digit
	x, _, errX := big.ParseFloat(a, 10, precision, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b, 10, precision, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
