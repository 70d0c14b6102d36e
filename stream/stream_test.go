package stream_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEndings(t *testing.T) {
	type answers = []replay.Answer
	good := replay.Answer{Text: goodContact}
	for name, c := range map[string]struct {
		answers  answers
		options  stream.Options
		code     stream.Code
		attempts int
	}{
		"valid":                {answers: answers{good}, attempts: 1},
		"mended locally":       {answers: answers{{Text: "Sure:\n```json\n{name: 'Ada', email: 'ada@example.org',}\n```"}}, attempts: 1},
		"repaired":             {answers: answers{{Text: badContact}, {Text: "No."}, good}, attempts: 3},
		"stays invalid":        {answers: answers{{Text: badContact}}, code: stream.Invalid, attempts: 3},
		"stays malformed":      {answers: answers{{Text: `{"name": <name>}`}}, code: stream.Malformed, attempts: 3},
		"stays prose":          {answers: answers{{Text: "No."}}, options: stream.Options{Attempts: 2}, code: stream.NoJSON, attempts: 2},
		"reasoning only":       {answers: answers{{Reasoning: goodContact}}, code: stream.NoJSON, attempts: 3},
		"refusal":              {answers: answers{{Refusal: "I can't."}, good}, code: stream.Refused, attempts: 1},
		"token limit":          {answers: answers{{Text: goodContact, Finish: "length"}, good}, code: stream.Truncated, attempts: 1},
		"would close as valid": {answers: answers{{Text: goodContact[:len(goodContact)-1]}}, code: stream.Truncated, attempts: 3},
		"connection cut":       {answers: answers{{Text: goodContact, Finish: "cut"}, good}, attempts: 2},
		"retried":              {answers: answers{{Status: 429}, {Status: 503}, good}, attempts: 1},
		"overloaded midway":    {answers: answers{{Text: `{"name`, Error: "Overloaded"}, good}, attempts: 2},
		"rejected":             {answers: answers{{Status: 401, Error: "bad key"}, good}, code: stream.Upstream, attempts: 1},
		"endless whitespace":   {answers: answers{{Pieces: []string{"{", strings.Repeat(" \n", 40<<10)}, Finish: "hang"}}, code: stream.TooLarge, attempts: 1},
		"too long":             {answers: answers{good}, options: stream.Options{Limits: stream.Limits{Answer: 20}}, code: stream.TooLarge, attempts: 1},
		"too deep":             {answers: answers{{Text: `{"name":[[[]]]}`}}, options: stream.Options{Limits: stream.Limits{Depth: 3}}, code: stream.TooLarge, attempts: 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, stream.Request{Schema: []byte(contactSchema), Options: c.options}, c.answers...)
			if c.code == "" {
				s.wantDone(t, goodContact, c.attempts)
			} else {
				s.wantFailed(t, c.code, c.attempts)
			}
		})
	}
}

func TestCallsAreBounded(t *testing.T) {
	s := play(t, withSchema(contactSchema), replay.Answer{Status: 500}, replay.Answer{Text: "No."}, replay.Answer{Status: 500})
	s.wantFailed(t, stream.Upstream, 2)
	if len(s.requests) != 2+5 {
		t.Errorf("%d calls for 2 attempts", len(s.requests))
	}
}

func TestNewAnswer(t *testing.T) {
	r := withSchema(contactSchema)
	r.RepairModel, r.Raw = "second", true
	usage, unended := upstream.Usage{InputTokens: 10, OutputTokens: 3}, badContact[:len(badContact)-1]
	s := play(t, r, replay.Answer{Text: unended, Usage: usage}, replay.Answer{Text: `{"na`, Finish: "cut"}, replay.Answer{Text: goodContact, Usage: usage})
	s.wantDone(t, goodContact, 3)
	if e := s.notices[0]; e.Kind != stream.Repair || e.Attempt != 2 || len(e.Errors) != 1 {
		t.Errorf("first notice: %+v", e)
	}
	if len(s.notices) != 2 {
		t.Errorf("the new answer only added a member, but the notices are %+v", s.notices)
	}
	wantIn(t, s.requests[1], `"second"`, "ada at example", "not complete")
	if s.requests[2] != s.requests[1] {
		t.Errorf("after a broken connection the request changed to %s", s.requests[2])
	}
	wantIn(t, s.requests[1], `"json_schema"`, `\"email\"`) // some engines ignore the one, so the prompt has the schema too
	if u := s.result.Usage; u.InputTokens <= 20 || u.OutputTokens <= 6 || !u.Estimated || s.result.Model != "second" || s.result.Calls != 3 || s.raw != unended+`{"na`+goodContact {
		t.Errorf("usage %v, raw %s", s.result.Usage, s.raw)
	}
	if slices.ContainsFunc(s.partials, func(p string) bool { return strings.Contains(p, " at ") }) {
		t.Errorf("a bad email was shown: %s", s.partials)
	}
}

