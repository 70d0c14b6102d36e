package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
)

// The ways in which programs write UnmarshalJSON.
type (
	lowered   string        // decodes a string
	picky     string        // takes two words, and hides the error's type
	colour    int           // decodes a string
	shade     int           // trims the quotes itself
	tally     int           // parses a number itself
	timeout   time.Duration // takes a number or a string that it parses
	tagSet    map[string]bool
	defaulted struct { // decodes an alias
		Host string      `json:"host" jsonschema:"minLength=1"`
		Port int         `json:"port,omitempty"`
		Next []defaulted `json:"next,omitempty"`
	}
	hushed struct { // the same, but hides the error's type
		Host string `json:"host"`
	}
	dated struct { // shadows a field of its alias
		Name string    `json:"name"`
		Day  time.Time `json:"day" jsonschema:"format=date"`
	}
	envelope struct { // looks at one member, and then at the rest
		Type string `json:"type"`
		Body any    `json:"-"`
	}
	optional[T any] struct {
		Value T
		Set   bool
	}
	stamp  struct{ time.Time }
	broken struct{ *defaulted }
)

func (v *lowered) UnmarshalJSON(text []byte) error {
	var s string
	err := json.Unmarshal(text, &s)
	*v = lowered(strings.ToLower(s))
	return err
}

func (v *picky) UnmarshalJSON(text []byte) error {
	if *v = picky(strings.Trim(string(text), `"`)); *v != "red" && *v != "blue" {
		return errors.New("no such colour")
	}
	return nil
}

func (v *colour) UnmarshalJSON(text []byte) error {
	var s string
	if err := json.Unmarshal(text, &s); err != nil {
		return fmt.Errorf("colour: %w", err)
	}
	*v = colour(slices.Index([]string{"red", "blue"}, s))
	return nil
}

func (v *shade) UnmarshalJSON(text []byte) error {
	*v = shade(slices.Index([]string{"red", "blue"}, strings.Trim(string(text), `"`)))
	return nil
}

func (v *tally) UnmarshalJSON(text []byte) error {
	n, err := strconv.Atoi(string(text))
	*v = tally(n)
	return err
}

func (v *timeout) UnmarshalJSON(text []byte) error {
	var seconds int
	if text[0] != '"' {
		err := json.Unmarshal(text, &seconds)
		*v = timeout(time.Duration(seconds) * time.Second)
		return err
	}
	d, err := time.ParseDuration(strings.Trim(string(text), `"`))
	*v = timeout(d)
	return err
}

func (v *tagSet) UnmarshalJSON(text []byte) error {
	var tags []string
	err := json.Unmarshal(text, &tags)
	*v = tagSet{}
	for _, tag := range tags {
		(*v)[tag] = true
	}
	return err
}

func (v *defaulted) UnmarshalJSON(text []byte) error {
	type plain defaulted
	v.Port = 80
	return json.Unmarshal(text, (*plain)(v))
}

func (v *hushed) UnmarshalJSON(text []byte) error {
	type plain hushed
	if json.Unmarshal(text, (*plain)(v)) != nil {
		return errors.New("bad host")
	}
	return nil
}

func (v *dated) UnmarshalJSON(text []byte) (err error) {
	type plain dated
	read := struct {
		*plain
		Day string `json:"day"`
	}{plain: (*plain)(v)}
	if err = json.Unmarshal(text, &read); err == nil {
		v.Day, err = time.Parse(time.DateOnly, read.Day)
	}
	return err
}

func (v *envelope) UnmarshalJSON(text []byte) error {
	type plain envelope
	return errors.Join(json.Unmarshal(text, (*plain)(v)), json.Unmarshal(text, &v.Body))
}

func (v *optional[T]) UnmarshalJSON(text []byte) error {
	v.Set = true
	return json.Unmarshal(text, &v.Value)
}

// reads checks the schema for T, and that both it and encoding/json take text.
func reads[T any](t *testing.T, text, want string) {
	t.Helper()
	doc, err := For[T]()
	if err != nil {
		t.Errorf("%T: %v", *new(T), err)
		return
	}
	if want = shorthand.Replace(want); string(doc) != want {
		t.Errorf("%T:\n got %s\nwant %s", *new(T), doc, want)
	}
	if problems, err := validate(t, string(doc), text), json.Unmarshal([]byte(text), new(T)); problems != "" || err != nil {
		t.Errorf("%T from %s: %s, %v", *new(T), text, problems, err)
	}
}

type enumOf[T any] struct {
	V T `jsonschema:"enum=red,enum=blue"`
}

