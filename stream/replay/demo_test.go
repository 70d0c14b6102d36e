package replay

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// ask calls the demo, unpaced. It returns r as decoded, too.
func ask(t *testing.T, r upstream.Request) (upstream.Request, upstream.Reply, error) {
	t.Helper()
	server := httptest.NewServer(Demo())
	defer server.Close()
	u := &upstream.Upstream{URL: server.URL + "/any/prefix"}
	body := ordered.Trusted([]byte("{}"))
	if r.Body != nil {
		body = ordered.Trusted(r.Body)
	}
	body.Set("replay_speed", ordered.Trusted([]byte("0")))
	r.Body = body.JSON()
	r, err := u.Decode(r)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := u.Call(t.Context(), r, nil, func(upstream.Delta) bool { return true })
	return r, reply, err
}

// faults returns the paths at which text fails the schema once it is mended locally.
func faults(t *testing.T, doc json.RawMessage, text string) (paths []string) {
	t.Helper()
	value, err := partialjson.Repair([]byte(text))
	if err != nil {
		return []string{"unparsed"}
	}
	s, err := schema.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	value, _ = s.Coerce(value)
	problems, err := s.Validate(value)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	return paths
}

func TestScenarios(t *testing.T) {
	want := map[string]string{
		"demo-recipe": "stop", "demo-table": "stop", "demo-chinese": "stop", "demo-messy": "stop",
		"demo-repair": "stop /contacts/9/email", "demo-cutoff": "length unparsed", "demo-tools": "stop search_flights find_hotels get_weather",
	}
	for _, s := range Scenarios() {
		if s.Recorded != "" {
			continue
		}
		r, reply, err := ask(t, upstream.Request{Body: s.Request})
		got := []string{string(reply.Finish)}
		if r.Schema != nil {
			got = append(got, faults(t, r.Schema, reply.Text)...)
		}
		for i, c := range reply.Calls {
			got = append(append(got, c.Name), faults(t, r.Tools[i].Schema, c.Arguments)...)
		}
		if err != nil || strings.Join(got, " ") != want[s.Name] || s.Title == "" {
			t.Errorf("%s: got %v, %v; want %s", s.Name, got, err, want[s.Name])
		}
		delete(want, s.Name)
	}
	if len(want) > 0 {
		t.Error("missing:", want)
	}
}

func TestRepair(t *testing.T) {
	list := Scenarios()
	i := slices.IndexFunc(list, func(s Scenario) bool { return s.Name == "demo-repair" })
	r, first, _ := ask(t, upstream.Request{Body: list[i].Request})
	r.Messages = []upstream.Message{first.Message, {Role: "user", Text: "That is wrong."}}
	_, whole, _ := ask(t, r)
	if paths := faults(t, r.Schema, whole.Text); paths != nil {
		t.Error("the second answer fails at", paths)
	}
	r.Schema = []byte(`{"type":"object","properties":{"email":{}}}`)
	_, reply, _ := ask(t, r)
	if email := ordered.Trusted([]byte(reply.Text)).Str("email"); email != ordered.Trusted([]byte(whole.Text)).Str("contacts", "9", "email") {
		t.Errorf("asked for the value alone, it gives %s", reply.Text)
	}
}

func TestModelsWithoutScenario(t *testing.T) {
	const odd = " {'a': \"\\\u0000😀\"}\r\n"
	turns := []upstream.Message{{Role: "user", Text: odd}, {Role: "assistant", Text: "x"}, {Role: "user", Text: "That is wrong."}}
	for _, c := range []struct {
		model string
		turns int
		want  string
	}{
		{"demo-echo", 1, odd}, {"demo-echo", 3, odd},
		{"demo-contact", 1, "ada at example.com"}, {"demo-contact", 3, "ada@example.com"},
	} {
		if _, reply, err := ask(t, upstream.Request{Model: c.model, Messages: turns[:c.turns]}); err != nil || !strings.Contains(reply.Text, c.want) {
			t.Errorf("%+v: got %q, %v", c, reply.Text, err)
		}
	}
	_, _, err := ask(t, upstream.Request{Model: "gpt-4o", Messages: turns})
	if e, ok := errors.AsType[*upstream.Error](err); !ok || e.Status != http.StatusNotFound || !strings.Contains(e.Message, "no upstream configured") {
		t.Error(err)
	}
}

func post(h http.Handler, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
	return w
}

func TestPace(t *testing.T) {
	for speed, want := range map[string]time.Duration{"null": time.Second, "4": time.Second / 4, "0": 0} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			w := post(Demo(), `{"model":"demo-echo","stream":true,"replay_speed":`+speed+`,"messages":[{"role":"user","content":[{"type":"text","text":"`+
				strings.Repeat(" word", defaultPiecesPerSecond)+`"}]}]}`)
			if took := time.Since(start); took != want || !strings.HasPrefix(w.Body.String(), ": a scripted answer") {
				t.Errorf("at speed %s it took %v: %.80s", speed, took, w.Body)
			}
		})
	}
	for _, speed := range []string{"-1", "1e-9", `"fast"`, "true"} {
		if w := post(Demo(), `{"model":"demo-contact","replay_speed":`+speed+`}`); w.Code != http.StatusBadRequest {
			t.Errorf("speed %s got %d", speed, w.Code)
		}
	}
}

func TestRepairByValueIsSlowEnoughToRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		post(Demo(), `{"model":"demo-repair","response_format":{"json_schema":{"schema":{"properties":{"email":{}}}}}}`)
		if took := time.Since(start); took < 3*time.Second || took > 5*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}

func TestRecordingKeepsItsPiecesAndItsLabel(t *testing.T) {
	pieces := []string{"{", `"a`, `": 1}`}
	s, err := load(fstest.MapFS{
		"x/scenario.json": {Data: []byte(`{"title":"X","recorded":"some-model","request":{"model":"demo-x"}}`)},
		"x/answer.sse":    {Data: post(Script(Answer{Pieces: pieces}), `{"stream":true}`).Body.Bytes()},
	}, "x")
	if err != nil || s.Name != "demo-x" || !slices.Equal(s.first.Pieces, pieces) {
		t.Fatalf("got %+v, %v", s, err)
	}
	if body := post(Script(s.first), `{"stream":true}`).Body.String(); !strings.HasPrefix(body, ": a recording of some-model") {
		t.Error(body)
	}
}
