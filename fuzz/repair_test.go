package fuzz

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const crewSchema = `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{"note":{"type":"string"},
"rows":{"type":"array","maxItems":6,"minItems":2,"items":{"type":"object","required":["id","role"],"additionalProperties":false,"properties":{
"id":{"type":"integer","minimum":0},"role":{"enum":["cook","mate"]},"bio":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}}}}`

// crew returns a value for crewSchema, in which each member is spoiled with that chance.
func crew(random *rand.Rand, rows int, chance float64) *ordered.Value {
	pick := func(good string, bad ...string) *ordered.Value {
		if random.Float64() < chance {
			good = bad[random.IntN(len(bad))]
		}
		value, _ := ordered.Parse([]byte(good))
		return value
	}
	list := ordered.NewArray()
	for range rows {
		list.Items = append(list.Items, ordered.NewObject("id", pick(strconv.Itoa(random.IntN(3)), "-1", `"x"`, "", "[1,2]"),
			"role", pick(`"cook"`, `"chef"`, "", "null"), "tags", pick(`["a","b"]`, `["a",1]`, `{"all":[{"a":1}]}`, ""), "job", pick("", `"j"`, `[{"a":1}]`)))
	}
	return ordered.NewObject("rows", list, "note", pick(`"n"`, "1", ""))
}

// FuzzRepair has a hostile model answer each request for a repair. A result passes the
// schema, has lost no row, and differs from the first answer only where a fix says so.
// If no new answer was asked for, it differs only where that answer was wrong.
func FuzzRepair(f *testing.F) {
	for seed := range uint64(1500) {
		f.Add(seed, `{"id":1}`, seed%3 == 0)
	}
	compiled, err := schema.Compile([]byte(crewSchema))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, seed uint64, junk string, asCall bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, anew := crew(random, 1+random.IntN(7), 0.08), false
		message := func(text string, asCall bool) upstream.Message {
			if asCall {
				return upstream.Message{Calls: []upstream.Call{{ID: "a", Name: "save", Arguments: text}}}
			}
			return upstream.Message{Text: text}
		}
		hostile := upstream.ModelFunc(func(_ context.Context, r upstream.Request, _ func(upstream.Delta) bool) (upstream.Reply, error) {
			anew = anew || !r.NoTools
			reply := crew(random, []int{len(first.List("rows")), 2 + random.IntN(5)}[random.IntN(2)], 0.01)
			if r.NoTools && random.IntN(4) > 0 {
				for _, name := range ordered.Trusted(r.Schema).List("required") {
					value, _ := ordered.Parse([]byte([]string{"1", `"mate"`, `"bio"`, "[]", junk, "2", `"mate"`, "null"}[random.IntN(8)]))
					reply.Put(name.Text, value)
				}
			}
			return upstream.Reply{Message: message(string(reply.JSON()), asCall && !r.NoTools)}, nil
		})
		draft := message(string(first.JSON()), asCall)
		r := stream.Request{Draft: draft.Text, DraftCalls: draft.Calls, Options: stream.Options{Attempts: 6, NoCoercion: true}}
		root := ""
		if r.Schema = []byte(crewSchema); asCall {
			r.Schema, r.Tools, root = nil, []upstream.Tool{{Name: "save", Schema: r.Schema}}, "/0/arguments"
		}
		result, err := stream.Wait(stream.Client{Model: hostile}.Stream(t.Context(), r))
		if err != nil || result.FixCount > len(result.Fixes) {
			return
		}
		last := ordered.Trusted(result.Value).At(ordered.Split(root)...)
		if problems, _ := compiled.Validate(last.JSON()); problems != nil || len(last.List("rows")) < min(len(first.List("rows")), 6) {
			t.Fatalf("%s ended as %s: %v", first.JSON(), last.JSON(), problems)
		}
		problems, _ := compiled.Validate(first.JSON())
		for _, path := range differences("", first, last) {
			under := func(outer string) bool { return strings.HasPrefix(path+"/", outer+"/") }
			listed := slices.ContainsFunc(result.Fixes, func(f partialjson.Fix) bool { return under(strings.TrimPrefix(f.Path, root)) })
			wrong := slices.ContainsFunc(problems, func(p schema.Problem) bool {
				moved := p.Keyword == "additionalProperties" && first.At(ordered.Split(p.Path)...).Equal(last.At(ordered.Split(path)...))
				return under(p.Path) && (p.Keyword != "maxItems" || path == "/rows/6") || moved
			})
			if !listed || !anew && !wrong {
				t.Fatalf("%s\nended as %s\nwith %s changed; fixes %v", first.JSON(), last.JSON(), path, result.Fixes)
			}
		}
	})
}

// differences returns the paths of the innermost values in which a and b differ.
func differences(path string, a, b *ordered.Value) (paths []string) {
	if a.Equal(b) {
		return nil
	}
	if a == nil || !b.Is(a.Kind) || a.Kind < ordered.Array {
		return []string{path}
	}
	tokens := slices.Concat(a.Keys, b.Keys)
	for i := 0; a.Kind == ordered.Array && i < max(len(a.Items), len(b.Items)); i++ {
		tokens = append(tokens, fmt.Sprint(i))
	}
	for _, token := range tokens {
		paths = append(paths, differences(ordered.Join(path, token), a.At(token), b.At(token))...)
	}
	return paths
}