func TestForFindsWhatAMethodReads(t *testing.T) {
	const enum = `{"properties":{"V":{"type":"string","enum":["red","blue"]}},CLOSED,"required":["V"]}`
	reads[enumOf[lowered]](t, `{"V":"red"}`, enum)
	reads[enumOf[picky]](t, `{"V":"red"}`, enum)
	reads[enumOf[colour]](t, `{"V":"red"}`, enum)
	reads[enumOf[shade]](t, `{"V":"red"}`, enum)
	reads[enumOf[any]](t, `{"V":"red"}`, enum)
	reads[colour](t, `"blue"`, `{"type":"string"}`)
	reads[tally](t, `3`, `{"type":"integer"}`)
	reads[big.Int](t, `123456789012345678901234567890`, `{"type":"integer"}`)
	reads[tagSet](t, `["a"]`, `{"items":{"type":"string"},"type":"array"}`)
	reads[stamp](t, `"2020-01-02T03:04:05Z"`, `{"type":"string","format":"date-time"}`)
	reads[[]stamp](t, `[]`, `{"items":{"type":"string","format":"date-time"},"type":"array"}`)
	reads[[]optional[time.Time]](t, `[null]`, `{"items":{"anyOf":[{"type":"string","format":"date-time"},{"type":"null"}]},"type":"array"}`)
	reads[shade](t, `"red"`, `{}`)
	reads[timeout](t, `"5s"`, `{}`)

	reads[defaulted](t, `{"host":"a"}`, `{"properties":{"host":{"type":"string","minLength":1},"port":{"type":"integer"},
		"next":{"items":{"$ref":"#"},"type":"array"}},CLOSED,"required":["host"]}`)
	reads[hushed](t, `{"host":"a"}`, `{"properties":{"host":{"type":"string"}},CLOSED,"required":["host"]}`)
	reads[dated](t, `{"name":"a","day":"2020-01-02"}`, `{"properties":{"name":{"type":"string"},"day":{"type":"string","format":"date"}},CLOSED,"required":["name","day"]}`)
	reads[envelope](t, `{"type":"a","more":1}`, `{"properties":{"type":{"type":"string"}},"type":"object","required":["type"]}`)
	reads[[]optional[int]](t, `[1,null]`, `{"items":{"anyOf":[{"type":"integer"},{"type":"null"}]},"type":"array"}`)
	reads[[]*optional[inner]](t, `[null]`, `{"items":{"anyOf":[{"properties":{"A":{"type":"integer"},"B":{"type":"integer"},"C":{"type":"integer"}},
		CLOSED,"required":["A","B","C"]},{"type":"null"}]},"type":"array"}`)
}

type (
	shared  []string
	ring    *[]ring
	self    *self
	between *stamp
)

var sharedSchema = &jsonschema.Schema{Type: "array", Description: "Sizes", Items: &jsonschema.Schema{Type: "string", Enum: []any{"s", "m"}}}

func (shared) JSONSchema() *jsonschema.Schema { return sharedSchema }

func TestForAppliesEveryTag(t *testing.T) {
	reads[enumOf[[]*string]](t, `{"V":["red",null]}`,
		`{"properties":{"V":{"items":{"anyOf":[{"type":"string","enum":["red","blue"]},{"type":"null"}]},"type":"array"}},CLOSED,"required":["V"]}`)
	reads[struct {
		A shared `jsonschema:"enum=s"`
		B shared
	}](t, `{"A":["s"],"B":["m"]}`, `{"properties":{"A":{"items":{"type":"string","enum":["s"]},"type":"array","description":"Sizes"},
		"B":{"items":{"type":"string","enum":["s","m"]},"type":"array","description":"Sizes"}},CLOSED,"required":["A","B"]}`)
	reads[struct {
		N int    `json:"n,omitempty" jsonschema:"minimum=1, maximum=5,oneof_required=n"`
		S string `json:"s,omitempty" jsonschema:"oneof_required=s"`
		F func() `jsonschema:"-"`
	}](t, `{"n":1}`, `{"oneOf":[{"required":["n"],"title":"n"},{"required":["s"],"title":"s"}],
		"properties":{"n":{"type":"integer","maximum":5,"minimum":1},"s":{"type":"string"}},CLOSED}`)
	reads[struct {
		In level `json:",inline"` // encoding/json ignores the option
	}](t, `{"In":"low"}`, `{"properties":{"In":{"type":"string","enum":["low","high"]}},CLOSED,"required":["In"]}`)
	reads[[]ring](t, `[[null]]`, `{"items":{"anyOf":[{"$ref":"#"},{"type":"null"}]},"type":"array"}`)
	reads[map[string]ring](t, `{"a":[[]]}`, `{"$defs":{"Type":{"items":{"anyOf":[{"$ref":"#/$defs/Type"},{"type":"null"}]},"type":"array"}},
		"additionalProperties":{"anyOf":[{"$ref":"#/$defs/Type"},{"type":"null"}]},"type":"object"}`)
}

func refuses[T any](t *testing.T, want string) {
	t.Helper()
	if doc, err := For[T](); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%T: got %s, %v; want an error with %q", *new(T), doc, err, want)
	}
}

func TestForRefusesWhatCannotWork(t *testing.T) {
	refuses[struct{ Rows []struct{ Body io.Reader } }](t, "field Rows: field Body: encoding/json cannot fill a io.Reader")
	refuses[map[string]error](t, "cannot fill a error")
	refuses[complex128](t, "cannot fill")
	refuses[map[bool]int](t, "key of type bool")
	refuses[self](t, "points only to itself")
	refuses[struct{ P []*self }](t, "points only to itself")
	refuses[struct{ *inner }](t, "embedded pointer")
	refuses[struct {
		hushed
		Extra string
	}](t, "would lose the field Extra")
	refuses[struct {
		defaulted
		Extra []int
	}](t, "would lose the field Extra")
	refuses[broken](t, "panics")
	refuses[[]between](t, "would not call")
	refuses[[]struct{ time.Time }](t, "would not call")
	refuses[enumOf[int]](t, `field V: the tag "enum=red"`)
	refuses[enumOf[map[string]string]](t, `"enum=red"`)
	refuses[enumOf[[][]string]](t, `"enum=red"`)
	refuses[struct {
		N int `jsonschema:"minimun=1"`
	}](t, `"minimun=1"`)
}
