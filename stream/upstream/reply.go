package upstream

// A Reply is one answer. To continue the conversation, put its Message in
// [Request.Messages]: that carries the signatures and reasoning which the vendor
// needs to see again. Its Text and Calls may be changed first.
type Reply struct {
	Message
	Refusal string // the model's words, if it declined
	Finish  Finish
	Usage   Usage // retries included; zero if the vendor did not say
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

// Usage counts tokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
}

// A Delta is one step of an answer in progress.
type Delta struct {
	Kind     DeltaKind
	Wrapped  bool   // Begin: the model was asked for {"value": <the answer>}
	Index    int    // CallStart, Arguments: the call's position in Reply.Calls
	Text     []byte // Text, Arguments: never empty; valid only during the yield
	ID, Name string // CallStart
}

// DeltaKind says what a [Delta] holds.
type DeltaKind uint8

// The kinds of delta.
const (
	Begin     DeltaKind = iota // a response starts; again after a retry, but never after output
	Text                       // more of the answer's text, never reasoning
	CallStart                  // a call, with its whole name and an ID, made up if the vendor gave none
	Arguments                  // more of a call's argument text
	Pause                      // all that has arrived has been yielded, and the next read may block
)