func TestAnAnswerThatIsCopiedIsNotShownAgain(t *testing.T) {
	s := play(t, withSchema(contactSchema), says("No.", "No.", goodContact)...)
	s.wantDone(t, goodContact, 3)
	wantIn(t, s.requests[1], `"assistant"`)
	wantIn(t, s.requests[2], "no JSON")
	if strings.Contains(s.requests[2], `"assistant"`) {
		t.Errorf("the third request is %s", s.requests[2])
	}
}

func TestTheSchemaIsNotAnAnswer(t *testing.T) {
	play(t, withSchema(tableSchema), replay.Answer{Text: tableSchema}, replay.Answer{Text: table(1)}).wantDone(t, table(1), 2)
}

func TestRowsStayOnScreenDuringANewAnswer(t *testing.T) {
	s := play(t, withSchema(tableSchema), replay.Answer{Text: table(9, 6)}, replay.Answer{Text: table(9), Delay: pace})
	s.wantDone(t, table(9), 2)
	first := slices.IndexFunc(s.partials, func(p string) bool { return strings.Contains(p, "p5@") })
	for _, partial := range s.partials[first:] {
		wantIn(t, partial, "p0@", "p5@")
	}
}

func TestCoercion(t *testing.T) {
	answer := replay.Answer{Text: `{"name":"Ada","email":"ada@example.org","age":"36",}`}
	r := withSchema(contactSchema)
	s := play(t, r, answer)
	s.wantDone(t, `{"name":"Ada","email":"ada@example.org","age":36}`, 1)
	if fixes, _ := json.Marshal(s.result.Fixes); string(fixes) != `[{"kind":"trailing_comma","path":""},{"kind":"coerced","path":"/age"}]` {
		t.Errorf("fixes %s", fixes)
	}
	r.NoCoercion = true
	play(t, r, answer).wantFailed(t, stream.Invalid, 3)
}

func TestStrictAndFormats(t *testing.T) {
	for _, c := range []struct {
		text    string
		options stream.Options
		code    stream.Code
	}{
		{badContact, stream.Options{NoFormats: true}, ""},
		{goodContact, stream.Options{Strict: true}, ""},
		{`{"name":"Ada","email":"ada@example.org",}`, stream.Options{Strict: true}, stream.Malformed},
		{`{"name":"Ada","email":"ada@example.org","age":"36"}`, stream.Options{Strict: true}, stream.Invalid},
	} {
		if s := watch(t, stream.Parse(strings.NewReader(c.text), []byte(contactSchema), c.options)); c.code == "" {
			s.wantDone(t, c.text, 1)
		} else {
			s.wantFailed(t, c.code, 1)
		}
	}
}

func TestFixesAreListedUpToAHundred(t *testing.T) {
	s := play(t, withSchema(`{"items":{"type":"integer"}}`), replay.Answer{Text: "[" + strings.Repeat(`'1',`, 80) + "2]"})
	if len(s.result.Fixes) != 100 || s.result.FixCount != 160 {
		t.Errorf("%d listed of %d", len(s.result.Fixes), s.result.FixCount)
	}
}

func TestFailFast(t *testing.T) {
	r := withSchema(contactSchema)
	r.FailFast = true
	s := play(t, r, replay.Answer{Text: `{"email":"ada at example","name":"A`, Finish: "hang"}, replay.Answer{Text: goodContact})
	s.wantDone(t, goodContact, 2)
	wantIn(t, s.requests[1], "/email: ")

	for name, text := range map[string]string{
		"coercible":    `{"age":"36","name":"Ada","email":"ada@example.org"}`,
		"illustration": `Filling in {"email": "...", "name": "..."} gives:` + "\n" + goodContact,
		"other fence":  "```js\n{\"email\": \"...\", \"name\": \"...\"}\n```\n" + goodContact,
		"closed early": `{"name":"Ada"}, "email":"ada@example.org"}`,
	} {
		t.Run(name, func(t *testing.T) {
			if s := watch(t, stream.Parse(iotest.OneByteReader(strings.NewReader(text)), r.Schema, r.Options)); s.failure != nil {
				t.Error(s.failure)
			}
		})
	}
}

func TestResetIsAnnounced(t *testing.T) {
	text := `Maybe {"name":"Bob"}</think>` + goodContact
	s := watch(t, stream.Parse(iotest.OneByteReader(strings.NewReader(text)), []byte(contactSchema), stream.Options{}))
	s.wantDone(t, goodContact, 1)
	if len(s.notices) != 1 || s.notices[0].Kind != stream.Reset {
		t.Errorf("notices: %+v", s.notices)
	}
}

func TestAWrongGuessAtAWrapperIsAReset(t *testing.T) {
	const schema, text = `{"properties":{"n":{"type":"integer"}},"required":["n"]}`, `{"data":{"n":1,"more":"of this"},"n":2}`
	s := watch(t, stream.Parse(iotest.OneByteReader(strings.NewReader(text)), []byte(schema), stream.Options{}))
	s.wantDone(t, text, 1)
	if len(s.notices) != 1 || s.notices[0].Kind != stream.Reset {
		t.Errorf("notices: %+v", s.notices)
	}
}

