//go:build !race

// These tests measure the heap on one goroutine, which the race detector only makes slow.

package stream_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A ledger is a host with a limit. If it audits, it compares what it has granted with the live heap.
type ledger struct {
	limit, held, peak, calls int

	audits        bool
	base, audited int // the heap at the start; held at the last audit
	heap, short   int // the greatest heap, and the most by which it passed what was held
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

func (l *ledger) audit() {
	if l.audits {
		heap := liveHeap() - l.base
		l.audited, l.heap, l.short = l.held, max(l.heap, heap), max(l.short, heap-l.held)
	}
}

func (l *ledger) Reserve(n int) bool {
	if l.calls++; l.held > 512<<10 && max(l.held-l.audited, n, -n) > l.held/6 {
		l.audit()
	}
	if l.held+n > l.limit {
		return false
	}
	l.held += n
	l.peak = max(l.peak, l.held)
	return true
}

func (l *ledger) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	l.audit()
	defer l.audit()
	reply, err := upstream.Generate(ctx, m, r, yield)
	return &reply, err
}

// A load is a request with the scripted answers to it.
type load struct {
	request stream.Request
	kind    upstream.DeltaKind // of the first answer
	answers []string
}

func (w load) run(t *testing.T, host *ledger) (*stream.Result, error) {
	t.Helper()
	calls := 0
	model := upstream.ModelFunc(func(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		text, d := w.answers[min(calls, len(w.answers)-1)], upstream.Delta{}
		if calls++; calls == 1 {
			if d.Kind = w.kind; d.Kind == upstream.Arguments {
				yield(upstream.Delta{Kind: upstream.CallStart, Name: "t"})
			}
		}
		for piece := ""; text != ""; text = text[len(piece):] {
			piece = text[:min(len(text), 200)]
			if d.Text = []byte(piece); !yield(d) {
				break
			}
		}
		return upstream.Reply{}, nil
	})
	w.request.Host = host
	if host.audits {
		host.base = liveHeap()
	}
	result, err := stream.Wait(stream.Client{Model: model}.Stream(t.Context(), w.request))
	if host.held != 0 {
		t.Errorf("%d bytes were not given back", host.held)
	}
	return result, err
}

