package dialect

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Turn is one message. Its role is "user", "assistant", or "tool" for the results
// of all the calls before it.
type Turn struct {
	Role   string
	Parts  []Part
	Fields *ordered.Value // what this dialect's reader kept of the turn as a whole
	Intact bool           // Parts are those that the vendor wrote, all and no others
}

// A Part is one piece of a turn.
type Part struct {
	Kind      Kind
	Text      string         // Text, Result: the text. Call: the arguments. File: its bytes in base64.
	ID, Name  string         // Call, Result: the call's. File: its name, if it has one.
	MediaType string         // File
	Files     []Part         // Result, if the dialect has ResultFiles
	Fields    *ordered.Value // what this dialect's reader kept of the part
}

// Kind says what a [Part] is.
type Kind uint8

// The kinds of part. Reasoning and Vendor are all in their Fields.
const (
	Text       Kind = iota + 1
	Call            // of one of the caller's functions
	Result          // of a call
	Reasoning       // the model's thoughts
	Vendor          // anything else of the vendor's own, such as a search that it ran
	File            // that a user attached
	Commentary      // a remark beside the answer; it is yielded as this, and kept as Vendor
)

// IsImage reports whether a file is an image, and so not a document.
func (p Part) IsImage() bool { return strings.HasPrefix(p.MediaType, "image/") }

// DataURL returns a file as a data: URL.
func (p Part) DataURL() string { return "data:" + p.MediaType + ";base64," + p.Text }

// Text returns all the text of a turn.
func (t Turn) Text() (text string) {
	for _, p := range t.Parts {
		if p.Kind == Text {
			text += p.Text
		}
	}
	return text
}

// Has reports whether a turn has a part of that kind.
func (t Turn) Has(kind Kind) bool {
	return slices.ContainsFunc(t.Parts, func(p Part) bool { return p.Kind == kind })
}

// Paragraph returns text with more as a paragraph at its end.
func Paragraph(text, more string) string {
	if text == "" || more == "" {
		return text + more
	}
	return text + "\n\n" + more
}

// AddText returns content, which is a string, a list of text blocks or missing,
// with text at its end.
func AddText(content *ordered.Value, text string) *ordered.Value {
	if text == "" {
		return content
	}
	if blocks := content.List(); len(blocks) > 0 {
		return ordered.NewArray(append(blocks, ordered.NewObject("type", "text", "text", text))...)
	}
	return ordered.Str(Paragraph(content.Str(), text))
}

// OwnLastTurn returns the text of the last of turns, if that is the assistant's
// and its content is a string or a list of text blocks.
func OwnLastTurn(turns []*ordered.Value) (text string) {
	if len(turns) == 0 || turns[len(turns)-1].Str("role") != "assistant" {
		return ""
	}
	content := turns[len(turns)-1].Get("content")
	for _, block := range content.List() {
		text += block.Str("text")
	}
	return text + content.Str()
}

// AddContent is [AddText] for the content of a message.
func AddContent(message *ordered.Value, text string) *ordered.Value {
	return message.With("content", AddText(message.Get("content"), text))
}
