package stream_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// speller is a scripted model that gives each of its answers a byte at a time.
func speller(answers ...upstream.Message) stream.Client {
	return stream.Client{Model: upstream.ModelFunc(func(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		answer := answers[0]
		answers = answers[min(1, len(answers)-1):]
		spell := func(d upstream.Delta, text string) {
			for i := range len(text) {
				d.Text = []byte{text[i]}
				yield(d)
			}
		}
		spell(upstream.Delta{}, answer.Text)
		for i, call := range answer.Calls {
			yield(upstream.Delta{Kind: upstream.CallStart, ID: call.ID, Name: call.Name})
			spell(upstream.Delta{Kind: upstream.Arguments, Index: i}, call.Arguments)
		}
		return upstream.Reply{}, nil
	})}
}

var settle = stream.Options{Settle: true}

func settling(schema string) stream.Request {
	r := withSchema(schema)
	r.Options = settle
	return r
}

func (s session) wantSettled(t *testing.T, settled string, invalid ...string) {
	t.Helper()
	if s.result == nil || !strings.HasPrefix(string(s.result.Value), settled) {
		t.Fatalf("failure %v, result %+v", s.failure, s.result)
	}
	if got := slices.MaxFunc(s.settled, func(a, b string) int { return len(a) - len(b) }); got != settled || !slices.Equal(s.invalid, invalid) {
		t.Errorf("settled %s with %q invalid,\n   want %s with %q; done %s", got, s.invalid, settled, invalid, s.result.Value)
	}
}

// around is the schema of a closed object with the member v between two others.
func around(v string) string {
	return `{"type":"object","additionalProperties":false,"required":["a","v"],"properties":{"a":{"type":"integer"},"v":` + v + `,"z":{"type":"integer"}}}`
}

const (
	anInteger = `{"type":"integer"}`
	aString   = `{"type":"string"}`
	aPoint    = `{"type":"object","required":["x","y"],"properties":{"x":{"type":"integer"},"y":{"type":"integer"}}}`
	aPet      = `{"oneOf":[{"type":"object","required":["kind","lives"],"properties":{"kind":{"const":"cat"},"name":{"type":"string"},"lives":{"type":"integer"}}},` +
		`{"type":"object","required":["kind"],"properties":{"kind":{"const":"dog"},"name":{"type":"string"}}}]}`
)

func TestSettledStopsAtEachKindOfFault(t *testing.T) {
	const all = "all but the root's closer"
	for _, c := range []struct{ name, schema, v, reply, settled, invalid string }{
		{"none", aString, `"fine"`, "", all, ""},
		{"wrong type", anInteger, `"two"`, `{"v":2}`, "", "/v"},
		{"enum", `{"enum":["x"]}`, `"y"`, `{"v":"x"}`, "", "/v"},
		{"bound", `{"minimum":3}`, `1`, `{"v":3}`, "", "/v"},
		{"format", `{"format":"email"}`, `"ada"`, `{"v":"a@b.org"}`, "", "/v"},
		{"pattern", `{"pattern":"^x"}`, `"ada"`, `{"v":"x"}`, "", "/v"},
		{"too long", `{"type":"string","maxLength":3}`, `"longer"`, `{"v":"ok"}`, "", "/v"},
		{"too short", `{"type":"string","minLength":3}`, `"ab"`, `{"v":"xyz"}`, "", "/v"},
		{"within its length", `{"type":"string","maxLength":3}`, `"abc"`, "", all, ""},
		{"missing member", aPoint, `{"y":2}`, `{"x":1}`, `,"v":{"y":2`, "/v/x"},
		{"bad element", `{"items":` + anInteger + `}`, `[1,"b",3]`, `{"v_item":2}`, `,"v":[1`, "/v/1"},
		{"stray member", anInteger, `2,"w":"x"`, "", `,"v":2`, "/w"},
		{"misnamed member", anInteger, `2,"zed":5`, `{"name_for_zed":null}`, `,"v":2`, "/zed"},
		{"undeclared member that stays", aPoint, `{"x":1,"n":0,"y":2}`, "", `,"v":{"x":1`, ""},
		{"too many elements", `{"maxItems":2}`, `[1,2,3,4]`, "", `,"v":[1,2`, "/v"},
		{"repeated element", `{"type":"array","uniqueItems":true}`, `["ab","c","ab","d"]`, "", `,"v":["ab","c"`, "/v"},
		{"unique elements", `{"type":"array","uniqueItems":true}`, `[{"n":1},{"n":2}]`, "", all, ""},
		{"multipleOf", `{"multipleOf":5}`, `7`, `{"v":5}`, "", "/v"},
		{"multipleOf met", `{"multipleOf":5}`, `10`, "", all, ""},
		{"if and then", `{"if":{"required":["y"]},"then":{"properties":{"x":{"const":0}}}}`, `{"x":1,"y":2}`, `{"x":0}`, "", "/v/x"},
		{"not", `{"type":"string","not":{"const":"ab"}}`, `"ab"`, `{"v":"c"}`, "", "/v"},
		{"two branches of oneOf", `{"oneOf":[{"minimum":1},{"minimum":2}]}`, `3`, `{"v":1}`, "", "/v"},
		{"tagged union", aPet, `{"name":"Tom","kind":"cat","lives":"many"}`, `{"lives":9}`, `,"v":{"name":"Tom","kind":"cat"`, "/v/lives"},
		{"untagged union", `{"anyOf":[` + aPoint + `,{"type":"object","required":["r"]}]}`, `{"x":1}`, `{"y":1}`, "", "/v/y"},
		{"number in quotes", anInteger, `"42"`, "", `,"v":42,"z":3`, ""},
		{"currency", `{"type":"number"}`, `"$7.25"`, "", "", ""},
		{"misspelt key", aPoint, `{"x":1,"Y":2}`, "", `,"v":{"x":1`, ""},
		{"extra wrapper", aPoint, `{"data":{"x":1,"y":2}}`, "", `,"v":{`, ""},
		{"missing list", `{"type":"array","items":` + aPoint + `}`, `{"x":1,"y":2}`, "", "", ""},
		{"repeated key", aString, `"b","a":1`, "", `,"v":"b"`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := `{"a":1,"v":` + c.v + `,"z":3}`
			want := `{"a":1` + c.settled
			if c.settled == all {
				want = text[:len(text)-1]
			}
			s := watch(t, speller(upstream.Message{Text: text}, upstream.Message{Text: c.reply}).Stream(t.Context(), settling(around(c.schema))))
			s.wantSettled(t, want, strings.Fields(c.invalid)...)
		})
	}
}

