package ordered

import (
	"strconv"
	"strings"
)

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// Join returns the JSON Pointer (RFC 6901) of the member or index named token
// beneath pointer.
func Join(pointer, token string) string { return pointer + "/" + escapeToken.Replace(token) }

// Parent returns the JSON Pointer of the value that holds the one at pointer. The root is its own.
func Parent(pointer string) string { return pointer[:max(strings.LastIndexByte(pointer, '/'), 0)] }

// Split returns the names and indexes of which a JSON Pointer consists.
func Split(pointer string) []string {
	tokens := strings.Split(pointer, "/")[1:]
	for i, token := range tokens {
		tokens[i] = unescapeToken.Replace(token)
	}
	return tokens
}

// Index reads a pointer's token as an array index. It is -1 if it is not one.
func Index(token string) int {
	if i, err := strconv.Atoi(token); err == nil && i >= 0 && strconv.Itoa(i) == token {
		return i
	}
	return -1
}

// At returns the value to which the tokens of a pointer lead, or nil.
func (v *Value) At(tokens ...string) *Value {
	for _, token := range tokens {
		if v == nil || v.Kind != Array {
			v = v.Get(token)
		} else if i := Index(token); i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else {
			return nil
		}
	}
	return v
}

// Pointer is the inverse of [Split].
func Pointer(tokens []string) string {
	var pointer strings.Builder
	for _, token := range tokens {
		pointer.WriteString(Join("", token))
	}
	return pointer.String()
}
