//nolint:errcheck // Close returns any error of a write
package partialjson_test

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/streamproxy/streamproxy/partialjson"
)

func ExampleParser() {
	var p partialjson.Parser
	for _, token := range []string{"Sure!\n```json\n", `{"name": "Ad`, `a", "born": 18`, `15, "tags": [`, `'maths',]}`, "\n```"} {
		p.WriteString(token)
		if snapshot := p.Snapshot(); snapshot != nil {
			fmt.Printf("%s\n", snapshot)
		}
	}
	fmt.Println(p.Close())
	// Output:
	// {"name":"Ad"}
	// {"name":"Ada"}
	// {"name":"Ada","born":1815,"tags":[]}
	// {"name":"Ada","born":1815,"tags":["maths"]}
	// {"name":"Ada","born":1815,"tags":["maths"]}
	// <nil>
}

func ExampleRepair() {
	value, err := partialjson.Repair([]byte(`Here it is: {done: True, 'dir': "C:\Users\Ada",}`))
	fmt.Println(string(value), err)

	_, err = partialjson.Repair([]byte(`{"steps": ["boil", "ser`))
	fmt.Println(errors.Is(err, partialjson.ErrTruncated))
	// Output:
	// {"done":true,"dir":"C:\\Users\\Ada"} <nil>
	// true
}

func ExampleSyntaxError() {
	_, err := partialjson.Repair([]byte(`{"cups": 2/3}`))
	if syntax, ok := errors.AsType[*partialjson.SyntaxError](err); ok {
		fmt.Println(syntax.Offset, syntax.Pointer)
	}
	fmt.Println(err)
	// Output:
	// 10 /cups
	// partialjson: line 1, column 11, in "/cups": invalid number
}

func ExampleParser_strict() {
	p := partialjson.Parser{Strict: true}
	_, err := p.WriteString(`[1, 2,]`)
	fmt.Println(err)
	// Output: partialjson: line 1, column 7: not JSON: trailing comma
}

func ExampleParser_Fixes() {
	var p partialjson.Parser
	p.WriteString(`{"paid": True, "items": [1, 2,]}`)
	p.Close()
	fmt.Printf("%+v\n", p.Fixes())
	// Output: [{Kind:literal Path:/paid Offset:9} {Kind:trailing_comma Path:/items Offset:30}]
}

func ExampleParser_Patches() {
	var p partialjson.Parser
	for _, token := range []string{`{"steps": ["Bo`, `il", "Ser`, `ve"]}`} {
		p.WriteString(token)
		for _, patch := range p.Patches() {
			fmt.Printf("%s %q %s\n", patch.Op, patch.Path, patch.Value)
		}
	}
	// Output:
	// add "" {"steps":["Bo"]}
	// append "/steps/0" "il"
	// add "/steps/1" "Ser"
	// append "/steps/1" "ve"
}

func ExampleParser_Open() {
	var p partialjson.Parser
	p.WriteString(`{"title": "Tea", "steps": ["Boil", "Po`)
	fmt.Println(p.Open())
	// Output: /steps/1 true
}

func ExampleParser_Resets() {
	var p partialjson.Parser
	for _, token := range []string{`Perhaps {"floor": 1}?`, "\n</think>\n", `{"floor": 4}`} {
		p.WriteString(token)
		fmt.Printf("%s %d\n", p.Snapshot(), p.Resets())
	}
	// Output:
	// {"floor":1} 0
	// {"floor":1} 0
	// {"floor":4} 1
}

func ExampleParser_Stable() {
	var p partialjson.Parser
	for _, token := range []string{`{"a": [1`, `0, "x`, `y"]}`} {
		p.WriteString(token)
		text, kept := p.Stable()
		fmt.Printf("%s\n", text[kept:])
	}
	// Output:
	// {"a":[
	// 10,"x
	// y"]}
}

// tokens stands for a response body that arrives in pieces.
func tokens(pieces ...string) io.Reader {
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
		readers[i] = strings.NewReader(piece)
	}
	return io.MultiReader(readers...)
}

func ExampleParser_Snapshots() {
	var p partialjson.Parser
	for snapshot, err := range p.Snapshots(tokens(`["re`, `d", "gr`)) {
		fmt.Println(string(snapshot), err)
	}
	// Output:
	// ["re"] <nil>
	// ["red","gr"] <nil>
	//  partialjson: the text was cut off
}

type Recipe struct {
	Title string   `json:"title"`
	Steps []string `json:"steps"`
}

func ExampleDecoder() {
	var d partialjson.Decoder[Recipe]
	for _, token := range []string{`{"title": "Te`, `a", "steps": ["Bo`, `il", "Pour"]}`} {
		d.WriteString(token)
		fmt.Printf("%+v\n", d.Value())
	}
	fmt.Println(d.Close())
	// Output:
	// {Title:Te Steps:[]}
	// {Title:Tea Steps:[Bo]}
	// {Title:Tea Steps:[Boil Pour]}
	// <nil>
}

func ExampleDecoder_Partials() {
	var d partialjson.Decoder[Recipe]
	for recipe, err := range d.Partials(tokens(`{"title": "Te`, `a", "steps": ["Boil"]}`)) {
		fmt.Printf("%+v %v\n", recipe, err)
	}
	// Output:
	// {Title:Te Steps:[]} <nil>
	// {Title:Tea Steps:[Boil]} <nil>
}

func ExampleElements() {
	body := tokens(`{"recipes": [{"title": "Tea"}, {"ti`, `tle": "Toast"}]}`)
	var p partialjson.Parser
	for recipe, err := range partialjson.Elements[Recipe](&p, body, "/recipes") {
		fmt.Println(recipe.Title, err)
	}
	// Output:
	// Tea <nil>
	// Toast <nil>
}