func TestResetsAreBounded(t *testing.T) {
	text := strings.Repeat(`{"a":1}</think>{"b":1}</think>`, 100) + goodContact
	s := watch(t, stream.Parse(iotest.OneByteReader(strings.NewReader(text)), nil, stream.Options{}))
	if s.wantDone(t, goodContact, 1); len(s.notices) > 12 {
		t.Errorf("%d resets", len(s.notices))
	}
}

func TestCheckAndDraft(t *testing.T) {
	r := withSchema(contactSchema)
	r.Draft = `{"name":"Bob","email":"bob@example.org"}`
	if s := play(t, r, replay.Answer{Text: goodContact}); len(s.requests) > 0 {
		t.Error("a valid draft was sent to the model")
	}
	r.Check = func(value json.RawMessage) error {
		if strings.Contains(string(value), "Bob") {
			return errors.New("that person has left")
		}
		return nil
	}
	s := play(t, r, replay.Answer{Text: goodContact})
	s.wantDone(t, goodContact, 2)
	wantIn(t, s.requests[0], "bob@example.org", "that person has left")
}

func TestRootThatIsNotAnObject(t *testing.T) {
	rejection := replay.Answer{Status: 400, Error: "Invalid schema for response_format 'x': schema must be a JSON Schema of 'type: \"object\"'"}
	for _, text := range []string{`{"value": ["a", "b"]}`, `["a", "b"]`} {
		s := play(t, withSchema(`{"type":"array","items":{"type":"string"}}`), rejection, replay.Answer{Text: text, Delay: pace})
		s.wantDone(t, `["a","b"]`, 1)
		if len(s.partials) == 0 || len(s.notices) > 0 {
			t.Errorf("partials %s, notices %v", s.partials, s.notices)
		}
	}
}

func TestTheWrapperStaysHidden(t *testing.T) {
	c, script := client(t, replay.Answer{Text: `{"value":[1],"note":"x"}`}, replay.Answer{Text: `{"value":[1,"2",]}`})
	c.Upstream.Schemas = "json_object"
	s := watch(t, c.Stream(t.Context(), stream.Request{Model: "m", Prompt: "Go.", Schema: []byte(`{"items":{"type":"integer"}}`)}))
	s.wantDone(t, "[1,2]", 2)
	wantIn(t, string(script.Requests()[1]), "inside it")
	if fixes := s.result.Fixes; fixes[0].Path != "" || fixes[1].Path != "/1" {
		t.Errorf("fixes %v", fixes)
	}
}

func TestPrefill(t *testing.T) {
	c, script := client(t, replay.Answer{Text: badContact[1:]}, replay.Answer{Text: goodContact})
	body := `{"model":"m","messages":[{"role":"user","content":"Go."},{"role":"assistant","content":"{"}]}`
	s := watch(t, c.Stream(t.Context(), stream.Request{Body: []byte(body), Schema: []byte(contactSchema)}))
	s.wantDone(t, goodContact, 2)
	if repair := string(script.Requests()[1]); s.notices[0].Errors[0].Path != "/email" || strings.Count(repair, `"assistant"`) != 1 {
		t.Errorf("errors %v, then %s", s.notices[0].Errors, repair)
	}
}

func TestStopping(t *testing.T) {
	hang := replay.Answer{Text: `{"name":"A`, Finish: "hang"}
	r := stream.Request{Model: "m", Prompt: "Go."}
	t.Run("leaving the loop", func(t *testing.T) {
		c, script := client(t, hang)
		for _, err := range c.Stream(t.Context(), r) {
			if err != nil {
				t.Fatal(err)
			}
			break
		}
		if n := len(script.Requests()); n != 1 { // and the server's Close returns
			t.Errorf("%d calls", n)
		}
	})
	t.Run("cancelling", func(t *testing.T) {
		c, _ := client(t, hang)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var failure *stream.Failure
		for _, err := range c.Stream(ctx, r) {
			cancel()
			errors.As(err, &failure)
		}
		if failure.Code != stream.Cancelled || failure.Partial == nil || !errors.Is(failure, context.Canceled) {
			t.Errorf("%+v", failure)
		}
	})
	t.Run("silence", func(t *testing.T) {
		c, _ := client(t, hang)
		c.Upstream.Silence = 50 * time.Millisecond
		watch(t, c.Stream(t.Context(), r)).wantFailed(t, stream.Timeout, 1)
	})
}

func TestBadRequests(t *testing.T) {
	c, script := client(t, replay.Answer{Text: "{}"})
	for want, r := range map[string]stream.Request{
		"attempts":  {Options: stream.Options{Attempts: -1}},
		"too large": {Schema: []byte(contactSchema), Options: stream.Options{Limits: stream.Limits{Schema: 10}}},
		"schema":    {Schema: []byte(`{"type":"strng"}`)},
		"two tools": {Tools: []upstream.Tool{{Name: "a"}, {Name: "a"}}},
		"use tools": {Body: []byte(`{"functions":[{"name":"f"}]}`)},
		"n ":        {Body: []byte(`{"n":2}`)},
	} {
		r.Model, r.Prompt = "m", "Go."
		if _, err := stream.Wait(c.Stream(t.Context(), r)); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), `"`, ""), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if len(script.Requests()) > 0 {
		t.Error("the model was called")
	}
}
