package sdks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A recording is an entry of a corpus's index.
type recording struct {
	File, Dialect string
	Status        int
	Expected      struct {
		Content      string
		Calls        []struct{ Name string } `json:"tool_calls"`
		Reason       string                  `json:"finish_reason"`
		NativeReason string                  `json:"native_finish_reason"`
		Refusal      string
		Error        string
	}
	body []byte
}

func recordings(t *testing.T) (all []recording) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	for _, folder := range []string{"recordings", "more-recordings"} {
		var index []recording
		text, err := os.ReadFile(filepath.Join(corpus, folder, "index.json"))
		if err = cmp.Or(err, json.Unmarshal(text, &index)); err != nil {
			t.Fatal(err)
		}
		for _, r := range slices.DeleteFunc(index, func(r recording) bool { return r.Dialect == "gemini" }) {
			if r.body, err = os.ReadFile(filepath.Join(corpus, folder, r.File)); err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
	}
	return all
}

func (r recording) cut() bool {
	return slices.Contains([]string{"length", "max_output_tokens"}, cmp.Or(r.Expected.NativeReason, r.Expected.Reason))
}

// request returns the members of a request that r could answer. It always has something to check.
func (r recording) request() json.RawMessage {
	object, body, tools := ordered.NewObject("type", "object"), ordered.NewObject(), ordered.NewArray()
	names := []string{"unused"}
	for _, call := range r.Expected.Calls {
		names = append(names, call.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		tools.Items = append(tools.Items, map[string]*ordered.Value{
			"chat":      ordered.NewObject("type", "function", "function", ordered.NewObject("name", name, "parameters", object)),
			"responses": ordered.NewObject("type", "function", "name", name, "parameters", object),
			"anthropic": ordered.NewObject("name", name, "input_schema", object),
		}[r.Dialect])
	}
	format := ordered.NewObject("type", "json_schema", "name", "answer", "schema", object)
	switch {
	case strings.Contains(r.File, "choices"):
		body.Put("n", 3, "tools", tools)
	case len(r.Expected.Calls) > 0 || !strings.HasPrefix(r.Expected.Content, "{") && r.Expected.Refusal == "" && !r.cut():
		body.Put("tools", tools)
	case r.Dialect == "chat":
		body.Put("response_format", ordered.NewObject("type", "json_schema", "json_schema", format.With("type", nil)))
	case r.Dialect == "responses":
		body.Put("text", ordered.NewObject("format", format))
	default:
		body.Put("output_config", ordered.NewObject("format", format))
	}
	return body.JSON()
}

// normal returns v without what we add, or the spacing of JSON in strings.
func normal(v *ordered.Value) *ordered.Value {
	if inner, _ := ordered.Parse([]byte(v.Text)); v.Is(ordered.String) && inner.Is(ordered.Object) {
		return ordered.Str(string(inner.JSON()))
	}
	v.Delete("streamproxy")
	for i, item := range v.Items {
		v.Items[i] = normal(item)
	}
	return v
}

// calls counts those in a chat completion.
func calls(r result) int {
	completion, _ := ordered.Parse(r.Value)
	return len(completion.List("choices", "0", "message", "tool_calls"))
}

// TestRecordings compares what the official SDKs gather of real responses, directly and through us.
func TestRecordings(t *testing.T) {
	all := recordings(t)
	vendor := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r := all[slices.IndexFunc(all, func(r recording) bool { return r.File == ordered.Trusted(body).Str("model") })]
		w.Header().Set("Content-Type", "text/event-stream")
		w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
		for event := range bytes.SplitAfterSeq(r.body, []byte("\n\n")) {
			_, _ = w.Write(event)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(100 * time.Microsecond)
		}
	})
	for name, clients := range map[string]language{"Python": python, "Node": node} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct, through := startProxy(t, vendor)
			var jobs []job
			for _, r := range all {
				for _, url := range []string{direct, through} {
					jobs = append(jobs, job{Client: "gather", URL: url, Key: proxyKey, Model: r.File, Dialect: r.Dialect, Body: r.request()})
				}
			}
			results := clients(t, jobs)
			for i, r := range all {
				switch want, got := results[2*i], results[2*i+1]; {
				case r.cut() && r.Expected.Error == "":
					if !strings.Contains(got.Error, "token limit") {
						t.Errorf("%s was cut, but gave %s %s", r.File, got.Value, got.Error)
					}
				case want.Error != "" && got.Error == "" && r.Expected.Error == "":
					t.Logf("%s can be read only through us; directly: %s", r.File, want.Error)
				case calls(want) != len(r.Expected.Calls) && calls(got) == len(r.Expected.Calls) && r.Dialect == "chat":
					t.Logf("%s has all its calls only through us", r.File)
				case want.Error != got.Error, want.Error == "" && !normal(ordered.Trusted(want.Value)).Equal(normal(ordered.Trusted(got.Value))):
					t.Errorf("%s:\ndirectly %s%s\nthrough  %s%s", r.File, want.Value, want.Error, got.Value, got.Error)
				case want.Error != "":
					t.Logf("%s fails alike: %.100s", r.File, want.Error)
				}
			}
		})
	}
}
