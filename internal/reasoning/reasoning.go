// Package reasoning knows the tags in which models write their reasoning when
// their API has no field for it.
package reasoning

import (
	"bytes"
	"strings"
)

// A Tag is the pair of marks around a block of reasoning. Letter case does not count.
type Tag struct {
	Open, Close string

	// Native tags are those that a model writes unasked. The others come from
	// prompts, so outside JSON their blocks may be the text that was wanted.
	Native bool
}

// Tags are all the known tags, in lower case.
var Tags = [...]Tag{
	{"<think>", "</think>", true},
	{"<thinking>", "</thinking>", true},
	{"<thought>", "</thought>", true},
	{"<seed:think>", "</seed:think>", true},
	{"[think]", "[/think]", true},
	{"◁think▷", "◁/think▷", true},
	{"<|begin_of_thought|>", "<|end_of_thought|>", false},
	{"<|channel|>analysis<|message|>", "<|end|>", false},
	{"<thoughts>", "</thoughts>", false},
	{"<reasoning>", "</reasoning>", false},
	{"<reflection>", "</reflection>", false},
	{"<scratchpad>", "</scratchpad>", false},
	{"<analysis>", "</analysis>", false},
}

// lower returns text with its ASCII letters in lower case, and so of the same length.
func lower(text []byte) []byte {
	text = bytes.Clone(text)
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[i] = c + 'a' - 'A'
		}
	}
	return text
}

// Cut returns what follows a native block at the start of text. The prompt may
// have opened that block, in which case text has only its closing tag.
func Cut(text string) (rest string, found bool) {
	plain := string(lower([]byte(text)))
	for _, tag := range Tags {
		block, _, closed := strings.Cut(plain, tag.Close)
		if before, _, opened := strings.Cut(block, tag.Open); tag.Native && closed && (!opened || strings.TrimSpace(before) == "") {
			return text[len(block)+len(tag.Close):], true
		}
	}
	return text, false
}

// AfterLast returns what follows the last block of any kind in text.
func AfterLast(text string) string {
	plain, end := string(lower([]byte(text))), 0
	for _, tag := range Tags {
		// <|end|> also ends other messages, so it counts only after its opening tag.
		if i := strings.LastIndex(plain, tag.Close); i >= 0 && (tag.Native || strings.Contains(plain[:i], tag.Open)) {
			end = max(end, i+len(tag.Close))
		}
	}
	return text[end:]
}
