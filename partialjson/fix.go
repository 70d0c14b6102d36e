package partialjson

// A Fix is one departure from JSON that was mended.
type Fix struct {
	Kind   string `json:"kind"` // such as "trailing_comma"; docs/parser.md lists them all
	Path   string `json:"path"` // JSON Pointer of the value concerned
	Offset int    `json:"-"`    // bytes into the text
}
