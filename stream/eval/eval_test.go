package eval

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestReport(t *testing.T) {
	var answers []replay.Answer
	for _, text := range []string{
		`{"n":[1]}`,
		`{"n":[2,]}`,
		`{"n":["x","y"]}`, `{"n":[3,3]}`,
		`{"n":[1,"x"]}`, `{"n_item":"x"}`, `{"n_item":4}`,
		`{}`, `{}`, `{}`,
	} {
		answers = append(answers, replay.Answer{Text: text, Usage: upstream.Usage{InputTokens: 10, OutputTokens: 1}})
	}
	script := replay.Script(answers...)
	model := httptest.NewServer(script)
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	job := batch.Job{Concurrency: 1, Prepare: func(input json.RawMessage) (stream.Run, error) {
		return client.Prepare(stream.Request{
			Model: "m", Prompt: string(input), Options: stream.Options{Raw: true},
			Schema: []byte(`{"type":"object","properties":{"n":{"items":{"type":"integer"}}},"required":["n"]}`),
		})
	}}
	const inputs = `{"expected":{"n":[1.0]}}
		{"expected":{"n":[9]}}
		{}
		{}
		{"expected":{"n":[5]}}
		oops`
	var trials []Trial
	r, err := Run(t.Context(), job, batch.Read(strings.NewReader(inputs)), Options{Details: func(trial Trial) error {
		trials = append(trials, trial)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}

	names := func(counts []Count) map[string]int {
		m := map[string]int{}
		for _, c := range counts {
			m[c.Name] = c.Count
		}
		return m
	}
	one := Share{1, 1. / 6}
	for name, pair := range map[string][2]any{
		"shares":   {[]Share{r.Valid, r.AsWritten, r.Fixed, r.Failed}, []Share{{4, 4. / 6}, one, one, {2, 2. / 6}}},
		"repaired": {r.Repaired, []Share{one, one}},
		"codes":    {names(r.Codes), map[string]int{"invalid": 1, "bad_input": 1}},
		"errors":   {names(r.Errors), map[string]int{"/n/*": 3, "/n": 3}},
		"fixes":    {names(r.Fixes), map[string]int{"trailing_comma": 1, "patch_replace": 2}},
		"accuracy": {r.Accuracy, &Accuracy{3, Share{1, 1. / 3}, []Count{{Name: "/n/*", Count: 1}}}},
		"usage":    {r.Usage, upstream.Usage{InputTokens: 100, OutputTokens: 10}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %+v, want %+v", name, pair[0], pair[1])
		}
	}
	for _, body := range script.Requests() {
		if strings.Contains(string(body), `\"expected\"`) {
			t.Errorf("the model saw the expected value: %s", body)
		}
	}

	line, _ := trials[2].MarshalJSON()
	details := ordered.Trusted(line)
	for pointer, want := range map[string]string{
		"/row": "3", "/grade": "repaired", "/value/n/0": "3",
		"/answers/0/text": `{"n":["x","y"]}`, "/answers/0/errors/1/path": "/n/1", "/answers/1/text": `{"n":[3,3]}`,
	} {
		if got := details.At(ordered.Split(pointer)...); got == nil || got.Text != want {
			t.Errorf("%s is not %s in %s", pointer, want, line)
		}
	}
	table := strings.Join(strings.Fields(r.String()), " ")
	for _, want := range []string{"Valid 4 66.67%", "after round-trip 2 1 16.67%", "bad_input 1 16.67% line 6", "Correct 1 33.33% of 3"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, r)
		}
	}
}

// slow is a job whose first partial takes as many seconds as its input says, and
// whose ending takes one more.
var slow = batch.Job{Prepare: func(input json.RawMessage) (stream.Run, error) {
	wait, err := time.ParseDuration(string(input) + "s")
	return func(ctx context.Context) iter.Seq2[stream.Event, error] {
		return func(yield func(stream.Event, error) bool) {
			select {
			case <-ctx.Done():
				yield(stream.Event{}, &stream.Failure{Code: stream.Timeout})
			case <-time.After(wait):
				yield(stream.Event{Kind: stream.Partial}, nil)
				time.Sleep(time.Second)
				yield(stream.Event{Kind: stream.Done, Result: &stream.Result{Value: input}}, nil)
			}
		}
	}, err
}}

func TestLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := Run(t.Context(), slow, batch.Read(strings.NewReader("[10,9,8,7,6,5,4,3,2,1]")), Options{})
		if err != nil || r.FirstPartial != (Percentiles{5000, 9000, 10000, 10000}) || r.Latency != (Percentiles{6000, 10000, 11000, 11000}) {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

func TestInterruptedTrialsAreNotFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r, err := Run(ctx, slow, batch.Read(strings.NewReader("[100,1,2]")), Options{})
		if !errors.Is(err, context.DeadlineExceeded) || r.Trials != 2 || r.Failed.Count != 0 {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

func TestNoInputs(t *testing.T) {
	for _, text := range []string{"", "\n", "[]"} {
		if _, err := Run(t.Context(), slow, batch.Read(strings.NewReader(text)), Options{}); !errors.Is(err, ErrNoInputs) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestUnreadInputsAreNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if r, err := Run(t.Context(), slow, batch.Read(strings.NewReader("[1,2 3,4]")), Options{}); !errors.Is(err, batch.ErrUnread) || r.Trials != 2 {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		want, got string
		wrong     []string
	}{
		{`{"a":1,"b":2}`, `{"b":2,"c":3,"a":1}`, nil},
		{`{"a":null}`, `{}`, nil},
		{`[0.10,100]`, `[1e-1,1E2]`, nil},
		{`12345678901234567890`, `12345678901234567891`, []string{""}},
		{`{"a":"1","b":[1,2],"c":true}`, `{"a":1,"b":[1]}`, []string{"/a", "/b", "/c"}},
		{`[{"a/b":"x"}]`, `[{"a/b":"X"}]`, []string{"/0/a~1b"}},
	} {
		if got := differences(ordered.Trusted([]byte(c.want)), ordered.Trusted([]byte(c.got)), ""); !slices.Equal(got, c.wrong) {
			t.Errorf("%s against %s: %q", c.got, c.want, got)
		}
	}
}

func TestTableHoldsNoControlCharacters(t *testing.T) {
	r := Report{Trials: 1, Errors: []Count{{"/\x1b[2J", 1, "a\rb"}}}
	if strings.ContainsAny(r.String(), "\x1b\r") {
		t.Errorf("%q", r.String())
	}
}
