package dialect

import "bytes"

// Tokenizers differ, so an estimate is no better than these round figures.
const (
	bytesPerToken = 4
	FileTokens    = 1000 // for an image or a document, whatever its size
)

// Tokens estimates those of size bytes of text.
func Tokens(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }

// BodyTokens estimates those of a request's body, in which a very long word is a file in base64.
func BodyTokens(body []byte) int {
	size, files := len(body), 0
	for word := range bytes.FieldsFuncSeq(body, func(c rune) bool { return c == ' ' || c == '"' || c == '\\' || c > '~' }) {
		if len(word) > FileTokens*bytesPerToken {
			size, files = size-len(word), files+1
		}
	}
	return Tokens(size) + files*FileTokens
}
