package toolloop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/typed"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

var errLeft = errors.New("the caller left the loop")

// A conversation is one run of a Loop.
type conversation struct {
	Loop
	yield   func(Event, error) bool
	request stream.Request // for the next turn
	tools   map[string]Tool
	step    int
	usage   upstream.Usage // of the turns that passed
	calls   int            // likewise
}

// messages returns the conversation so far, to which a caller may append.
func (c *conversation) messages() []upstream.Message { return slices.Clip(c.request.Messages) }

func (c *conversation) add(m upstream.Message) { c.request.Messages = append(c.request.Messages, m) }

func (c *conversation) emit(event Event) error {
	if event.Step, event.Messages = c.step, c.messages(); !c.yield(event, nil) {
		return errLeft
	}
	return nil
}

// run runs the loop, and yields all but its ending. Beside an error, the result has no answer.
func (c *conversation) run(ctx context.Context) (*Result, error) {
	answer, err := c.converse(ctx)
	result := &Result{Steps: c.step, Usage: c.usage, Messages: c.messages()}
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		failure.Usage.Add(c.usage)
		failure.Calls += c.calls
		result.Usage = failure.Usage
	} else if err == nil {
		result.Text, result.Value = answer.Message.Text, answerIn(answer.Value)
	}
	return result, err
}

// converse takes turns until one has no calls, and returns that one.
func (c *conversation) converse(ctx context.Context) (*stream.Result, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	for c.step = 1; ; c.step++ {
		turn, err := c.turn(ctx)
		if err != nil {
			return nil, err
		}
		c.usage.Add(turn.Usage)
		c.calls += turn.Calls
		if len(turn.Message.Calls) == 0 {
			c.add(turn.Message)
			return turn, nil
		}
		if c.step >= cmp.Or(c.MaxSteps, 10) {
			message := fmt.Sprintf("the model was still calling tools after %d steps; its last calls were not run", c.step)
			return nil, &stream.Failure{Code: StepLimit, Message: message, Partial: turn.Value, Attempts: turn.Attempts, Model: turn.Model}
		}
		if err := c.runCalls(ctx, turn.Message); err != nil {
			return nil, err
		}
	}
}

func (c *conversation) runCalls(ctx context.Context, turn upstream.Message) error {
	for i, asked := range turn.Calls {
		if ctx.Err() != nil {
			break // the next turn then fails at once, as cancelled
		}
		if i == 0 {
			c.add(turn)
		}
		output, err := c.tools[asked.Name].run(ctx, asked.Arguments)
		if err != nil {
			output = Output{Text: "Error: " + err.Error()}
		}
		c.add(upstream.Message{Role: "tool", CallID: asked.ID, Text: output.Text, Files: output.Files})
		if err := c.emit(Event{Call: &Call{asked, output.Text, output.Files, err}}); err != nil {
			return err
		}
	}
	return nil
}

// prepare readies the request for the first turn.
func (c *conversation) prepare() error {
	r := &c.request
	if r.Messages = slices.Clone(r.Messages); r.Prompt != "" {
		c.add(upstream.Message{Role: "user", Text: r.Prompt})
	}
	r.Prompt, r.Tools = "", nil
	if r.Check != nil || slices.ContainsFunc(c.Tools, func(t Tool) bool { return !t.raw }) {
		r.Check = c.check(r.Check) // only if needed, since with a check Event.Settled is always 0
	}
	if len(c.Tools) == 0 {
		return errors.New("the loop has no tools")
	}
	c.tools = map[string]Tool{}
	for _, tool := range c.Tools {
		if tool.err != nil {
			return fmt.Errorf("tool %q: %w", tool.declaration.Name, tool.err)
		}
		c.tools[tool.declaration.Name] = tool
		r.Tools = append(r.Tools, tool.declaration)
	}
	return nil
}

// check returns the check of a turn: that each call's arguments fit their Go type,
// which can refuse more than a schema does, or else that the answer passes final.
func (c *conversation) check(final func(json.RawMessage) error) func(json.RawMessage) error {
	return func(value json.RawMessage) error {
		parts := partsOf(value)
		called := slices.ContainsFunc(parts, func(p stream.Part) bool { return p.Type == "tool_call" })
		for i, part := range parts {
			var err error
			member := "arguments"
			if part.Type == "tool_call" {
				_, err = c.tools[part.Name].bind(part.Arguments)
			} else if part.Type == "json" && !called && final != nil {
				member, err = "value", final(part.Value)
			}
			if err != nil {
				return typed.Within(fmt.Sprintf("/%d/%s", i, member), err)
			}
		}
		return nil
	}
}

// turn has the model speak once.
func (c *conversation) turn(ctx context.Context) (result *stream.Result, err error) {
	r := c.request
	c.request.Draft, c.request.DraftCalls = "", nil
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == "tool" {
		r.Unforced = true
	}
	var shown typed.Progress
	for event, err := range c.Client.Stream(ctx, r) {
		if err == nil {
			result, err = event.Result, c.emit(Event{Turn: &event, Text: newText(&shown, event)})
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// newText takes a turn's next event, and returns what that adds to its parts of text.
func newText(shown *typed.Progress, event stream.Event) (text string) {
	if event.Kind == stream.Reset {
		*shown = typed.Progress{}
	}
	shown.Update(event.Value, event.Kept, event.Stable)
	for _, piece := range shown.Pieces() {
		if strings.Count(piece.Path, "/") == 2 && strings.HasSuffix(piece.Path, "/text") {
			text += piece.Text
		}
	}
	return text
}

func partsOf(value json.RawMessage) (parts []stream.Part) {
	_ = json.Unmarshal(value, &parts) // package stream wrote it
	return parts
}

// answerIn returns a turn's answer to the request's schema, or nil.
func answerIn(value json.RawMessage) json.RawMessage {
	for _, part := range partsOf(value) {
		if part.Type == "json" {
			return part.Value
		}
	}
	return nil
}
