//nolint:staticcheck // odd tags are under test
package bind_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/partialjson"
)

// follow feeds text bytewise, and calls each with every value and snapshot.
func follow[T any](text string, each func(T, []byte)) (T, error) {
	var p partialjson.Parser
	var v bind.Value[T]
	for i := range len(text) {
		_, _ = p.WriteString(text[i : i+1])
		if _ = v.Update(p.Stable()); p.Snapshot() != nil {
			each(v.Get(), p.Snapshot())
		}
	}
	_ = p.Close()
	err := v.Update(p.Stable())
	return v.Get(), err
}

// ends checks the last value and error of each text against json.Unmarshal.
func ends[T any](t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		var want T
		wantErr := json.Unmarshal([]byte(text), &want)
		got, err := follow(text, func(T, []byte) {})
		if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%s into %T\n got %+v, %v\nwant %+v, %v", text, want, got, err, want, wantErr)
		}
	}
}

// grows also checks the value at every byte.
func grows[T any](t *testing.T, texts ...string) {
	t.Helper()
	ends[T](t, texts...)
	for _, text := range texts {
		_, _ = follow(text, func(got T, snapshot []byte) {
			var want T
			if err := json.Unmarshal(snapshot, &want); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s into %T\n got %+v\nwant %+v, %v", snapshot, want, got, want, err)
			}
		})
	}
}

type tree struct {
	Name     string
	Children []*tree
	Index    map[string]tree
}

func TestGrowth(t *testing.T) {
	const mixed = `{"a":[1,{"b":"x\ny","c":[true,null,[]]},"é"],"d":{"e":{"f":"ghi"}},"":-1.5e3}`
	grows[any](t, mixed, `"text"`, `null`, `12`)
	grows[map[string]any](t, mixed)
	grows[[]any](t, `[[1,2,3],[4],[],[5,6,7,8,[9,"a"]],{"a":[1],"a":{}},""]`)
	grows[map[string]struct{ A, B any }](t, `{"k":{"a":[1,["xy"]],"b":"zw"},"l":{"b":`+mixed+`}}`)
	type named any
	grows[map[string]named](t, mixed)
	grows[*map[string]*any](t, mixed)
	grows[tree](t, `{"name":"a","children":[{"NAME":"b"},null],"other":{"name":[1]},"index":{"k":{"index":{"l":{"name":"deep"}},"children":[]}}}`)
	grows[map[string][2]string](t, `{"a":["one","two","three"],"b":["one"]}`)
	grows[map[int]struct{ S []string }](t, `{"1":{"s":["a","b"]},"-2":{}}`)
	grows[map[netip.Addr]string](t, `{"::1":"here"}`)
	grows[[]**uint8](t, `[1,null,255]`)
	grows[struct {
		F float32
		N json.Number
		B bool
	}](t, `{"f":0.1,"n":123456789012345678901234567890,"b":true}`)
	grows[[]string](t, `["`+strings.Repeat(`long \"text\" `, 100)+`","short"]`)
}

type (
	Left struct {
		Same, Tagged, Shadowed string
		OnlyLeft               string
	}
	Right struct {
		Same      string
		Other     string `json:"Tagged"`
		OnlyRight string
	}
	private struct{ Promoted string }
	hidden  struct{ Lost string }
	Loop    struct {
		*Loop
		Looped string
	}
)

func TestFieldNames(t *testing.T) {
	type all struct {
		Left
		*Right
		private
		Loop
		Shadowed string
		Skipped  string `json:"-"`
		Dash     string `json:"-,"`
		Odd      string `json:"a'b"`
		Lower    string `json:"case"`
		Upper    string `json:"CASE,omitempty"`
		Kelvin   string `json:"k"`
		unnamed  string //nolint:unused // must stay empty
	}
	for _, key := range strings.Fields("Same Tagged Shadowed OnlyLeft onlyright Promoted Looped Skipped - Odd a'b case CASE Case \u212a unnamed Left") {
		grows[all](t, `{"`+key+`":"value"}`)
	}
	type Deep struct{ Deepest string }
	type Twice struct {
		Deep
		Own string
	}
	type First struct{ Twice }
	type Second struct{ Twice }
	grows[struct {
		First
		Second
	}](t, `{"Deepest":"x","Own":"y"}`)
	ends[struct{ *hidden }](t, `{"Lost":"x"}`)
	ends[struct {
		private `json:"p"`
	}](t, `{"p":{"Promoted":"x"}}`)
}