func TestSettledSurvivesMending(t *testing.T) {
	const schema = `{"type":"object","properties":{"s":` + aString + `,"n":` + anInteger + `,"tags":{"type":"array","items":` + aString + `}}}`
	for _, text := range []string{
		`{"s":"C:\new\docs","n":1}`,
		`{"s":"see \frac{1}{2} and \theta or \alpha","n":1}`,
		`{"s":"a \times b \cdot c","n":1}`,
		`{"s":"one, "n":1}`,
		"{\"s\":\"one,\n\"n\":1}",
		`{"s":"x","n":8,300}`,
		`{"tags":["a","b","n":1}`,
		`{"s":"x"},"n":1}`,
		`{s: 'it', n: 1,}`,
	} {
		var settled string
		for e, err := range speller(upstream.Message{Text: text}).Stream(t.Context(), settling(schema)) {
			if err != nil || e.Kind == stream.Done && (len(settled) < len(`{"s":"`) || !strings.HasPrefix(string(e.Value), settled)) {
				t.Errorf("%s: %s was settled, and the ending is %s, %v", text, settled, e.Value, err)
			}
			if e.Settled > len(settled) { // across resets too
				if !strings.HasPrefix(string(e.Value), settled) {
					t.Errorf("%s: %s was settled, but became %s", text, settled, e.Value)
				}
				settled = string(e.Value[:e.Settled])
			}
		}
	}
}

func TestSettledAmongProse(t *testing.T) {
	const value = `{"name":"Ada"}`
	for text, settles := range map[string]bool{
		"%s":                    true,
		"```json\n%s\n```":      true,
		"Here is the JSON:\n%s": true,
		"Sure! Here it is, in the format of the schema:\n\n```json\n%s\n```\nAnything else?": true,
		"<think>Maybe {\"name\":\"Bo\"}, for example.</think>%s":                             true,
		"It is %s":              false,
		"My first attempt:\n%s": false,
		"```python\n%s\n```":    false,
		strings.Repeat("The user wants a name. ", 20) + "\n%s": false,
	} {
		want := ""
		if settles {
			want = value[:len(value)-1]
		}
		t.Run(text, func(t *testing.T) {
			watch(t, speller(upstream.Message{Text: fmt.Sprintf(text, value)}).Stream(t.Context(), stream.Request{Options: settle})).wantSettled(t, want)
		})
	}
}

func TestOrdinaryAnswersSettleAsTheyArrive(t *testing.T) {
	const (
		pydantic = `{"$defs":{"Line":{"type":"object","title":"Line","additionalProperties":false,"required":["text","price"],"properties":{` +
			`"text":{"type":"string","minLength":1},"price":{"type":"number"},"note":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null}}},"Pet":` + aPet + `},` +
			`"type":"object","required":["lines"],"properties":{"state":{"enum":["paid","due"]},"pet":{"anyOf":[{"$ref":"#/$defs/Pet"},{"type":"null"}]},` +
			`"lines":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/Line"}},{"type":"null"}]},` +
			`"meta":{"type":"object","propertyNames":{"type":"string"},"additionalProperties":{"type":"string"}}}}`
		answer = `{"state":"due","lines":[{"text":"Two kettles, both of them red.\nOne is \"new\".","price":1250.5,"note":"Deliver them to the back door"}],` +
			`"pet":{"kind":"dog","name":"Rex the third of that name"},"meta":{"source":"A letter that came on Monday"}}`
	)
	for _, schema := range []string{pydantic, ""} {
		s := watch(t, speller(upstream.Message{Text: answer}).Stream(t.Context(), settling(schema)))
		s.wantSettled(t, answer[:len(answer)-1])
		for i, partial := range s.partials {
			if lag := len(strings.TrimRight(partial, `"]}`)) - len(s.settled[i]); lag > len(`,"price":1250.5`) {
				t.Errorf("only %s of %s is settled", s.settled[i], partial)
			}
		}
	}
}

