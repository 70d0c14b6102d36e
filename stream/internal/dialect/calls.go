package dialect

import (
	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A ToolCall is a call in an answer. Its reader sets ID and Name before it starts.
type ToolCall struct {
	Index     int // in Answer.Calls
	ID, Name  string
	Arguments Run
	Fields    *ordered.Value
	Started   bool // it has been announced, and has an ID of its own
}

// NewCall adds a call. It is announced once its name must be whole: when its
// arguments or the next call begin, or the answer ends.
func (a *Answer) NewCall() *ToolCall {
	a.StartCalls()
	c := &ToolCall{Index: len(a.Calls)}
	c.Arguments.call = c
	a.Calls, a.parts = append(a.Calls, c), append(a.parts, part{Part: Part{Kind: Call}, call: c})
	a.Charge(partCost)
	return c
}

// BeginCall adds and announces a call whose name is whole.
func (a *Answer) BeginCall(id, name string, fields *ordered.Value) *ToolCall {
	c := a.NewCall()
	c.ID, c.Name, c.Fields = id, name, fields
	a.Charge(sizeOf(fields))
	a.StartCalls()
	return c
}

// StartCalls announces the calls that have not been.
func (a *Answer) StartCalls() {
	for _, c := range a.Calls[a.started:] {
		if !a.open(nil) {
			return
		}
		if a.ids == nil {
			a.ids = map[string]bool{}
		}
		c.ID, c.Started, c.Arguments.Kind = relay.UniqueID(c.ID, a.ids), true, Call
		a.started++
		a.yield(Call, c, nil)
		a.open(&c.Arguments)
	}
}

// AddArguments takes a piece of a call's arguments, or all of them as a JSON value.
func (a *Answer) AddArguments(c *ToolCall, piece Field) {
	if piece.Kind == jsonparser.String {
		a.Add(&c.Arguments, piece.Data)
	} else if !piece.Empty() {
		a.AddPlain(&c.Arguments, string(piece.Data))
	}
}