func join(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

var fresh int // makes each schema new to the cache

// manyTools returns tools whose members each have a pattern of their own.
func manyTools(tools, members int, pattern string) (list []upstream.Tool) {
	for range tools {
		fresh++
		properties := join(members, func(i int) string { return fmt.Sprintf(`"m%d":{"pattern":"^%d_%d%s"}`, i, fresh, i, pattern) })
		list = append(list, upstream.Tool{Name: fmt.Sprint("t", fresh), Schema: []byte(`{"properties":{` + properties + `}}`)})
	}
	return list
}

const integers = `{"type":"array","items":{"type":"integer"}}`

func loads(size int) map[string]load {
	digits, numbers := strings.Repeat("1,", size/2), join(size/7, func(i int) string { return fmt.Sprint(100_000 + i) })
	tool := stream.Request{Tools: []upstream.Tool{{Name: "t", Schema: []byte(tableSchema)}}}
	text := func(schema string, answers ...string) load {
		return load{request: withSchema(schema), answers: answers}
	}
	keys := join(size/10, func(i int) string { return fmt.Sprintf(`"%x":1`, i) })
	return map[string]load{
		"records":           text(tableSchema, table(size/50)),
		"a call, repaired":  {tool, upstream.Arguments, []string{table(size/50, 9), `{"email":"a@example.org"}`}},
		"digits, repaired":  text(integers, "["+digits+`"x"]`, `{"item":1}`),
		"numbers, repaired": text(integers, `["x",`+numbers+"]", `{"item":1}`),
		"numbers in quotes": text(integers, "["+strings.Repeat(`"12",`, size/5)+"1]"),
		"numbers, trimmed":  text(`{"maxItems":3}`, "["+numbers+"]"),
		"unique numbers":    text(`{"type":"array","uniqueItems":true}`, "["+numbers+"]"),
		"a new answer":      text(`{"contains":{"const":0}}`, "["+numbers+"]", "["+numbers+",0]"),
		"small objects":     text(`{"items":{"$ref":"#"}}`, "["+strings.Repeat(`{"":0},`, size/7)+"1]"),
		"keys":              text(`{"additionalProperties":{"type":"integer"}}`, "{"+keys+"}"),
		"a repeated key":    text("", `{"a":1,"a":1,"b":[`+numbers+"]}"),
		"controls":          text("{}", `["`+strings.Repeat("a\x01", size/2)+`"]`),
		"prose":             {tool, upstream.Text, []string{strings.Repeat("Well, then. ", size/12)}},
		"reasoning":         {stream.Request{}, upstream.Reasoning, []string{strings.Repeat("Well, then. ", size/12), "[]"}},
	}
}

func TestReservedMemoryCoversTheHeap(t *testing.T) {
	const size, slack = 200 << 10, 512 << 10
	for name, w := range loads(size) {
		t.Run(name, func(t *testing.T) {
			host := &ledger{limit: 1 << 30, audits: true}
			if _, err := w.run(t, host); err != nil {
				t.Fatal(err)
			}
			t.Logf("reserved %d and used %d times the answer, in %d calls", host.peak/size, host.heap/size, host.calls)
			if host.short > slack || host.peak > 6*host.heap+4*slack || host.calls > 1500 {
				t.Errorf("reserved %d for a heap of %d in %d calls, at one time %d too few", host.peak, host.heap, host.calls, host.short)
			}
			_, err := w.run(t, &ledger{limit: host.peak * 9 / 10})
			if failure, _ := errors.AsType[*stream.Failure](err); failure == nil || failure.Code != stream.TooLarge || !errors.Is(err, stream.ErrTooLarge) {
				t.Errorf("with less memory: %v", err)
			}
		})
	}
}

func TestReservedMemoryCoversSchemas(t *testing.T) {
	var runs []stream.Run // so that none is collected while the next is measured
	defer func() { runtime.KeepAlive(runs) }()
	one := func(schema string) []upstream.Tool {
		fresh++
		return []upstream.Tool{{Name: "t", Schema: fmt.Appendf(nil, `{"title":"%d",%s}`, fresh, schema)}}
	}
	for name, tools := range map[string]func() []upstream.Tool{
		"counted classes": func() []upstream.Tool { return manyTools(1, 2000, `a[a-z]{1,1000}$`) },
		"counted groups":  func() []upstream.Tool { return manyTools(1, 50, `(a|bc){1,1000}$`) },
		"large classes":   func() []upstream.Tool { return manyTools(1, 10, `(\\pL\\d){1,100}$`) },
		"lookahead":       func() []upstream.Tool { return manyTools(1, 500, `(?=a)[a-z]+$`) },
		"listed values": func() []upstream.Tool {
			return one(`"enum":[` + join(40_000, func(i int) string { return fmt.Sprint(i) }) + "]")
		},
		"a union": func() []upstream.Tool {
			return one(`"oneOf":[` + join(500, func(i int) string { return fmt.Sprintf(`{"properties":{"k":{"const":%d},"s":{"type":"string"}}}`, i) }) + "]")
		},
		"long names": func() []upstream.Tool {
			return one(`"properties":{"` + strings.Repeat("n", 5000) + `":{"prefixItems":[` + join(500, func(int) string { return `{"type":"null"}` }) + "]}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := load{request: stream.Request{Tools: tools()}, answers: []string{"No."}}
			host := &ledger{limit: 1 << 30, base: liveHeap()}
			w.request.Host = host
			run, err := stream.Client{Model: upstream.ModelFunc(nil)}.Prepare(w.request)
			heap := liveHeap() - host.base
			t.Logf("reserved %d KB at most for %d KB", host.peak>>10, heap>>10)
			if runs = append(runs, run); err != nil || host.peak < heap {
				t.Fatalf("reserved %d for a heap of %d: %v", host.peak, heap, err)
			}
			w.request.Tools = tools()
			if _, err := w.run(t, &ledger{limit: host.peak / 2}); !errors.Is(err, stream.ErrTooLarge) {
				t.Errorf("with less memory: %v", err)
			}
		})
	}
}

func TestOrdinaryWorkIsNotRefused(t *testing.T) {
	const limit = 128 << 20
	lines := "[" + join(2600, func(int) string { return `"` + strings.Repeat("ten bytes ", 100) + `"` }) + "]"
	for name, w := range map[string]load{
		"2.6 MB under a counted pattern": {request: withSchema(`{"items":{"pattern":"^.{1,1000}$"}}`), answers: []string{lines}},
		"40 tools of 200 patterns":       {request: stream.Request{Tools: manyTools(40, 200, `a[a-z]{1,1000}$`)}, answers: []string{"No."}},
	} {
		if _, err := w.run(t, &ledger{limit: limit}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	host := &ledger{limit: limit}
	small := load{request: withSchema(tableSchema), answers: []string{table(30)}}
	for range 2 { // the second finds its schema in the cache
		*host = ledger{limit: limit}
		if _, err := small.run(t, host); err != nil {
			t.Fatal(err)
		}
	}
	if host.peak > 64<<10 || host.calls > 8 {
		t.Errorf("a small answer reserved %d bytes in %d calls", host.peak, host.calls)
	}
}
