// Package task keeps a prompt and its schema on the server, so that a caller sends
// only the inputs. A [Task] is written in Go or read from YAML by [Load].
//
// A task may also be a sequence of other tasks ([Step]), have last resorts for when
// repair fails ([Resort]), and show nothing before a moderator has passed it
// ([Moderation]). In every case it runs as one stream with one ending.
package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Task turns inputs into a request, or into a sequence of them. It is safe for
// concurrent use, and must not be copied or changed after its first use.
type Task struct {
	Name     string         // for the review queue
	Upstream upstream.Model // an [*upstream.Upstream], or a model of your own
	Model    string         // the model's name there

	// Fallbacks are asked in turn when Upstream fails in a way that may pass. One of
	// another dialect needs a Body of its own if the task has Params.
	Fallbacks []upstream.Fallback

	// System and Prompt are text/template templates over the input, as in
	// "Write a recipe for {{.dish}}." Numbers print as they were written, and lists
	// and objects as JSON. To print an input that is missing or null is an error.
	System, Prompt string

	// Conversation makes the input's "messages", as [conversation.Read] takes them, the
	// turns before Prompt, which may then be empty. With it, or with tools, the result
	// has a Turn to add to them.
	Conversation bool

	// StateKey is the secret with which a turn's state is encrypted. It is optional: see
	// [conversation.NewKey].
	StateKey string

	Attachments []Attachment // the inputs that are files

	Schema      json.RawMessage // of the answer; without one, any JSON will do
	InputSchema json.RawMessage // optional
	Tools       []upstream.Tool
	Params      json.RawMessage // more of the request, in the upstream's dialect, such as {"temperature":0}

	// Options are the most that a caller gets. Raw and Reasoning let a caller ask
	// for the model's own text and for its thoughts.
	Options stream.Options

	Public bool // a server may offer the task to callers without a key

	Steps       []Step      // in place of a prompt
	LastResorts []Resort    // tried in order when repair has failed
	Moderation  *Moderation // optional

	once           sync.Once // guards the rest
	mistakes       []mistake
	system, prompt *prompt
	input          *schema.Schema
	key            conversation.Key
	answer         json.RawMessage // Schema, or the one in Params
	hasTools       bool            // in Tools or in Params
}

// Stream runs the task on an input, which is anything that encoding/json can
// write. A mistake in the task or its input ends the stream with [stream.Invalid].
func (t *Task) Stream(ctx context.Context, input any) iter.Seq2[stream.Event, error] {
	text, err := json.Marshal(input)
	var run stream.Run
	if err == nil {
		run, err = t.Prepare(text, stream.Options{Raw: t.Options.Raw, Reasoning: t.Options.Reasoning})
	}
	if err != nil {
		return func(yield sink) { yield(stream.Event{}, asFailure(err)) }
	}
	return run(ctx)
}

// Prepare checks an input and returns its run, without calling a model. With ask,
// a caller can only get less than the task's Options give. An error names the input
// at fault and never quotes the prompt, so the caller may be shown it.
func (t *Task) Prepare(input json.RawMessage, ask stream.Options) (stream.Run, error) {
	if ask.Raw && !t.Options.Raw {
		return nil, errors.New("this task does not allow raw")
	}
	if ask.Reasoning && !t.Options.Reasoning {
		return nil, errors.New("this task does not allow reasoning")
	}
	if ask.NoFormats && !t.Options.NoFormats {
		return nil, errors.New("this task checks formats")
	}
	value, err := t.read(input)
	if err != nil {
		return nil, err
	}
	return t.prepare(value, ask)
}

// Request returns the request that an input gives, for callers that run it their
// own way, and so without the task's last resorts. A task with steps or moderation
// is more than one request, and gives an error.
func (t *Task) Request(input json.RawMessage) (stream.Client, stream.Request, error) {
	client := t.client()
	if len(t.Steps) > 0 || t.Moderation != nil {
		return client, stream.Request{}, errors.New("a task with steps or moderation cannot be used as a single request")
	}
	value, err := t.read(input)
	if err == nil {
		err = t.validate(value)
	}
	if err != nil {
		return client, stream.Request{}, err
	}
	request, files, err := t.render(value, t.narrow(stream.Options{}))
	return client, attach(request, files), err
}

