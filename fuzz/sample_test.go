package fuzz

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// FuzzSchemaSample checks that a list which is long enough to be judged by a sample gets the
// verdict of the library left to itself, when one value, or one scalar in it, differs from the rest.
func FuzzSchemaSample(f *testing.F) {
	schemaCases(f, func(t *testing.T, doc []byte, _ *schema.Schema, values [][]byte) {
		valid := schemaOracle(t, doc)
		good := slices.DeleteFunc(slices.Clone(values), func(value []byte) bool { return !valid(value) })
		if len(good) == 0 {
			return
		}
		good = good[max(0, len(good)-3):]
		list, err := schema.Compile(fmt.Appendf(nil, `{"items":%s}`, bytes.ReplaceAll(doc, []byte(`"#"`), []byte(`"#/items"`))))
		if err != nil {
			t.Fatal(err)
		}
		rows := append(bytes.Join(good, []byte(",")), ',')
		rows = bytes.Repeat(rows, 4+512/len(rows))
		for _, value := range slices.Concat(values, withOneScalarChanged(good[len(good)-1])) {
			verdict, err := list.Judge(fmt.Appendf(nil, "[%s%s]", rows, value), false)
			if err != nil || valid(value) != (verdict.Problems == nil) {
				t.Fatalf("%s after %s: problems %v, error %v", value, good, verdict.Problems, err)
			}
		}
	})
}

// withOneScalarChanged returns a value with its last scalar replaced by each of [schemaScalars].
func withOneScalarChanged(value []byte) (values [][]byte) {
	root := ordered.Trusted(value)
	last := root
	for len(last.Items) > 0 {
		last = last.Items[len(last.Items)-1]
	}
	for _, scalar := range schemaScalars {
		*last = *ordered.Trusted([]byte(scalar))
		values = append(values, root.JSON())
	}
	return values
}
