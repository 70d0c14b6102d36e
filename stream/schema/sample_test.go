package schema

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

// One odd element among many good ones must be found, wherever it stands.
func TestSampleMissesNoFault(t *testing.T) {
	for _, c := range []struct{ items, good, other, bad string }{
		{`{"type":"string"}`, `"a"`, `"b"`, `1`},
		{`{"type":"integer"}`, `1`, `2.0`, `2.5`},
		{`{"type":"integer"}`, `1`, `2e1`, `2e-1`},
		{`{"type":"number"}`, `1`, `2e9`, `1e1001`},
		{`{"minimum":1}`, `5`, `1`, `0.99`},
		{`{"exclusiveMaximum":9}`, `5`, `8.99`, `9`},
		{`{"maximum":9007199254740992}`, `5`, `9007199254740992`, `9007199254740993`},
		{`{"minimum":0}`, `5`, `0`, `-1e-400`},
		{`{"multipleOf":2}`, `2`, `8`, `5`},
		{`{"minLength":2}`, `"abc"`, `"ab"`, `"\n"`},
		{`{"maxLength":2}`, `"a"`, `"éé"`, `"abc"`},
		{`{"enum":["a","b"]}`, `"a"`, `"b"`, `"c"`},
		{`{"enum":["a","b","cc"],"maxLength":1}`, `"a"`, `"b"`, `"cc"`},
		{`{"enum":[[1],[2,2]]}`, `[1]`, `[2,2]`, `[1,1]`},
		{`{"format":"date"}`, `"2031-01-02"`, `"2031-02-28"`, `"2031-02-31"`},
		{`{"pattern":"^a"}`, `"a"`, `"ab"`, `"b"`},
		{`{"anyOf":[{"minimum":1,"type":"number"},{"type":"null"}]}`, `3`, `null`, `0`},
		{`{"anyOf":[{"maximum":1},{"minimum":3}]}`, `1`, `3`, `2`},
		{`{"type":"integer","minimum":1,"nullable":true}`, `3`, `null`, `0`},
		{`{"oneOf":[{"properties":{"k":{"const":"a"},"n":{"minimum":5}}},{"properties":{"k":{"const":"b"},"n":{"maximum":1}}}]}`,
			`{"k":"a","n":5}`, `{"k":"b","n":1}`, `{"k":"b","n":5}`},
		{`{"minItems":2}`, `[1,1]`, `[1,1,1]`, `[1]`},
		{`{"items":{},"maxItems":2}`, `[1,1]`, `[1]`, `[1,1,1]`},
		{`{"items":{},"uniqueItems":true}`, `[1,2]`, `[1]`, `[1,1]`},
		{`{"required":["a","b"],"additionalProperties":{}}`, `{"c":1,"a":1,"b":1}`, `{"a":1,"b":1}`, `{"a":1,"c":1}`},
		{`{"additionalProperties":{"minimum":1}}`, `{"a":2,"b":3}`, `{}`, `{"a":2,"b":0}`},
		{`{"properties":{"a\"":{}},"additionalProperties":false}`, `{"a\"":1}`, `{}`, `{"a\"":1,"b":1}`},
		{`{"maxProperties":1,"additionalProperties":{}}`, `{"a":1}`, `{}`, `{"a":1,"b":1}`},
		{`{"type":"array","items":{"$ref":"#/items"}}`, `[[],[]]`, `[[[]]]`, `[[],[1]]`},
	} {
		s := mustCompile(t, `{"items":`+c.items+`}`)
		good := slices.Repeat([]string{c.good, c.good, c.good, c.other}, 100)
		list := func(items []string) []byte { return []byte("[" + strings.Join(items, ",") + "]") }
		if v, err := s.Judge(list(good), false); v.Problems != nil || err != nil {
			t.Errorf("%s: problems %v, error %v", c.items, v.Problems, err)
		}
		for _, at := range []int{0, 1, len(good) / 2, len(good)} {
			value := list(slices.Insert(slices.Clone(good), at, c.bad))
			want, _ := s.Validate(value)
			if v, err := s.Judge(value, false); want == nil || !slices.Equal(v.Problems, want) || err != nil {
				t.Errorf("%s with %s at %d: problems %v, error %v; want %v", c.items, c.bad, at, v.Problems, err, want)
			}
		}
	}
}

func TestSampleOfATableIsSmall(t *testing.T) {
	s := mustCompile(t, table)
	allocations := func(n int) float64 {
		value := []byte(rows(n))
		return testing.AllocsPerRun(3, func() { _, _ = s.Judge(value, false) })
	}
	if few, many := allocations(10), allocations(1000); many > 2*few {
		t.Errorf("%v allocations for 10 rows, and %v for 1000", few, many)
	}
}

func TestSampleDoesNotMultiplyALongString(t *testing.T) {
	s := mustCompile(t, `{"items":{"type":"string"},"maxItems":9999}`)
	value := []byte(`["` + strings.Repeat("x", 20_000) + `"` + strings.Repeat(`,""`, 2000) + `]`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	v, err := s.Judge(value, false)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; v.Problems != nil || err != nil || used > 100*uint64(len(value)) {
		t.Errorf("problems %v, error %v, %d bytes allocated", v.Problems, err, used)
	}
}

// Here the first value of the tag's column would send an object to the other branch.
func TestSampleKeepsTags(t *testing.T) {
	s := mustCompile(t, `{"$defs":{"x":{"type":"object","properties":{"k":{"enum":["a","c"]}},"required":["x"]}},
		"properties":{"first":{"$ref":"#/$defs/x"},"rest":{"items":{"anyOf":[
		{"$ref":"#/$defs/x"},{"type":"object","properties":{"k":{"enum":["a","b"]}}},{"type":"object","properties":{"k":{"const":"d"}}}]}}}}`)
	value := `{"first":{"k":"a","x":1},"rest":[` + strings.Repeat(`{"k":"c"},`, 100) + `{"k":"c"}]}`
	if v, err := s.Judge([]byte(value), false); v.Problems == nil || err != nil {
		t.Errorf("problems %v, error %v", v.Problems, err)
	}
}
