package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const rosterSchema = `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{"note":{"type":"string"},
"rows":{"type":"array","items":{"type":"object","required":["id","role"],"properties":{
"id":{"type":"integer","minimum":0},"role":{"enum":["cook","mate"]},"bio":{"type":"string"}}}}}}`

// A rogue is a model that misbehaves at random.
type rogue struct {
	*rand.Rand
	junk  string
	tools bool
	calls int
}

func (m *rogue) pick(from ...string) string { return from[m.IntN(len(from))] }

func (m *rogue) text() string {
	rows := make([]string, m.IntN(2)*60+m.IntN(4))
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"role":"cook","bio":"line\né %d"}`, i, i)
	}
	if len(rows) > 1 && m.IntN(2) == 0 {
		rows[1] = m.pick(`{"id":-1,"role":"cook"}`, `{"id":"1","role":"Mate"}`, `{"id":1}`, `{"id":1,"id":"x"}`, "null")
	}
	text := `{"rows":[` + strings.Join(rows, ",") + `],"note":"n"}`
	if m.IntN(5) == 0 {
		text = `{"` + m.pick("id", "role", "id_1") + `":` + m.pick("1", `"mate"`, "null", `{"id":1,"role":"cook"}`) + "}"
	}
	for m.IntN(3) == 0 {
		i := m.IntN(len(text) + 1)
		text = text[:i] + m.pick(m.junk, `"`, "}", "]", ",", `\d`, "```", "</think>", text) + text[min(i+m.IntN(3), len(text)):]
	}
	return strings.ToValidUTF8(text, "")
}

func (m *rogue) answer([]byte) replay.Answer {
	m.calls++
	a := replay.Answer{Text: m.text()}
	if m.tools {
		a.Text = m.pick("", " ", "On it.", a.Text)
		for range m.IntN(4) {
			a.Calls = append(a.Calls, upstream.Call{Name: m.pick("save", "save", "save", "other"), Arguments: m.pick(m.text(), m.text(), "")})
		}
	}
	switch m.IntN(16) {
	case 0:
		a.Finish = m.pick("cut", "length", "content_filter")
	case 1:
		a.Status = []int{400, 429, 500}[m.IntN(3)]
	case 2:
		a.Error = m.pick("Overloaded", "no", "Invalid schema for response_format")
	case 3:
		a.Status, a.Error = 400, "Invalid schema for response_format"
	}
	return a
}

// FuzzPipeline checks that whatever a model does, a stream has one ending, its
// partials grow, and its result passes the schema by another validator's lights.
func FuzzPipeline(f *testing.F) {
	for seed := range uint64(400) {
		f.Add(seed, "'", uint8(seed))
	}
	compiler := jsonschema.NewCompiler()
	doc, _ := jsonschema.UnmarshalJSON(strings.NewReader(rosterSchema))
	if err := compiler.AddResource("mem://roster", doc); err != nil {
		f.Fatal(err)
	}
	roster := compiler.MustCompile("mem://roster")
	var model *rogue
	var current sync.Mutex
	server := httptest.NewServer(replay.Func(func(body []byte) replay.Answer {
		current.Lock()
		defer current.Unlock()
		return model.answer(body)
	}))
	f.Cleanup(server.Close)

	f.Fuzz(func(t *testing.T, seed uint64, junk string, flags uint8) {
		current.Lock()
		model = &rogue{Rand: rand.New(rand.NewPCG(seed, 0)), junk: junk, tools: flags&1 != 0}
		current.Unlock()
		r := stream.Request{Model: "m", Prompt: "Go.", Options: stream.Options{FailFast: flags&2 != 0, NoCoercion: flags&4 != 0, Settle: flags&0x80 == 0}}
		if model.tools {
			r.Tools = []upstream.Tool{{Name: "save", Schema: []byte(rosterSchema)}}
		}
		if !model.tools || flags&8 != 0 {
			r.Schema = []byte(rosterSchema)
		}
		u := &upstream.Upstream{URL: server.URL, Backoff: time.Microsecond, Transport: trickle{server.Client().Transport, int(flags)*3 + 40}}
		result := followStream(t, stream.Client{Upstream: u}, r)
		if model.calls > stream.DefaultAttempts+5 {
			t.Errorf("%d calls", model.calls)
		}
		if result == nil {
			return
		}
		parts := []stream.Part{{Value: result}}
		if model.tools {
			if parts = nil; json.Unmarshal(result, &parts) != nil {
				t.Fatalf("not a list of parts: %s", result)
			}
		}
		for _, part := range parts {
			value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(append(part.Value, part.Arguments...)))
			if err := roster.Validate(value); part.Type != "text" && err != nil || part.Name == "other" {
				t.Fatalf("done with %s: %v", result, err)
			}
		}
	})
}

// followStream returns the result, or nil after a failure.
func followStream(t *testing.T, c stream.Client, r stream.Request) (result []byte) {
	var doc tape.Doc
	var settled []byte
	endings, announced := 0, false
	for e, err := range c.Stream(t.Context(), r) {
		before := bytes.Clone(doc.Snapshot())
		if e.Value != nil && !bytes.HasPrefix(e.Value, settled) {
			t.Fatalf("%s was settled, but became %s unannounced", settled, e.Value)
		}
		var failure *stream.Failure
		switch {
		case endings > 0:
			t.Fatal("an event after the ending")
		case errors.As(err, &failure):
			endings++
		case err != nil:
			t.Fatal(err)
		case e.Kind == stream.Done:
			endings, result = endings+1, e.Value
			patched := slices.ContainsFunc(e.Result.Fixes, func(f partialjson.Fix) bool { return strings.HasPrefix(f.Kind, "patch_") })
			if !announced && !patched && before != nil && !tape.Extends(before, e.Value) {
				t.Fatalf("%s ended as %s unannounced", before, e.Value)
			}
		case e.Kind == stream.Partial:
			_, open := doc.Open()
			reread := open && bytes.HasSuffix(bytes.TrimRight(before, "]}"), []byte(`"`)) && ordered.StringEnd(doc.Tape(), e.Kept) == len(doc.Tape())
			if e.Kept < len(doc.Tape()) && !announced && !reread && !tape.Extends(before, e.Value) {
				t.Fatalf("%s became %s unannounced", before, e.Value)
			}
			if doc.Edit(e.Kept, e.Value[e.Kept:e.Stable]); !json.Valid(e.Value) || !bytes.Equal(doc.Snapshot(), e.Value) {
				t.Fatalf("the edits give %s, not %s", doc.Snapshot(), e.Value)
			}
			announced, settled = false, bytes.Clone(e.Value[:e.Settled])
		case e.Kind == stream.Reset:
			announced, settled = true, nil
		}
	}
	if endings != 1 {
		t.Fatal("no ending")
	}
	return result
}

// trickle delivers responses a few bytes at a time, so that each piece gets its partial.
type trickle struct {
	http.RoundTripper
	size int
}

func (t trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = trickleBody{response.Body, t.size}
	}
	return response, err
}

type trickleBody struct {
	io.ReadCloser
	size int
}

func (b trickleBody) Read(p []byte) (int, error) { return b.ReadCloser.Read(p[:min(len(p), b.size)]) }