// calls counts how often it is unmarshalled.
type calls []string

func (c *calls) UnmarshalJSON(text []byte) error {
	*c = append(*c, string(text))
	return nil
}

func TestWholeLeaves(t *testing.T) {
	type leaves struct {
		Time   time.Time
		Times  []*time.Time
		Addr   netip.Addr
		Bytes  []byte
		Raw    json.RawMessage
		Calls  calls
		Quoted *int     `json:",string"`
		Text   string   `json:",string"`
		List   []string `json:",string"`
	}
	ends[leaves](t, `{"time":"2020-01-02T03:04:05Z","times":["2021-01-02T03:04:05Z",null],"addr":"::1","bytes":"aGk=",`+
		`"raw":{"a":[1]},"calls":["x",{}],"quoted":"12","text":"\"t\"","list":["a"]}`,
		`{"bytes":[1,2],"raw":null,"calls":null,"quoted":null}`)
	ends[calls](t, `[1,"a"]`, `null`)
	ends[struct{ time.Time }](t, `"2020-01-02T03:04:05Z"`)
	ends[[]struct{ time.Time }](t, `["2020-01-02T03:04:05Z"]`)

	_, _ = follow(`["2020-01-02T03:04:05Z"]`, func(got []time.Time, snapshot []byte) {
		if len(got) > 0 && got[0].IsZero() {
			t.Errorf("%s gave a placeholder", snapshot)
		}
	})
}

func TestMisfits(t *testing.T) {
	type typed struct {
		N    int8
		U    uint
		S    string
		L    []int
		T    time.Time
		Q    int `json:",string"`
		M    map[int]int
		E    error
		C    chan int
		Tree tree
	}
	ends[typed](t, `{"n":128,"s":"after"}`, `{"n":1.5}`, `{"u":-1}`, `{"s":1}`, `{"s":true}`, `{"l":[1,"2",{},4]}`, `{"t":"soon","s":"after"}`,
		`{"q":1}`, `{"m":{"x":1,"2":2}}`, `{"e":"x"}`, `{"c":1}`, `[]`, `"s"`, `{"tree":{"children":[{"name":[]}]}}`,
		`{"tree":{"name":"a"},"TREE":{"children":[]}}`, `{"n":1,"N":null}`)
	ends[any](t, `[1e999]`, `1e999`, `{"a":[{"b":1e999},2]}`)
	ends[[]any](t, `{"a":[1]}`, `"s"`)
	ends[map[bool]int](t, `{}`, `{"true":1}`)
}

func TestRewinds(t *testing.T) {
	var v bind.Value[map[string][]string]
	update := func(text string, kept int, want string) map[string][]string {
		t.Helper()
		if err := v.Update([]byte(text), kept); err != nil || fmt.Sprint(v.Get()) != want {
			t.Fatalf("%s gave %v, %v; want %s", text, v.Get(), err, want)
		}
		return v.Get()
	}
	shown := update(`{"a":["x\ty`, 0, "map[a:[x\ty]]")["a"][0]
	update(`{"a":["`, 7, "map[a:[]]")
	first := update(`{"a":["x\\ty\\z`, 7, `map[a:[x\ty\z]]`)
	update(`{"b":["c"]}`, 0, "map[b:[c]]")
	if shown != "x\ty" || fmt.Sprint(first) != `map[a:[x\ty\z]]` {
		t.Errorf("earlier results became %q and %v", shown, first)
	}
	if _ = v.Update(nil, 0); v.Get() != nil {
		t.Errorf("an empty tape left %v", v.Get())
	}
}

func TestUntypedStringIsReadAgain(t *testing.T) {
	var v bind.Value[any]
	_ = v.Update([]byte(`{"a":["x\ty`), 0)
	shown := v.Get().(map[string]any)["a"].([]any)[0]
	_ = v.Update([]byte(`{"a":["`), 7)
	emptied := fmt.Sprint(v.Get())
	_ = v.Update([]byte(`{"a":["x\\ty`), 7)
	if got := fmt.Sprint(v.Get()); shown != "x\ty" || emptied != "map[a:[]]" || got != `map[a:[x\ty]]` {
		t.Errorf("got %q, %q and %q", shown, emptied, got)
	}
}
