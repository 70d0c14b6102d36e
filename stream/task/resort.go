package task

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Resort is something to try when repair has failed: [XML], [Relaxed], [Rules],
// [Default] or [Review]. The first that finds a value ends the search, but a Review
// records the failure even so. None is tried for a stream that was cancelled.
//
// Only a value that the model gave in a complete answer, and that passes the task's
// schema, is a result; its fixes name the resort. Any other value is the
// [stream.Fallback] of the failure.
type Resort interface {
	check(*Task) error
	try(context.Context, *failedRun)
}

// A failedRun is a failed stream on its way through the last resorts.
type failedRun struct {
	task    *Task
	input   *ordered.Value
	request stream.Request
	files   []upstream.File
	yield   sink

	answers []string // those to the task's own request

	failure    *stream.Failure
	result     *stream.Result // set by the resort that succeeds
	mayAsk     bool           // the model may be asked again
	readerLeft bool
}

func (t *Task) withResorts(run stream.Run, input *ordered.Value, request stream.Request, files []upstream.File) stream.Run {
	return newRun(func(ctx context.Context, yield sink) ending {
		s := &display{yield: yield}
		end := relay(run(ctx), s.pass)
		if end.failure == nil {
			return end
		}
		r := &failedRun{
			task: t, input: input, request: request, files: files, yield: yield,
			answers: end.failure.Answers, failure: end.failure, mayAsk: answered(end.failure.Code),
		}
		for _, resort := range t.LastResorts {
			if errors.Is(ctx.Err(), context.Canceled) {
				r.failure.Code, r.failure.Message, r.failure.Err = stream.Cancelled, "the stream was cancelled", ctx.Err()
				break
			}
			if _, records := resort.(Review); records || r.failure.Fallback == nil {
				resort.try(ctx, r)
			}
			if r.readerLeft || r.result != nil && !s.reset("a last resort gave the value") {
				return ending{}
			}
			if r.result != nil {
				return ending{result: r.result}.after(end)
			}
		}
		return end
	})
}

// answered reports whether a failure is that of a complete answer. After any other,
// such as a refusal or the token limit, asking again would only cost more.
func answered(code stream.Code) bool {
	return code == stream.Invalid || code == stream.Malformed || code == stream.NoJSON
}

// beginAttempt reports whether the model may be asked again, and if so tells the reader.
func (r *failedRun) beginAttempt() bool {
	if r.mayAsk {
		r.readerLeft = !r.yield(stream.Event{Kind: stream.Repair, Attempt: r.failure.Attempts + 1, Errors: r.failure.Errors}, nil)
	}
	return r.mayAsk && !r.readerLeft
}

// accept makes a value that the model gave the result, if it passes the task's schema.
func (r *failedRun) accept(source string, given *stream.Result, o stream.Options) bool {
	result, err := stream.Wait(stream.Parse(bytes.NewReader(given.Value), r.task.answer, o))
	if err != nil {
		return false
	}
	fixes := slices.Concat([]partialjson.Fix{{Kind: source}}, given.Fixes, result.Fixes)
	result.Fixes = fixes[:min(len(fixes), partialjson.MaxFixes)]
	result.FixCount += 1 + given.FixCount
	result.Attempts = 0 // no model was asked
	r.result = result
	return true
}

// textOptions are those for a value that was read from plain text, whose numbers and
// booleans always need coercion.
func (r *failedRun) textOptions() stream.Options {
	return stream.Options{NoFormats: r.request.NoFormats, Limits: r.request.Limits, Host: r.request.Host}
}

func (r *failedRun) fallBack(source string, value []byte) {
	r.failure.Fallback = &stream.Fallback{Source: source, Value: value}
}

// checkOneSchema refuses a task that has no one schema to which a resort could hold a value.
func checkOneSchema(t *Task) error {
	if len(t.Steps) > 0 || t.hasTools {
		return errors.New("a task with steps or tools can only have the last resorts default and review")
	}
	return nil
}

// Relaxed asks the model once more, with a schema that is easier to meet.
type Relaxed struct{ Schema json.RawMessage }

func (x Relaxed) check(t *Task) error {
	_, err := schema.Compile(x.Schema)
	return errors.Join(checkOneSchema(t), err)
}

func (x Relaxed) try(ctx context.Context, r *failedRun) {
	if !r.beginAttempt() {
		return
	}
	request := attach(r.request, r.files)
	request.Schema, request.Attempts = x.Schema, 1
	end := relay(r.task.client().Stream(ctx, request), discard)
	r.failure.Model = "" // so that after fills in the model that was just asked
	ending{failure: r.failure}.after(end)
	if end.failure != nil {
		r.failure.Answers = append(r.failure.Answers, end.failure.Answers...)
		r.mayAsk = answered(end.failure.Code)
		return
	}
	r.failure.Answers = append(r.failure.Answers, string(end.result.Value))
	if !r.accept("relaxed", end.result, request.Options) {
		r.fallBack("relaxed", end.result.Value)
	}
}

// Default gives a fixed value.
type Default struct{ Value json.RawMessage }

func (d Default) check(*Task) error {
	_, err := ordered.Parse(d.Value)
	return err
}

func (d Default) try(_ context.Context, r *failedRun) {
	r.fallBack("default", ordered.Trusted(d.Value).JSON())
}
