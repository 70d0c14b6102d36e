package fuzz

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// FuzzSettled streams random values under random schemas, and answers each repair by value
// with random values. Until a new answer is asked for, or a guess at the shape proves wrong,
// all that was settled stands. The root's closer never is.
func FuzzSettled(f *testing.F) {
	schemaCases(f, func(t *testing.T, doc []byte, s *schema.Schema, values [][]byte) {
		m := schemaMaker{rand.New(rand.NewPCG(uint64(len(doc)), 2))}
		for i, value := range values {
			settledStands(t, doc, s, value, i%3 > 0, func() string { return m.value(m.IntN(2)) })
		}
	})
}

// FuzzSettledRows is FuzzSettled for answers that are long and nearly right.
func FuzzSettledRows(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		m := schemaMaker{rand.New(rand.NewPCG(seed, 3))}
		doc, value := []byte(crewSchema), crew(m.Rand, 1+m.IntN(8), 0.05).JSON()
		if seed%2 == 0 {
			sample := coerceMaker{m}.kind(3)()
			doc, value = []byte(sample.schema), []byte(sample.damaged)
		}
		s, err := schema.Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		settledStands(t, doc, s, value, true, func() string { return m.pick("1", `"mate"`, `"bio"`, "[]", "true") })
	})
}

func settledStands(t *testing.T, doc []byte, s *schema.Schema, value []byte, coerce bool, guess func() string) {
	calls, anew := 0, false
	model := upstream.ModelFunc(func(_ context.Context, r upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		if calls++; calls == 1 {
			for i := range value {
				yield(upstream.Delta{Text: value[i : i+1]})
			}
			return upstream.Reply{}, nil
		}
		reply := ordered.NewObject()
		if anew = !r.NoTools; !anew {
			for _, name := range ordered.Trusted(r.Schema).List("required") {
				reply.Set(name.Text, ordered.Trusted([]byte(guess())))
			}
		}
		yield(upstream.Delta{Text: reply.JSON()})
		return upstream.Reply{}, nil
	})
	var settled []byte
	r := stream.Request{Schema: doc, Options: stream.Options{Attempts: 12, Settle: true, NoCoercion: !coerce}}
	for e, err := range (stream.Client{Model: model}).Stream(t.Context(), r) {
		switch {
		case anew || err != nil:
			return
		case e.Kind == stream.Reset && calls == 1 && rereads(s, value):
			settled = nil
		case e.Value != nil && !bytes.HasPrefix(e.Value, settled), e.Kind == stream.Done && len(settled) == len(e.Value):
			t.Fatalf("of %s, %s was settled, but it became %s", value, settled, e.Value)
		case e.Kind == stream.Partial:
			settled = bytes.Clone(e.Value[:e.Settled])
		}
	}
}

// rereads reports whether a filter guesses wrong about a value.
func rereads(s *schema.Schema, value []byte) bool {
	filter := s.NewFilter(true)
	filter.Update(value[:1], 0)
	filter.Update(value, 1)
	return filter.Resets() > 0
}

// FuzzInvalid holds the pointers against Validate: there is one exactly if the value fails.
// None comes twice.
func FuzzInvalid(f *testing.F) {
	schemaCases(f, func(t *testing.T, _ []byte, s *schema.Schema, values [][]byte) {
		for i, value := range values {
			final, coerce := value, i%3 > 0
			if coerce {
				final, _ = s.Coerce(value)
			}
			filter := s.NewFilter(coerce)
			schemaStream(t, filter, value, func([]byte) bool { return true })
			pointers := filter.Invalid()
			problems, _ := s.Validate(final)
			if (problems == nil) != (pointers == nil) || len(slices.Compact(slices.Sorted(slices.Values(pointers)))) < len(pointers) {
				t.Fatalf("%s, read as %s, has pointers %q and problems %v", value, final, pointers, problems)
			}
		}
	})
}

// FuzzInvalidRows checks each partial of a list of rows: a row that is closed has a pointer
// at or beneath it exactly if Validate has one.
func FuzzInvalidRows(f *testing.F) {
	for seed := range uint64(200) {
		f.Add(seed)
	}
	s, err := schema.Compile([]byte(crewSchema))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 4))
		value := crew(random, 1+random.IntN(7), 0.1).JSON()
		problems, _ := s.Validate(value)
		var pointers []string
		for e, err := range stream.Parse(trickleBody{io.NopCloser(bytes.NewReader(value)), 1 + int(seed%9)}, []byte(crewSchema), stream.Options{NoCoercion: true}) {
			if err != nil || e.Kind != stream.Partial {
				continue
			}
			pointers = append(pointers, e.Invalid...)
			open, growing := e.Open()
			for _, path := range containers("", ordered.Trusted(e.Value)) {
				under := func(pointer string) bool { return strings.HasPrefix(pointer+"/", path+"/") }
				fails := slices.ContainsFunc(problems, func(p schema.Problem) bool { return under(p.Path) })
				if closed := !growing || !under(open); closed && fails != slices.ContainsFunc(pointers, under) {
					t.Fatalf("%s of %s: pointers %q, problems %v", path, e.Value, pointers, problems)
				}
			}
		}
	})
}

// containers returns the pointers of the objects and arrays in v.
func containers(path string, v *ordered.Value) (paths []string) {
	if v.Kind < ordered.Array {
		return nil
	}
	for i, item := range v.Items {
		token := strconv.Itoa(i)
		if v.Kind == ordered.Object {
			token = v.Keys[i]
		}
		paths = append(paths, containers(ordered.Join(path, token), item)...)
	}
	return append(paths, path)
}
