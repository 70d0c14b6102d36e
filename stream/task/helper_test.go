package task_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func serve(t *testing.T, h http.Handler) *upstream.Upstream {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return &upstream.Upstream{URL: server.URL, Backoff: 1}
}

// say scripts answers that each cost 10 tokens in and 1 out.
func say(texts ...string) []replay.Answer {
	var answers []replay.Answer
	for _, text := range texts {
		answers = append(answers, replay.Answer{Text: text, Usage: upstream.Usage{InputTokens: 10, OutputTokens: 1}})
	}
	return answers
}

// files writes names and texts into a new folder, and returns the path of the first.
func files(t *testing.T, namesAndTexts ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, namesAndTexts[0])
}

// load returns the task "main" of a file's tasks, on a scripted model.
func load(t *testing.T, tasks string, answers ...replay.Answer) (*task.Task, *replay.Server) {
	t.Helper()
	model := replay.Script(answers...)
	config, err := task.Load(files(t, "c.yaml", "tasks:"+tasks), task.Defaults{Offline: serve(t, model)})
	if err != nil {
		t.Fatal(err)
	}
	return config.Tasks["main"], model
}

// A transcript is all that a reader of a stream gets.
type transcript struct {
	story   string // the last partial of each run of them, resets and repairs
	all     string // every event and the ending, as JSON
	result  *stream.Result
	failure *stream.Failure
}

func watch(t *testing.T, main *task.Task, input string) (tr transcript) {
	t.Helper()
	var story []string
	var doc tape.Doc
	var last stream.Kind
	for event, err := range main.Stream(t.Context(), json.RawMessage(input)) {
		if tr.result != nil || tr.failure != nil {
			t.Fatal("an event follows the ending")
		}
		switch event.Kind {
		case stream.Partial:
			if doc.Edit(event.Kept, event.Value[event.Kept:event.Stable]); string(doc.Snapshot()) != string(event.Value) {
				t.Errorf("the tape gives %s, and the partial is %s", doc.Snapshot(), event.Value)
			}
			if last == stream.Partial {
				story = story[:len(story)-1]
			}
			story = append(story, string(event.Value))
		case stream.Reset:
			story = append(story, "reset")
		case stream.Repair:
			story = append(story, fmt.Sprint("repair", event.Attempt))
		}
		if tr.result = event.Result; event.Kind != stream.Raw {
			last = event.Kind
		}
		if err != nil && !errors.As(err, &tr.failure) {
			t.Fatalf("%v is not a failure", err)
		}
		text, _ := json.Marshal([]any{event, tr.failure})
		tr.all += string(text)
	}
	if tr.result == nil && tr.failure == nil {
		t.Fatal("no ending")
	}
	tr.story = strings.Join(story, " ")
	return tr
}

// ending is "done VALUE", or the failure's code and its fallback.
func (tr transcript) ending() string {
	if tr.result != nil {
		return "done " + string(tr.result.Value)
	}
	if f := tr.failure.Fallback; f != nil {
		return strings.TrimSpace(fmt.Sprintf("%s %s %s", tr.failure.Code, f.Source, string(f.Value)))
	}
	return string(tr.failure.Code)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, text any, want string) {
	t.Helper()
	if got := fmt.Sprintf("%s", text); !strings.Contains(got, want) {
		t.Errorf("%q is not in: %s", want, got)
	}
}

func lacks(t *testing.T, text any, unwanted string) {
	t.Helper()
	if got := fmt.Sprintf("%s", text); strings.Contains(got, unwanted) {
		t.Errorf("%q is in: %s", unwanted, got)
	}
}
