// Package schema applies a JSON Schema to a model's answer: [Filter] keeps its
// partials typed while it streams, [Schema.Coerce] converts values of the wrong
// type or shape where nothing is lost, and [Schema.Validate] says what is still wrong.
// [For] derives a schema from a Go type.
//
// Drafts 4 to 2020-12 are read, the latest by default. Formats are asserted (but see
// [Compiler]), patterns are ECMAScript's, and nothing is ever loaded from
// a file or the network.
package schema

// A validation library compiles the document (compile.go), and each subschema
// becomes a node (graph.go). Validate has the library judge a complete value, with
// its work bounded by a meter (adapter.go).
//
// The library cannot judge half a value, so the filter has a flatter model. A form
// is one way to satisfy the schema at some place, with references followed, allOf
// merged and one branch of each union chosen. A shape is all the forms of a place.
// The filter keeps the forms that each open value may still have, and shows a value
// while one is left. For example, this schema has a shape of two forms:
//
//	{"oneOf": [
//		{"properties": {"kind": {"const": "dot"},  "size": {"type": "number"}}},
//		{"properties": {"kind": {"const": "text"}, "size": {"enum": ["s", "l"]}}}]}
//
//	source          forms left  typed
//	{               dot, text   {
//	"size":"4",     dot, text   nothing: the forms differ on size, so look ahead for kind
//	"kind":"dot"    dot         "size":4,"kind":"dot"
//
// A member such as kind, whose value selects forms, is a tag (tag.go). Forms leave
// out some keywords, so the filter may show what Validate refuses, but it never hides
// any of a valid value.
//
// Coercion begins where the filter would otherwise leave a value out, or meets a key that
// the schema does not declare: scalars in coerce_scalar.go, keys in coerce_key.go, and
// wrappers and lists in coerce_shape.go. Some of it is a guess (guess.go). Coerce is the
// same filter, run once and told to keep bad values.
