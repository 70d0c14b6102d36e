package ordered

import "bytes"

// TreeSize returns about the most bytes that the tree of a JSON text takes.
func TreeSize(text []byte) int {
	const perValue = 160
	values := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	return len(text) + perValue*values
}
