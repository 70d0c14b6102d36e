//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/bench/shapes"
)

// A document says what the mock streams. It travels as the request's model name.
type document struct {
	shape string // one of shapes.All, or one of the two below
	size  int    // bytes; for a clock, chunks
	rate  int    // chunks a second; 0 for no pause
	tool  bool   // as the arguments of a tool call
}

const (
	// clock is one string, each of whose chunks is the time at which it was sent.
	clock = "clock"
	// flawed is a list of records whose first id fails the schema.
	flawed = "flawed"
)

const modelFormat = "%s %d %d %t"

func (d document) model() string { return fmt.Sprintf(modelFormat, d.shape, d.size, d.rate, d.tool) }

func parseModel(model string) (d document, err error) {
	_, err = fmt.Sscanf(model, modelFormat, &d.shape, &d.size, &d.rate, &d.tool)
	return d, err
}

func (d document) known() (shapes.Shape, bool) {
	name := strings.NewReplacer(clock, shapes.Code.Name, flawed, shapes.Records.Name).Replace(d.shape)
	i := slices.IndexFunc(shapes.All, func(s shapes.Shape) bool { return s.Name == name })
	return shapes.All[max(i, 0)], i >= 0
}

// text returns the document without its flaw.
func (d document) text() []byte {
	shape, _ := d.known()
	return shape.Text(d.size)
}

// request returns the Chat Completions request for the document.
func (d document) request() []byte {
	shape, _ := d.known()
	ask := `"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":%s}}`
	if d.tool {
		ask = `"tools":[{"type":"function","function":{"name":"save","parameters":%s}}]`
	}
	return fmt.Appendf(nil, `{"model":%q,"stream":true,"messages":[{"role":"user","content":"Go on."}],`+ask+`}`, d.model(), shape.Schema)
}
