package extract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

var partNumber = regexp.MustCompile(`The text is part (\d+) of`)

// scripted returns a job and a document of len(parts) parts. The model gives
// each part its answer, the first part last, and all other requests later's in turn.
func scripted(t *testing.T, schema string, parts []string, later ...string) (Job, string, *[]string) {
	var asked []string
	model := httptest.NewServer(replay.Func(func(body []byte) replay.Answer {
		answer := replay.Answer{Usage: upstream.Usage{OutputTokens: 1}}
		if match := partNumber.FindSubmatch(body); match != nil {
			n, _ := strconv.Atoi(string(match[1]))
			if answer.Text = parts[n-1]; n == 1 {
				time.Sleep(10 * time.Millisecond)
			}
		} else if asked = append(asked, string(body)); len(later) > 0 {
			answer.Text = later[min(len(asked), len(later))-1]
		}
		return answer
	}))
	t.Cleanup(model.Close)
	document := ""
	for i := range parts {
		document += fmt.Sprintf("Page %d says\r\nthat it is v%[1]d.\r\n\r\n", i+1)
	}
	return Job{
		Client: stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}, PartSize: 30,
		Request: func(text string) (stream.Request, error) {
			return stream.Request{Model: "m", Prompt: text, Schema: json.RawMessage(schema)}, nil
		},
	}, document, &asked
}

const report = `{"type":"object","required":["title","rows"],"additionalProperties":false,"properties":{
	"title":{"type":"string"}, "kind":{"enum":["a","b"]}, "note":{"type":["string","null"]},
	"owner":{"$ref":"#/$defs/person"},
	"rows":{"type":"array","minItems":2,"items":{"$ref":"#/$defs/person"}},
	"tags":{"type":"array","uniqueItems":true,"maxItems":3},
	"at":{"type":"array","prefixItems":[{"type":"number"},{"type":"number"}]}},
	"$defs":{"person":{"type":"object","required":["n","m"],"properties":{"n":{"type":"integer"},"m":{"type":"integer"}}}}}`

