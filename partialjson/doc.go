// Package partialjson reads the JSON that a language model streams: a token at
// a time, wrapped in prose, and often broken.
//
// A [Parser] takes text in pieces and has the value so far ready after each. A
// [Decoder] keeps a Go value current as well. [Parser.Snapshots], [Decoder.Partials]
// and [Elements] loop over a reader. [Repair] reads a whole text.
//
// # Guarantees
//
//  1. Valid JSON is read exactly: the value that encoding/json reads, with every
//     digit of every number kept. Of a repeated key the last wins, and the final
//     value holds it once. [Parser.Careful] makes two exceptions.
//  2. Every snapshot is valid JSON in valid UTF-8. No result depends on where the
//     pieces split.
//  3. Snapshots only grow. Strings grow by whole characters. Numbers, literals and
//     escapes appear once complete, and a key appears with its value. What was shown
//     changes only after a reset (see [Parser.Resets]), with a repeated key, or once
//     for an open string whose backslashes turn out to be literal.
//  4. Nothing is guessed silently. Broken text is mended where it has one sensible
//     reading, and each [Fix] is reported. Otherwise Close returns a [SyntaxError].
//     Text that was cut off is never a result.
//  5. Time and memory are linear in the text, valid or not.
//
// The rules for finding and mending are listed in docs/parser.md.
//
// # Memory
//
// Nothing keeps or changes the bytes that it is given. Snapshot and Stable return
// the parser's own buffer: read it before the next call on the parser, or copy it.
// Fixes, Patches, Elements and Repair return new memory. A Decoder updates the maps,
// slices and pointers of its value in place, until Close or Reset hands them over.
package partialjson

// The work is three jobs. A finder (find*.go) reads the text around values, and its
// chooser (choose.go) picks the answer. A scanner (scan.go) copies valid JSON to a
// tape: a compact, append-only text, to which a snapshot only adds the closing quote
// and brackets (snapshot.go). A mender (mend*.go) runs only where the scanner stops, so
// valid JSON pays nothing for tolerance. Finder and mender look ahead through one
// bounded window (ahead.go), and ask a guide (guide.go), if there is one, what the
// schema expects.
