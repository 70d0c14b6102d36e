package schema

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
)

type (
	comment struct {
		Text    string    `json:"text"`
		Replies []comment `json:"replies,omitempty"`
	}
	list[T any] struct {
		Item T        `json:"item"`
		Next *list[T] `json:"next"`
	}
	inner struct{ A, B, C int }
	Other struct{ C, D string }
	level string
)

func (level) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Enum: []any{"low", "high"}}
}

var shorthand = strings.NewReplacer("\n", "", "\t", "", "CLOSED", `"additionalProperties":false,"type":"object"`)

// derives checks the schema for T, and that it accepts the encoding of value.
func derives[T any](t *testing.T, value T, want string) {
	t.Helper()
	doc, err := For[T]()
	if err != nil {
		t.Fatal(err)
	}
	want = shorthand.Replace(want)
	if string(doc) != want {
		t.Errorf("%T:\n got %s\nwant %s", value, doc, want)
	}
	text, _ := json.Marshal(value)
	if problems := validate(t, string(doc), string(text)); problems != "" {
		t.Errorf("%s: %s", text, problems)
	}
}

func TestFor(t *testing.T) {
	derives(t, any(nil), `{}`)
	derives(t, []*bool{nil}, `{"items":{"anyOf":[{"type":"boolean"},{"type":"null"}]},"type":"array"}`)
	derives(t, map[int]uint8{-1: 255}, `{"additionalProperties":{"type":"integer","maximum":255,"minimum":0},"propertyNames":{"pattern":"^-?[0-9]+$"},"type":"object"}`)
	derives(t, &comment{Replies: []comment{{}}}, `{"properties":{"text":{"type":"string"},"replies":{"items":{"$ref":"#"},"type":"array"}},CLOSED,"required":["text"]}`)
	derives(t, []list[int]{{}}, `{"$defs":{"list":{"properties":{"item":{"type":"integer"},
		"next":{"anyOf":[{"$ref":"#/$defs/list"},{"type":"null"}]}},CLOSED,"required":["item","next"]}},"items":{"$ref":"#/$defs/list"},"type":"array"}`)
	derives(t, struct {
		inner
		*Other
		B bool `json:",omitzero"`
	}{Other: &Other{}}, `{"properties":{"A":{"type":"integer"},"D":{"type":"string"},"B":{"type":"boolean"}},CLOSED,"required":["A","D"]}`)
	derives(t, struct {
		When    time.Time
		Address netip.Addr
		Data    []byte          `json:",omitempty"`
		Raw     json.RawMessage `json:",omitempty"`
		ID      int64           `json:"id,string"`
		Ignored func()          `json:"-"`
	}{}, `{"properties":{"When":{"type":"string","format":"date-time"},"Address":{"type":"string"},
		"Data":{"type":"string","contentEncoding":"base64"},"Raw":true,"id":{"type":"string","pattern":"^-?[0-9]+$"}},CLOSED,"required":["When","Address","id"]}`)
	derives(t, struct {
		Size  *string `json:"size" jsonschema:"enum=s,enum=m" jsonschema_description:"Small, or medium"`
		Level level   `json:"level" jsonschema_extras:"x-stream=whole"`
	}{Level: "low"}, `{"properties":{"size":{"anyOf":[{"type":"string","enum":["s","m"]},{"type":"null"}],"description":"Small, or medium"},
		"level":{"type":"string","enum":["low","high"],"x-stream":"whole"}},CLOSED,"required":["size","level"]}`)
	if _, err := For[struct{ C chan int }](); err == nil || !strings.Contains(err.Error(), "chan int") {
		t.Errorf("error %v", err)
	}
}

func TestForRefusesAPatternCutByAComma(t *testing.T) {
	if _, err := For[struct {
		Code string `jsonschema:"pattern=^[0-9]{2,3}$"`
	}](); err == nil {
		t.Error("no error")
	}
	doc, err := For[struct {
		Code string `jsonschema:"pattern=^[0-9]{2\\,3}$"`
	}]()
	if err != nil || !strings.Contains(string(doc), "{2,3}$") {
		t.Errorf("got %s, %v", doc, err)
	}
}