func TestRun(t *testing.T) {
	const a, b = `{"n":1,"m":1}`, `{"n":2,"m":12345678901234567890}`
	const rows = `"rows":[` + a + `,` + b + `]`
	for name, c := range map[string]struct {
		schema       string
		parts, later []string
		want, fixes  string
	}{
		"rows in order, repeats kept": {
			report, []string{`{"rows":[` + a + `]}`, `{}`, `{` + rows + `,"title":"T"}`}, nil,
			`{"title":"T","rows":[` + a + `,` + a + `,` + b + `]}`, "",
		},
		"silence yields": {
			report, []string{`{"title":null,"kind":null,"note":null,"rows":null}`, `{"title":"T",` + rows + `}`, `{"title":"","owner":null}`}, nil,
			`{"title":"T","note":null,` + rows + `}`, "",
		},
		"nested objects, unique items, tuples": {
			report, []string{`{"owner":{"m":1},"tags":["x","y"],"at":[1,2],"title":"T"}`, `{"owner":{"n":1,"m":null},"tags":["y","z"],"at":[1,2],"title":"T",` + rows + `}`}, nil,
			`{"title":"T","owner":` + a + `,` + rows + `,"tags":["x","y","z"],"at":[1,2]}`, "",
		},
		"an object that no part knew": {
			report, []string{`{"title":"T","owner":{"n":null,"m":null}}`, `{"owner":{},` + rows + `}`}, nil, `{"title":"T",` + rows + `}`, "",
		},
		"required members that no part knew": {
			`{"required":["a","b","c","d"],"properties":{"a":{"type":"array"},"b":{"anyOf":[{"$ref":"#/$defs/x"},{"type":"null"}]},
				"c":{"type":"object","properties":{"z":{"type":"string"}}},"d":{"anyOf":[{"$ref":"#/$defs/x"},{"type":"null"}]}},
				"$defs":{"x":{"type":"object","required":["y"],"properties":{"y":{"type":"string"},"z":{"type":"string"}}}}}`,
			[]string{`{"a":null,"b":{"y":null},"c":{"z":null}}`, `{"d":{"y":"Y","z":null}}`}, nil, `{"a":[],"b":null,"c":{},"d":{"y":"Y"}}`, "",
		},
		"root array":  {`{"type":"array","minItems":3}`, []string{`[1]`, `[]`, `[1,2]`}, nil, `[1,1,2]`, ""},
		"root scalar": {`{"type":"integer"}`, []string{`1`, `2`}, []string{`{"value":3}`, `{"value":2}`}, `2`, "conflict_settled "},
		"a conflict that the text settles": {
			report, []string{`{"title":"v9"}`, `{"title":"v2",` + rows + `}`}, nil, `{"title":"v2",` + rows + `}`, "conflict_settled /title",
		},
		"a root scalar that a part does not mention": {`{"type":"integer"}`, []string{`null`, `2`}, nil, `2`, ""},
		"a line break or a capital settles no conflict": {
			report, []string{`{"title":"says that it is v1"}`, `{"title":"v2",` + rows + `}`, `{"title":"PAGE 3"}`}, []string{`{"/title":"says that it is v1"}`},
			`{"title":"says that it is v1",` + rows + `}`, "conflict_settled /title",
		},
		"a repair supplies only what is missing": {
			report, []string{`{` + rows + `}`, `{}`}, []string{`{"title":"T","kind":"a","note":"invented"}`}, `{"title":"T",` + rows + `}`, "merge_repaired /title",
		},
		"conflicts": {
			report, []string{`{"title":"v1","owner":` + a + `}`, `{"title":"v2","owner":{"n":2},` + rows + `}`},
			[]string{`{"/title":"v2"}`, `{"/owner/n":1}`},
			`{"title":"v2","owner":` + a + `,` + rows + `}`, "conflict_settled /title,conflict_settled /owner/n",
		},
		"a repair may not drop a row": {
			report, []string{`{` + rows + `}`, `{"rows":[` + a + `]}`},
			[]string{`{"title":"T",` + rows + `}`},
			`{"title":"T","rows":[` + a + `,` + b + `,` + a + `]}`, "merge_repaired /title",
		},
		"nor change one": {
			report, []string{`{` + rows + `}`, `{}`},
			[]string{`{"title":"T","rows":[` + a + `,` + a + `]}`},
			`{"title":"T",` + rows + `}`, "merge_repaired /title",
		},
		"a list too long is shortened openly": {
			report, []string{`{"title":"T",` + rows + `,"tags":[1,2]}`, `{"tags":[3,4]}`},
			nil, `{"title":"T",` + rows + `,"tags":[1,2,3]}`, "rows_dropped /tags",
		},
	} {
		t.Run(name, func(t *testing.T) {
			job, document, _ := scripted(t, c.schema, c.parts, c.later...)
			result, err := job.Run(t.Context(), document)
			if err != nil {
				t.Fatal(err)
			}
			var fixes []string
			for _, fix := range result.Fixes {
				fixes = append(fixes, fix.Kind+" "+fix.Path)
			}
			if string(result.Value) != c.want || strings.Join(fixes, ",") != c.fixes {
				t.Errorf("got %s %q\nwant %s %q", result.Value, fixes, c.want, c.fixes)
			}
			if calls := len(c.parts) + len(c.later); result.Calls != calls || result.Usage.OutputTokens != calls {
				t.Errorf("%d attempts and %v, want %d", result.Attempts, result.Usage, calls)
			}
		})
	}
}

