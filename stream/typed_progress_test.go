package stream_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// inPieces is a scripted model that gives each of its answers in pieces of that size.
func inPieces(size int, answers ...string) stream.Client {
	return stream.Client{Model: upstream.ModelFunc(func(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		answer := answers[0]
		answers = answers[min(1, len(answers)-1):]
		for piece := range slices.Chunk([]byte(answer), size) {
			if !yield(upstream.Delta{Text: piece}) {
				break
			}
		}
		return upstream.Reply{}, nil
	})}
}

var anyQuestion = stream.Request{Prompt: "Go."}

// stringsIn adds the strings in v that are not empty to all, by their pointers.
func stringsIn(v *ordered.Value, pointer string, all map[string]string) map[string]string {
	if v.Kind == ordered.String && v.Text != "" {
		all[pointer] = v.Text
	}
	for i, item := range v.Items {
		token := fmt.Sprint(i)
		if v.Kind == ordered.Object {
			token = v.Keys[i]
		}
		stringsIn(item, ordered.Join(pointer, token), all)
	}
	return all
}

func TestAppendedPiecesAddUpToEveryString(t *testing.T) {
	type note struct {
		Title string   `json:"a/b"`
		Lines []string `json:"lines"`
		Email string   `json:"email,omitempty" jsonschema:"format=email"`
	}
	for name, c := range map[string]struct {
		answers  []string
		restarts bool // some string starts again without a reset
	}{
		"plain":        {answers: []string{`{"a/b":"Tea \"é\" \ud83d\ude00","lines":["one\n","","two"]}`}},
		"mended":       {answers: []string{"```json\n{'a/b': 'Tea', lines: ['one',],}\n```"}},
		"read again":   {[]string{`{"a/b":"C:\new\qux","lines":["x"]}`}, true},
		"by value":     {answers: []string{`{"a/b":"Tea","email":"no","lines":["x"]}`, `{"email":"a@example.org"}`}},
		"a new answer": {answers: []string{`{"a/b":"Tea","lines":["x`, `{"a/b":"Coffee","lines":["x","y"]}`}},
		"that goes on": {answers: []string{`{"a/b":"Tea","lines":["x`, `{"a/b":"Tea","lines":["xy","z"]}`}},
	} {
		for _, size := range []int{1, 3, 7, 1000} {
			got, last := map[string]string{}, stream.Kind(0)
			for e, err := range stream.Of[note](t.Context(), inPieces(size, c.answers...), anyQuestion, nil) {
				if last = e.Kind; err != nil {
					t.Fatal(name, err)
				} else if e.Kind == stream.Reset {
					clear(got)
				}
				for _, piece := range e.Appended() {
					if piece.Start && got[piece.Path] != "" && !c.restarts {
						t.Errorf("%s, by %d: %+v repeats %q", name, size, piece, got[piece.Path])
					} else if piece.Start {
						got[piece.Path] = ""
					}
					got[piece.Path] += piece.Text
				}
				if e.Event.Value != nil && !maps.Equal(got, stringsIn(ordered.Trusted(e.Event.Value), "", map[string]string{})) {
					t.Fatalf("%s, by %d: the pieces give %q for %s", name, size, got, e.Event.Value)
				}
			}
			if last != stream.Done {
				t.Errorf("%s ended in %v", name, last)
			}
		}
	}
}

// evenNumber is refused by its decoder, not by its schema, when it is odd.
type evenNumber int

var errOdd = errors.New("must be even")

func (e *evenNumber) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*int)(e)); err != nil || *e%2 == 0 {
		return err
	}
	return errOdd
}

// completions returns the pointers in the order in which they become complete. Those
// that have to wait for the result come after "done".
func completions[T any](t *testing.T, pointers string, answers ...string) string {
	t.Helper()
	var order []string
	for e, err := range stream.Of[T](t.Context(), inPieces(1, answers...), anyQuestion, nil) {
		if err != nil {
			t.Fatal(err)
		} else if e.Kind == stream.Done {
			order = append(order, "done")
		}
		for pointer := range strings.SplitSeq(pointers, " ") {
			if e.Complete(pointer) && !slices.Contains(order, pointer) {
				order = append(order, pointer)
			}
		}
	}
	return strings.Join(order, " ")
}

func TestCompleteWaitsForWhatIsOpenOrDoesNotFit(t *testing.T) {
	type row struct {
		Name string     `json:"name"`
		N    evenNumber `json:"n"`
	}
	const pointers = "/0 /0/name /0/n /1 /1/name /1/n /2 /01 name"
	if got, want := completions[[]row](t, pointers, `[{"name":"a","n":2},{"name":"b","n":4}]`), "/0/name /0 /0/n /1/name /1 /1/n done"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := completions[[]row](t, pointers, `[{"name":"a","n":3},{"name":"b","n":4}]`, `{"n":2}`), "/0/name /1/name /1 /1/n done /0 /0/n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type member struct {
	Name  string `json:"name"`
	Email string `json:"email" jsonschema:"format=email"`
}

