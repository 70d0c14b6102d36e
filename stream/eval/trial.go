package eval

import (
	"encoding/json"
	"time"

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

// A grade says what it took to get a valid value.
type grade string

// The grades, best first.
const (
	gradeAsWritten grade = "as_written" // nothing
	gradeFixed     grade = "fixed"      // local fixes alone
	gradeRepaired  grade = "repaired"   // asking the model again
	gradeFailed    grade = "failed"     // there is none
)

func (t Trial) grade() grade {
	switch {
	case t.Result == nil:
		return gradeFailed
	case t.roundTrips() > 0:
		return gradeRepaired
	case t.Result.FixCount > 0:
		return gradeFixed
	}
	return gradeAsWritten
}

// roundTrips is how often the model was asked again on the way to t's result. A
// run that shows nothing before its ending, as a moderated one, tells only its attempts.
func (t Trial) roundTrips() int {
	if t.FirstPartial == 0 {
		return max(len(t.Answers), t.Result.Attempts) - 1
	}
	return len(t.Answers) - 1
}

// correct reports whether t ended in the value expected.
func (t Trial) correct() bool { return t.Expected != nil && t.Result != nil && len(t.Wrong) == 0 }

// MarshalJSON gives the members of t's [batch.Outcome], then its own.
func (t Trial) MarshalJSON() ([]byte, error) {
	own := struct {
		Repeat       int             `json:"repeat"`
		Grade        grade           `json:"grade"`
		Answers      []Answer        `json:"answers"`
		Expected     json.RawMessage `json:"expected,omitempty"`
		Correct      *bool           `json:"correct,omitempty"`
		Wrong        []string        `json:"wrong,omitempty"`
		Latency      float64         `json:"latency_ms"`
		FirstPartial float64         `json:"first_partial_ms,omitempty"`
	}{t.Repeat, t.grade(), append([]Answer{}, t.Answers...), t.Expected, nil, t.Wrong, milliseconds(t.Latency), milliseconds(t.FirstPartial)}
	if t.Expected != nil {
		own.Correct = new(t.correct())
	}
	return jsonline.Join(t.Outcome, own)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
