// Package toolloop lets a model call Go functions until it has an answer.
//
// Each of the model's turns is one generation of package stream: its calls arrive
// as typed partials, and are validated and repaired. Only when the whole turn has
// passed are they run, one after another. A call that is cut off or invalid never runs.
package toolloop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// StepLimit is the code of the failure when the model still calls tools in its last turn.
const StepLimit stream.Code = "step_limit"

// A Loop is a model with tools. It is safe for concurrent use if they are.
type Loop struct {
	Client   stream.Client
	Tools    []Tool
	MaxSteps int // the most turns of the model, its answer included; default 10
}

// An Event is one thing that happens in a loop. Exactly one of Turn, Call and Result is set.
type Event struct {
	Step   int           // the model's turn, from 1
	Turn   *stream.Event // the turn's progress; its value is a list of [stream.Part]
	Call   *Call         // a tool has run
	Result *Result       // the model has answered
}

// A Call is a tool's run.
type Call struct {
	upstream.Call
	Output string // what the model is told
	Err    error  // the tool's error or panic, if any
}

// A Result is the model's answer.
type Result struct {
	Text  string
	Value json.RawMessage // if the request has a Schema, the answer, which has passed it
	Steps int
	Usage upstream.Usage // over all calls

	// Messages is the whole conversation, with which to continue it.
	Messages []upstream.Message
}

// Run is [Loop.Stream] for the result alone.
func (l Loop) Run(ctx context.Context, r stream.Request) (*Result, error) {
	for event, err := range l.Stream(ctx, r) {
		if err != nil || event.Result != nil {
			return event.Result, err
		}
	}
	panic("toolloop: the loop stopped without an ending")
}

// Stream runs the loop. The request's Schema and Check, if any, are for the final
// answer; its Tools are replaced by l's. The events end with one Result or one
// error, which is a [*stream.Failure] with the usage of all turns unless the
// request is at fault. Leaving early runs no more tools.
func (l Loop) Stream(ctx context.Context, r stream.Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		c := &conversation{Loop: l, yield: yield}
		err := c.run(ctx, r)
		if failure, ok := errors.AsType[*stream.Failure](err); ok {
			failure.Usage.Add(c.usage)
			failure.Calls += c.calls
		}
		if err != nil && !errors.Is(err, errLeft) {
			yield(Event{Step: c.step}, err)
		}
	}
}

var errLeft = errors.New("the caller left the loop")

type conversation struct {
	Loop
	yield func(Event, error) bool
	tools map[string]Tool
	step  int
	usage upstream.Usage // of the turns that passed
	calls int            // likewise
}

func (c *conversation) emit(event Event) error {
	if event.Step = c.step; !c.yield(event, nil) {
		return errLeft
	}
	return nil
}

func (c *conversation) run(ctx context.Context, r stream.Request) error {
	r, err := c.prepare(r)
	if err != nil {
		return err
	}
	for c.step = 1; ; c.step++ {
		turn, err := c.turn(ctx, r)
		if err != nil {
			return err
		}
		c.usage.Add(turn.Usage)
		c.calls += turn.Calls
		r.Messages, r.Draft, r.DraftCalls = append(r.Messages, turn.Message), "", nil
		if len(turn.Message.Calls) == 0 {
			result := &Result{Text: turn.Message.Text, Value: answerIn(turn.Value), Steps: c.step, Usage: c.usage, Messages: r.Messages}
			return c.emit(Event{Result: result})
		}
		if c.step >= cmp.Or(c.MaxSteps, 10) {
			message := fmt.Sprintf("the model was still calling tools after %d steps; its last calls were not run", c.step)
			return &stream.Failure{Code: StepLimit, Message: message, Partial: turn.Value, Attempts: turn.Attempts}
		}
		for _, asked := range turn.Message.Calls {
			if ctx.Err() != nil {
				break // and the next turn fails at once
			}
			call := Call{Call: asked}
			if call.Output, call.Err = c.tools[call.Name].run(ctx, call.Arguments); call.Err != nil {
				call.Output = "Error: " + call.Err.Error()
			}
			r.Messages = append(r.Messages, upstream.Message{Role: "tool", CallID: call.ID, Text: call.Output})
			if err := c.emit(Event{Call: &call}); err != nil {
				return err
			}
		}
	}
}

// prepare returns the request for the first turn.
func (c *conversation) prepare(r stream.Request) (stream.Request, error) {
	if len(c.Tools) == 0 {
		return r, errors.New("the loop has no tools")
	}
	c.tools, r.Tools = map[string]Tool{}, nil
	for _, tool := range c.Tools {
		if tool.err != nil {
			return r, fmt.Errorf("tool %q: %w", tool.declaration.Name, tool.err)
		}
		c.tools[tool.declaration.Name] = tool
		r.Tools = append(r.Tools, tool.declaration)
	}
	if r.Messages = slices.Clone(r.Messages); r.Prompt != "" {
		r.Messages, r.Prompt = append(r.Messages, upstream.Message{Role: "user", Text: r.Prompt}), ""
	}
	r.Check = c.check(r.Check)
	return r, nil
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
			if misfit, ok := errors.AsType[*bind.Error](err); ok {
				err = schema.Problem{Path: misfit.Path, Message: misfit.Error()}
			}
			if problem, ok := errors.AsType[schema.Problem](err); ok {
				problem.Path = fmt.Sprintf("/%d/%s%s", i, member, problem.Path)
				return problem
			} else if err != nil {
				return err
			}
		}
		return nil
	}
}

// turn has the model speak once.
func (c *conversation) turn(ctx context.Context, r stream.Request) (result *stream.Result, err error) {
	for event, err := range c.Client.Stream(ctx, r) {
		if err == nil {
			result, err = event.Result, c.emit(Event{Turn: &event})
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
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