func TestCompleteHeedsWhatIsKnownToFail(t *testing.T) {
	const good, pointers = `{"name":"b","email":"b@example.org"}`, " /0 /0/name /0/email /1"
	for name, answers := range map[string][]string{
		"wrong":   {`[{"name":"a","email":"no"},` + good + `]`, `{"email":"a@example.org"}`},
		"missing": {`[{"name":"a"},` + good + `]`, `{"email":"a@example.org"}`},
	} {
		if got := completions[[]member](t, pointers, answers...); got != "/0/name /1 done  /0 /0/email" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	// A reset forgets the faults of the answer before it.
	got := completions[[]member](t, "/0 /1", `[{"name":"a"},{"na`, `[`+good+`,`+good+`]`)
	if got != "/0 /1 done" {
		t.Errorf("after a reset, got %s", got)
	}
}

func TestNoBadRowIsCompleteHoweverManyThereAre(t *testing.T) {
	const rows = 400
	answer := `[` + strings.Repeat(`{"name":"a"},`, rows) + `{"name":"a"}]`
	for e, err := range stream.Of[[]member](t.Context(), inPieces(50, answer), stream.Request{Prompt: "Go.", Options: stream.Options{Attempts: 1}}, nil) {
		for i := range rows {
			if e.Complete(fmt.Sprint("/", i)) {
				t.Fatalf("row %d is complete in event %v, %v", i, e.Kind, err)
			}
		}
	}
}

func TestAMisfitKeepsItsPlaceAndItsCause(t *testing.T) {
	var last error
	for _, last = range stream.Of[[]evenNumber](t.Context(), inPieces(9, `[2,3]`), stream.Request{Prompt: "Go.", Options: stream.Options{Attempts: 1}}, nil) {
	}
	if failure, _ := errors.AsType[*stream.Failure](last); !errors.Is(last, errOdd) || failure.Errors[0].Path != "/1" {
		t.Errorf("got %#v", last)
	}
}

type withDefaults struct {
	Host string `json:"host"`
	Port int    `json:"port,omitempty"`
}

func (s *withDefaults) UnmarshalJSON(text []byte) error {
	type plain withDefaults
	s.Port = 80
	return json.Unmarshal(text, (*plain)(s))
}

// shown returns each different value of T's partials.
func shown[T any](t *testing.T, answer string) (values []string) {
	t.Helper()
	for e, err := range stream.Of[T](t.Context(), inPieces(1, answer), anyQuestion, nil) {
		if text, _ := json.Marshal(e.Value); err != nil {
			t.Fatal(err)
		} else if e.Kind == stream.Partial {
			values = append(values, string(text))
		}
	}
	return slices.Compact(values)
}

func TestAStructWithAMethodGrowsAndThenGetsItsDefaults(t *testing.T) {
	want := []string{`{"host":""}`, `{"host":"a"}`, `{"host":"ab"}`, `{"host":"ab","port":80}`}
	if got := shown[withDefaults](t, `{"host":"ab"}`); !slices.Equal(got, want) {
		t.Errorf("got %s", got)
	}
	if got := shown[*withDefaults](t, `{"host":"ab"}`); !slices.Equal(got, want) {
		t.Errorf("through a pointer, got %s", got)
	}
	got := completions[map[string]withDefaults](t, "/a/host /a /b", `{"a":{"host":"x"},"b":{"host":"y"}}`)
	if got != "/a/host /a /b done" || completions[[]withDefaults](t, "/0 /0/host", `[{"host":"x"}]`) != "/0 /0/host done" {
		t.Errorf("a field was complete before the method had seen it: %s", got)
	}
	for _, err := range stream.Of[withDefaults](t.Context(), inPieces(99, `{"wrong":true}`), anyQuestion, nil) {
		if err != nil {
			return
		}
	}
	t.Error("an object without the fields passed")
}

func TestPartialsReadEverySpellingOfAnInteger(t *testing.T) {
	type numbers struct {
		A int
		B *uint8
		C map[string][]int64
		D evenNumber
		E withDefaults
		F json.Number
		G string
	}
	values := shown[numbers](t, `{"A":1.0,"B":-0,"C":{"k":[1e3,9007199254740993.0]},"D":2.0,"E":{"host":"h","port":8.0e1},"F":1.0,"G":"xy"}`)
	const want = `{"A":1,"B":0,"C":{"k":[1000,9007199254740993]},"D":2,"E":{"host":"h","port":80},"F":1.0,"G":"x"}`
	if got := values[len(values)-2]; got != want {
		t.Errorf("got %s", got)
	}
}

// BenchmarkOf shows what it costs to ask each event what is new and what is complete.
func BenchmarkOf(b *testing.B) {
	for _, rows := range []int{200, 2000} {
		answer := `[` + strings.Repeat(`{"name":"Ada Lovelace","email":"ada@example.org"},`, rows) + `{"name":"a","email":"a@example.org"}]`
		for _, asks := range []bool{false, true} {
			b.Run(fmt.Sprintf("rows=%d/asks=%t", rows, asks), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(len(answer)))
				for b.Loop() {
					for e, err := range stream.Of[[]member](b.Context(), inPieces(4, answer), anyQuestion, nil) {
						if err != nil {
							b.Fatal(err)
						} else if asks {
							_, _ = e.Appended(), e.Complete("/0")
						}
					}
				}
			})
		}
	}
}