func TestConflictsComeWithTheirPassages(t *testing.T) {
	job, document, asked := scripted(t, `{"properties":{"v":{}}}`, []string{`{"v":"v1"}`, `{}`, `{"v":"v3"}`}, `{"/v":"v3"}`)
	if _, err := job.Run(t.Context(), document); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{`Page 1 says\nthat`: true, "Page 2": false, "Page 3": true, `part 3: \"v3\"`: true} {
		if strings.Contains((*asked)[0], text) != want {
			t.Errorf("%q in %s: %v", text, (*asked)[0], !want)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		parts, later []string
		want         string
	}{
		"a row keeps its rules":      {[]string{`{}`, `{"rows":[{"n":1}]}`, `{}`}, nil, "invalid: part 2 of 3 (lines 4-5): /rows/0/m"},
		"unsettled":                  {[]string{`{"title":"v1"}`, `{"title":"v2"}`}, []string{"Who knows."}, "no_json: settling"},
		"a new answer changes a row": {[]string{`{"title":"a"}`, `{"rows":[{"n":1,"m":1}]}`}, []string{`{"title":"a","rows":[{"n":2,"m":1},{"n":3,"m":1}]}`}, "invalid: the merged value: its repair changed /rows/0/n"},
		"incomplete":                 {[]string{`{}`, `{}`}, []string{`{}`}, "invalid: the merged value: "},
	} {
		job, document, _ := scripted(t, report, c.parts, c.later...)
		_, err := job.Run(t.Context(), document)
		if failure, ok := errors.AsType[*stream.Failure](err); !ok || !strings.HasPrefix(err.Error(), c.want) || failure.Usage.OutputTokens < 3 {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestCancelled(t *testing.T) {
	job, document, _ := scripted(t, `{}`, slices.Repeat([]string{`[]`}, 20))
	ctx, cancel := context.WithCancel(t.Context())
	job.Concurrency, job.Progress = 1, func(int, int) { cancel() }
	_, err := job.Run(ctx, document)
	if failure, ok := errors.AsType[*stream.Failure](err); !ok || failure.Code != stream.Cancelled {
		t.Errorf("got %v", err)
	}
}

func TestCheckSeesOnlyTheWhole(t *testing.T) {
	job, document, _ := scripted(t, `{}`, []string{`[1]`, `[5]`}, `[1]`, `[1,2]`)
	job.Request = func(text string) (stream.Request, error) {
		return stream.Request{Model: "m", Prompt: text, Schema: []byte(`{"type":"array"}`), Check: func(value json.RawMessage) error {
			if string(value) == `[1,5]` {
				return errors.New("too much")
			}
			return nil
		}}, nil
	}
	if result, err := job.Run(t.Context(), document); err != nil || string(result.Value) != `[1,2]` {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestShortDocumentIsOneRequest(t *testing.T) {
	job, _, asked := scripted(t, `{"required":["a"]}`, nil, `{"a":1}`)
	if _, err := job.Run(t.Context(), "Short."); err != nil || len(*asked) != 1 || !strings.Contains((*asked)[0], `"required":["a"]`) {
		t.Errorf("%v after %q", err, *asked)
	}
}

func TestRefusals(t *testing.T) {
	job, _, asked := scripted(t, `{}`, nil)
	if _, err := job.Run(t.Context(), " \r\n"); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("a blank document: %v", err)
	}
	job.Request = func(string) (stream.Request, error) {
		return stream.Request{Model: "m", Prompt: "Extract.", Schema: []byte(`{}`)}, nil
	}
	if _, err := job.Run(t.Context(), "Text."); err == nil || len(*asked) > 0 {
		t.Errorf("a prompt without the text: %v", err)
	}
}

func TestPartSchema(t *testing.T) {
	for name, c := range map[string]struct{ schema, passes, fails string }{
		"row refers to the root": {
			`{"type":"object","required":["a"],"properties":{"kids":{"type":"array","items":{"$ref":"#"}}}}`,
			`{"kids":[{"a":1}]}`, `{"kids":[{}]}`,
		},
		"row refers to a member": {
			`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"p":{"type":"object","required":["a"]},"l":{"items":{"$ref":"#/properties/p"}}}}`,
			`{"p":{},"l":[{"a":1}]}`, `{"l":[null]}`,
		},
		"recursive member": {
			`{"type":"object","required":["a"],"properties":{"a":{"type":"integer"},"next":{"$ref":"#"}}}`,
			`{"next":{"next":{}}}`, `{"next":{"a":"x"}}`,
		},
		"members named like keywords": {
			`{"required":["required"],"properties":{"required":{"type":"boolean"},"$ref":{"const":{"$ref":"x"}}}}`,
			`{"$ref":{"$ref":"x"}}`, `{"required":1}`,
		},
		"union": {
			`{"oneOf":[{"type":"object","required":["a"]},{"type":"object","required":["b"]}]}`, `{}`, `1`,
		},
		"anchor": {
			`{"type":"array","minItems":2,"items":{"$ref":"#row"},"$defs":{"r":{"$anchor":"row","type":"integer"}}}`, `[1]`, `["x"]`,
		},
	} {
		text := partSchema(ordered.Trusted([]byte(c.schema)))
		s, err := schema.Compile(text)
		if err != nil {
			t.Errorf("%s: %s: %v", name, text, err)
			continue
		}
		passed, _ := s.Validate([]byte(c.passes))
		failed, _ := s.Validate([]byte(c.fails))
		if len(passed) > 0 || len(failed) == 0 {
			t.Errorf("%s: %s gives %v and %v", name, text, passed, failed)
		}
	}
}

func TestEveryBlankOfALargeFormIsFilled(t *testing.T) {
	properties, required, want := ordered.NewObject(), ordered.NewArray(), ordered.NewObject()
	for i := range 300 {
		name, kind, blank := fmt.Sprint("p", i), `{"type":"array"}`, `[]`
		if i%2 == 0 {
			kind, blank = `{"type":["string","null"]}`, `null`
		}
		properties.Set(name, ordered.Trusted([]byte(kind)))
		want.Set(name, ordered.Trusted([]byte(blank)))
		required.Items = append(required.Items, ordered.Str(name))
	}
	job, document, asked := scripted(t, string(ordered.NewObject("properties", properties, "required", required).JSON()), []string{`{}`, `{}`})
	result, err := job.Run(t.Context(), document)
	if err != nil || len(*asked) > 0 || string(result.Value) != string(want.JSON()) {
		t.Errorf("after %d repairs: %v, %.200v", len(*asked), err, result)
	}
}