func TestSettledParts(t *testing.T) {
	call := func(arguments string) upstream.Call {
		return upstream.Call{ID: "c", Name: "plot", Arguments: arguments}
	}
	const head, point = `{"type":"tool_call","id":"c","name":"plot"`, `{"x":1,"y":2}`
	second := upstream.Call{ID: "d", Name: "plot", Arguments: `{"x":"a","y":2}`}
	for _, c := range []struct {
		name, schema     string
		answer           upstream.Message
		settled, invalid string
	}{
		{"text and a call", "", upstream.Message{Text: "On it. ", Calls: []upstream.Call{call(point)}}, `[{"type":"text","text":"On it. "},` + head + `,"arguments":{"x":1,"y":2`, ""},
		{"only text", "", upstream.Message{Text: "No need.\n"}, `[{"type":"text","text":"No need.`, ""},
		{"a second call", "", upstream.Message{Calls: []upstream.Call{call(point), second}}, `[` + head + `,"arguments":{"x":1,"y":2`, "/1/arguments/x"},
		{"no arguments", "", upstream.Message{Calls: []upstream.Call{call(""), {ID: "d", Name: "plot", Arguments: point}}}, `[` + head, "/0/arguments/x /0/arguments/y"},
		{"an answer", aPoint, upstream.Message{Text: point}, `[{"type":"json","value":{"x":1,"y":2`, ""},
		{"a remark", aPoint, upstream.Message{Text: "I will plot:\n" + point, Calls: []upstream.Call{call(point)}}, "", ""},
		{"a call in the text", "", upstream.Message{Text: "On it.\n<tool_call>" + `{"name":"plot","arguments":` + point + "}</tool_call>"}, `[{"type":"text","text":"On it.`, ""},
		{"a call as the answer", `{"properties":{"name":{}}}`, upstream.Message{Text: `{"name":"plot","arguments":` + point + "}"}, "", ""},
		{"reasoning", "", upstream.Message{Text: "<think>Hm.</think>On it.", Calls: []upstream.Call{call(point)}}, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := stream.Request{Schema: []byte(c.schema), Tools: []upstream.Tool{{Name: "plot", Schema: []byte(aPoint)}}, Options: settle}
			s := watch(t, speller(c.answer, upstream.Message{Text: point}).Stream(t.Context(), r))
			if c.name == "a remark" { // once it is known to be one, it is text like any other
				s.settled = s.settled[:slices.IndexFunc(s.partials, func(p string) bool { return strings.Contains(p, "plot") })]
			}
			s.wantSettled(t, c.settled, strings.Fields(c.invalid)...)
		})
	}
}

func TestInvalid(t *testing.T) {
	t.Run("a new answer takes the pointers back", func(t *testing.T) {
		s := watch(t, speller(upstream.Message{Text: `{"x":1,"y":"b"`}, upstream.Message{Text: `{"x":1,"y":2}`}).Stream(t.Context(), settling(aPoint)))
		s.wantDone(t, `{"x":1,"y":2}`, 2)
		if s.invalid != nil {
			t.Errorf("%q stand", s.invalid)
		}
	})
	t.Run("among many required names", func(t *testing.T) {
		var names, members []string
		for i := range 200 {
			names, members = append(names, fmt.Sprintf(`"n%03d"`, i)), append(members, fmt.Sprintf(`"n%03d":0`, i))
		}
		text := "{" + strings.Join(slices.Delete(members, 130, 131), ",") + "}"
		s := watch(t, speller(upstream.Message{Text: text}, upstream.Message{Text: `{"n130":1}`}).Stream(t.Context(), settling(`{"required":[`+strings.Join(names, ",")+`]}`)))
		s.wantSettled(t, text[:len(text)-1], "/n130")
	})
	t.Run("past the cap, the root stands for the rest and nothing closes", func(t *testing.T) {
		key := strings.Repeat("k", 1000)
		r := stream.Request{Schema: []byte(`{"additionalProperties":{"items":` + aPoint + `}}`), Options: stream.Options{Attempts: 1, Settle: true}}
		s := watch(t, speller(upstream.Message{Text: `{"` + key + `":[` + strings.Repeat("{},", 5000) + "{}]}"}).Stream(t.Context(), r))
		rows := strings.Count(s.partials[len(s.partials)-1], "{}")
		if n := len(s.invalid); n > 30 || s.invalid[n-1] != "" || (n-1)/2 < rows-1 {
			t.Errorf("%d pointers for %d rows, ending in %.20q", n, rows, s.invalid[n-1])
		}
	})
}
