package proxy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/yamljson"
	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// A spec is docs/openapi.yaml, and which parts of it have been seen to hold.
type spec struct {
	t        *testing.T
	root     *ordered.Value
	compiler *jsonschema.Compiler
	seen     map[string]bool
}

const specURL = "mem://docs/openapi.json"

func loadSpec(t *testing.T) *spec {
	text, err := os.ReadFile("../docs/openapi.yaml")
	file, notYAML := yamljson.Parse(text)
	if err := errors.Join(err, notYAML); err != nil {
		t.Fatal(err)
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(file.Root.JSON()))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := errors.Join(err, compiler.AddResource(specURL, doc)); err != nil {
		t.Fatal(err)
	}
	return &spec{t, file.Root, compiler, map[string]bool{}}
}

func (s *spec) resolve(v *ordered.Value) *ordered.Value {
	if ref := v.Get("$ref"); ref != nil {
		return s.root.At(ordered.Split(ref.Text)...)
	}
	return v
}

func (s *spec) validate(pointer string, data []byte) {
	s.t.Helper()
	value, notJSON := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	schema, err := s.compiler.Compile(specURL + "#" + (&url.URL{Fragment: pointer}).EscapedFragment())
	if err = errors.Join(err, notJSON); err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		s.t.Errorf("%s: %v", data, err)
	}
}

// check compares a response with what the spec says of its operation.
func (s *spec) check(path string, r *reply) {
	s.t.Helper()
	method, status := strings.ToLower(r.Request.Method), fmt.Sprint(r.StatusCode)
	responses := s.root.At("paths", path, method, "responses")
	if responses.Get(status) == nil {
		status = status[:1] + "XX"
	}
	pointer := ordered.Join("/paths", path) + "/" + method + "/responses/" + status
	if ref := responses.At(status, "$ref"); ref != nil {
		pointer = ref.Text[1:]
	}
	s.seen[method+" "+path+" "+status] = true
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind != "" {
		pointer = ordered.Join(pointer+"/content", kind)
	}
	switch {
	case s.root.At(ordered.Split(pointer)...) == nil:
		s.t.Errorf("%s %s gave %d, but there is no %s", method, r.Request.URL, r.StatusCode, pointer)
	case kind == "application/json":
		s.validate(pointer+"/schema", []byte(r.text()))
	case kind == "text/event-stream":
		for e, err := r.next(); !errors.Is(err, io.EOF); e, err = r.next() {
			if err != nil {
				s.t.Fatal(err)
			}
			if s.seen[e.Name] = true; e.Name != "" {
				s.validate(pointer+"/x-events/"+e.Name, e.Data)
			}
		}
	}
}

// queries returns each query that the spec allows or forbids for one of its
// operation's parameters.
func (s *spec) queries(operation *ordered.Value) (good, bad []string) {
	for _, parameter := range operation.Get("parameters").Items {
		parameter = s.resolve(parameter)
		name, schema := parameter.Get("name").Text+"=", parameter.Get("schema")
		switch {
		case schema.Get("enum") != nil:
			for _, value := range schema.Get("enum").Items {
				good = append(good, name+value.Text)
			}
		case schema.Get("type").Text == "boolean":
			good = append(good, name+"true", name+"false")
		case schema.Get("type").Text == "integer":
			good = append(good, name+schema.Get("minimum").Text, name+schema.Get("maximum").Text)
		default:
			continue
		}
		bad = append(bad, name+"11")
	}
	return good, bad
}

func TestOpenAPI(t *testing.T) {
	t.Parallel()
	s := loadSpec(t)
	n := serve(t, replay.Func(func(body []byte) replay.Answer {
		if bytes.Contains(body, []byte(`"assistant"`)) {
			return slowly(`{name: "Grace", age: "36"}`)
		}
		answer := slowly(`{"name":"Ada","age":?}`)
		answer.Reasoning = "Who?"
		return answer
	}), proxy.Config{APIKey: apiKey})
	stream := n.detach(withKey...)
	for _, c := range []struct{ method, path, url, body string }{
		{"POST", "/v1/streams", "/v1/streams", chat("hi")},
		{"POST", "/v1/tasks/{name}", "/v1/tasks/private", `{"threadId":"t","runId":"r"}`},
		{"GET", "/v1/streams/{id}", stream, ""},
	} {
		good, bad := s.queries(s.root.At("paths", c.path, strings.ToLower(c.method)))
		for _, query := range slices.Concat(good, bad) {
			r := n.do(c.method, c.url+"?"+query, c.body, withKey...)
			equal(t, r.StatusCode >= 400, slices.Contains(bad, query))
			s.check(c.path, r)
		}
	}
	s.check("/v1/streams", n.do("POST", "/v1/streams?format=json&attempts=1", chat("hi"), withKey...))
	s.check("/v1/streams/{id}", n.do("GET", stream+"?after=end", ""))
	s.check("/v1/streams/{id}", n.do("DELETE", stream, ""))
	s.check("/v1/streams/{id}", n.do("DELETE", "/v1/streams/UNKNOWN", ""))
	s.check("/v1/ws", n.do("GET", "/v1/ws", ""))
	socket, response, err := n.tryDial()
	if err != nil {
		t.Fatal(err)
	}
	socket.Close()
	s.check("/v1/ws", &reply{Response: response})
	s.check("/metrics", n.do("GET", "/metrics", ""))
	s.check("/metrics", n.do("GET", "/metrics", "", withKey...))
	s.check("/healthz", n.do("GET", "/healthz", ""))
	s.check("/healthz", n.do("GET", "/healthz", "", "Origin", "null"))
	_ = n.shutDown(t.Context())()
	s.check("/healthz", n.do("GET", "/healthz", ""))

	wanted := slices.Clone(s.root.At("components", "responses", "Stream", "content", "text/event-stream", "x-events").Keys)
	paths := s.root.Get("paths")
	for i, path := range paths.Keys {
		for j, method := range paths.Items[i].Keys {
			if responses := paths.Items[i].Items[j].Get("responses"); responses != nil {
				for _, status := range responses.Keys {
					wanted = append(wanted, method+" "+path+" "+status)
				}
			}
		}
	}
	for _, part := range wanted {
		if !s.seen[part] && !strings.HasSuffix(part, "5XX") {
			t.Errorf("the server never gave %s", part)
		}
	}
}
