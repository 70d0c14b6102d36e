package batch

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
)

func TestCSV(t *testing.T) {
	const person = `{"properties":{"name":{},"home":{"anyOf":[{"$ref":"#/$defs/place"},{"type":"null"}]},"tags":{"type":"array"}},
		"$defs":{"place":{"properties":{"zip":{},"city":{}}}}}`
	const columns = "name,home.zip,home.city,tags"
	for name, c := range map[string]struct{ schema, value, columns, cells string }{
		"schema order":   {person, `{"tags":["a"],"home":{"city":"北京","zip":1},"name":"x"}`, columns, `x,1,北京,"[""a""]",`},
		"null":           {person, `{"name":null,"home":null}`, columns, `,,,,`},
		"extra members":  {person, `{"home":{"zip":1,"floor":2},"age":3}`, columns, `,1,,,"{""home"":{""floor"":2},""age"":3}"`},
		"other shape":    {person, `{"home":"none"}`, columns, `,,,,"{""home"":""none""}"`},
		"other root":     {person, `[1]`, columns, `,,,,[1]`},
		"no schema":      {``, `{"a":1}`, "value", `"{""a"":1}",`},
		"union":          {`{"oneOf":[{"properties":{"k":{},"a":{}}},{"properties":{"k":{},"b":{}}}]}`, `{"k":1,"b":2}`, "k,a,b", `1,,2,`},
		"recursive":      {`{"properties":{"n":{},"up":{"$ref":"#"}}}`, `{"up":{"up":{"up":{"n":1}}}}`, "n,up.n,up.up.n,up.up.up", `,,,"{""n"":1}",`},
		"line ends":      {``, `"a\r\nb\rc\n"`, "value", "\"a\r\nb\rc\n\","},
		"negative":       {``, `-1.50`, "value", `-1.50,`},
		"formula":        {``, `"=1+1"`, "value", `'=1+1,`},
		"minus":          {``, `"-2+3"`, "value", `'-2+3,`},
		"hidden formula": {``, `"\t @SUM(A1)"`, "value", "'\t @SUM(A1),"},
		"wide formula":   {``, `"＝1"`, "value", `'＝1,`},
		"formula header": {`{"properties":{"+x":{}}}`, `{"+x":true}`, "'+x", `true,`},
	} {
		t.Run(name, func(t *testing.T) {
			got := writeCSV(t, c.schema, Outcome{Input: Input{Row: 1, Value: []byte(`{ }`)}, Result: &stream.Result{Value: []byte(c.value)}})
			if want := "\uFEFF_row,_status," + c.columns + ",_other,_code,_message,_input\r\n1,done," + c.cells + ",,,{}\r\n"; got != want {
				t.Errorf("\n got %q\nwant %q", got, want)
			}
		})
	}
}

func TestCSVFailure(t *testing.T) {
	failure := &stream.Failure{Code: stream.Refused, Message: "=no", Fallback: &stream.Fallback{Source: "default", Value: []byte(`1`)}}
	got := writeCSV(t, `{"properties":{"a":{}}}`, Outcome{Input: Input{Row: 2}, Failure: failure})
	if want := `2,failed,,"{""fallback"":{""source"":""default"",""value"":1}}",refused,'=no,` + "\r\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q", got)
	}
}

func writeCSV(t *testing.T, schema string, o Outcome) string {
	var out strings.Builder
	write, err := CSV(&out, json.RawMessage(schema))
	if err == nil {
		err = write(o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}
