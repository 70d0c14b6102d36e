package upstream

import "context"

// A Model gives one answer to a request. An [*Upstream] is one.
//
// Generate passes the answer to yield as it arrives, and stops if that returns false.
// That is all that it must do: [Generate] fills in the rest of the reply. A model
// that cannot stream may return the answer in its reply instead. A failure that may
// pass is an [*Error] marked Temporary.
type Model interface {
	Generate(ctx context.Context, r Request, yield func(Delta) bool) (Reply, error)
}

// ModelFunc makes a [Model] of a function.
type ModelFunc func(ctx context.Context, r Request, yield func(Delta) bool) (Reply, error)

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, r Request, yield func(Delta) bool) (Reply, error) {
	return f(ctx, r, yield)
}

// A Delta is one step of an answer in progress.
type Delta struct {
	Kind     DeltaKind
	Text     []byte // valid only during the yield
	Index    int    // CallStart, Arguments: the call's position among the answer's calls, from 0
	ID, Name string // CallStart
	Wrapped  bool   // Begin: the model was asked for {"value": <the answer>}
}

// DeltaKind says what a [Delta] holds.
type DeltaKind uint8

// The kinds of delta.
const (
	Text       DeltaKind = iota // more of the answer's text
	CallStart                   // a call, with its whole name; an ID is made up if it has none
	Arguments                   // more of a call's argument text
	Reasoning                   // more of the model's thoughts, which are no part of the answer
	Commentary                  // more of a remark to the user that is no part of the answer, such as "Let me look that up."
	Begin                       // a response starts, and whatever came before it is void; optional
)

// A Reply is one answer. To continue the conversation, put its Message in
// [Request.Messages]. Its Text and Calls may be changed first.
type Reply struct {
	Message
	Model    string // the name of the one that answered; by default the request's
	Refusal  string // the model's words, if it declined
	Finish   Finish // by default Stop
	Usage    Usage  // of all Requests
	Requests int    // how many were made for it, retries included; by default 1

	Host      string // the host name of the upstream that was last asked, if there was one
	RequestID string // that upstream's name for the last request, if it gave one
}

// Finish says how an answer ended.
type Finish string

// The ways to end.
const (
	Stop    Finish = "stop"    // complete
	Length  Finish = "length"  // cut by the token limit
	Refused Finish = "refused" // declined by the model or a content filter
	Cut     Finish = "cut"     // stopped short for any other reason
)
