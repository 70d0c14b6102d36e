package upstream

import "encoding/json"

// A Request is what to ask a model, in any dialect. The other fields are laid
// over Body, so either may be used alone.
type Request struct {
	// Body is a request in the upstream's own dialect, or part of one, such as
	// {"temperature":0}. Unknown fields pass through.
	Body json.RawMessage

	Model    string          // replaces Body's
	System   string          // added to Body's system prompt
	Messages []Message       // follow Body's
	Schema   json.RawMessage // the JSON Schema of the answer; replaces Body's
	Tools    []Tool          // replace Body's
	NoTools  bool            // offers the model no tools, whatever Body and Tools say

	// Forced, which [Upstream.Inspect] sets, names the tools of which Body's tool_choice demands a call.
	Forced []string
}

// A Message is one turn of a conversation.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Calls  []Call // the tools that an assistant called
	CallID string // the call whose result a tool message holds

	echo *echo // what the vendor that wrote this turn needs to see again
}

// A Call is a model's use of a tool.
type Call struct {
	ID, Name  string
	Arguments string // as the model wrote them; empty means {}
}

// A Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // the JSON Schema of its arguments; nil allows any object
}