// AnswerSchema returns the schema of the task's value. It is nil if there is none, or
// none that is known beforehand: with tools, or when the last step is a switch.
func (t *Task) AnswerSchema() json.RawMessage {
	switch last := len(t.Steps) - 1; {
	case t.Check() != nil || t.hasTools:
		return nil
	case last >= 0 && t.Steps[last].Switch == "":
		return t.Steps[last].Task.AnswerSchema()
	}
	return t.answer
}

// read checks the task and parses its input.
func (t *Task) read(input json.RawMessage) (*ordered.Value, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if len(input) == 0 {
		return &ordered.Value{Kind: ordered.Object}, nil
	}
	value, err := payload.Parse(input)
	if err != nil {
		return nil, fmt.Errorf("the input is not JSON: %w", err)
	}
	return value, nil
}

// prepare wraps the request or the steps in last resorts, and those in moderation.
func (t *Task) prepare(input *ordered.Value, ask stream.Options) (run stream.Run, err error) {
	if err := t.validate(input); err != nil {
		return nil, err
	}
	options := t.narrow(ask)
	var request stream.Request
	var files []upstream.File
	if len(t.Steps) > 0 {
		run, err = t.prepareSteps(input, options)
	} else if request, files, err = t.render(input, options); err == nil {
		run, err = t.client().Prepare(attach(request, files))
	}
	if err != nil {
		return nil, err
	}
	if len(t.LastResorts) > 0 {
		run = t.withResorts(run, input, request, files)
	}
	if t.hasTools || t.hasConversation() {
		run = t.withTurn(run)
	}
	if t.Moderation != nil {
		run = t.Moderation.guard(run, options.Host)
	}
	return run, nil
}

// hasConversation reports whether the task, or one that it may lead to, has a conversation.
func (t *Task) hasConversation() bool {
	return slices.ContainsFunc(t.reachable(), func(t *Task) bool { return t.Conversation })
}

// withTurn sets the Turn of the result, unless the last step has set it.
func (t *Task) withTurn(run stream.Run) stream.Run {
	return newRun(func(ctx context.Context, yield sink) ending {
		end := relay(run(ctx), yield)
		if end.result != nil && end.result.Turn == nil {
			end.result.Turn = conversation.Write(end.result, t.key)
		}
		return end
	})
}

// narrow returns the lesser of the task's options and the caller's.
func (t *Task) narrow(ask stream.Options) stream.Options {
	o := t.Options
	if o.Attempts == 0 && len(t.Steps) == 0 {
		o.Attempts = stream.DefaultAttempts
	}
	if ask.Attempts > 0 && (o.Attempts == 0 || ask.Attempts < o.Attempts) {
		o.Attempts = ask.Attempts
	}
	o.Raw, o.Reasoning, o.Host = ask.Raw, ask.Reasoning, cmp.Or(ask.Host, o.Host)
	o.FailFast = o.FailFast || ask.FailFast
	o.NoCoercion = o.NoCoercion || ask.NoCoercion
	o.Strict = o.Strict || ask.Strict
	o.Limits = o.Limits.Or(ask.Limits)
	return o
}

func (t *Task) client() stream.Client {
	switch {
	case len(t.Fallbacks) > 0:
		return stream.Client{Model: append(upstream.Fallbacks{{Upstream: t.Upstream}}, t.Fallbacks...)}
	case t.api() != nil:
		return stream.Client{Upstream: t.api()}
	}
	return stream.Client{Model: t.Upstream}
}

// api returns the task's Upstream if that is an HTTP API, and otherwise nil.
func (t *Task) api() *upstream.Upstream {
	u, _ := t.Upstream.(*upstream.Upstream)
	return u
}

// request returns what is the same for every input.
func (t *Task) request(o stream.Options) stream.Request {
	return stream.Request{Body: t.Params, Model: t.Model, Schema: t.Schema, Tools: t.Tools, Options: o}
}

// render returns the request for an input, and the files to [attach] to it.
func (t *Task) render(input *ordered.Value, o stream.Options) (r stream.Request, files []upstream.File, err error) {
	r = t.request(o)
	if files, input, err = t.takeFiles(input); err != nil {
		return r, nil, err
	}
	if t.Conversation {
		if r.Messages, err = t.turns(input); err != nil {
			return r, nil, err
		}
	}
	if r.System, err = t.system.render(input); err != nil {
		return r, nil, err
	}
	r.Prompt, err = t.prompt.render(input)
	return r, files, err
}
