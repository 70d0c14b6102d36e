package upstream

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// An echo is what a vendor needs to see again of a turn that it wrote. It is
// shared by copies of a Message, and never changed.
type echo struct {
	// Chat Completions:
	fields *ordered.Value            // more members of the message
	extras map[string]*ordered.Value // extra_content by call ID

	// Responses and Anthropic:
	dialect  Dialect
	blocks   []block
	reusable bool // Responses: the vendor will know its items again
}

// A block is one entry of a turn that is a list: text, a call, or something of
// the vendor's own, such as reasoning or a search that it ran.
type block struct {
	kind   blockKind
	fields *ordered.Value // as the vendor sent it; nil for what the caller added
	text   string
	call   Call
}

type blockKind uint8

const (
	vendorBlock blockKind = iota
	textBlock
	callBlock
)

// A part is a block of an answer that is still arriving.
type part struct {
	kind   blockKind
	fields *ordered.Value
	start  int // where in the answer's text it began
	call   *call
}

// keep adds a part to the answer.
func (a *answer) keep(kind blockKind, fields *ordered.Value, c *call) {
	if a.charge(len(fields.JSON())) {
		a.parts = append(a.parts, part{kind, fields, len(a.text.text), c})
	}
}

// echoParts returns the answer's parts, with its text shared out among them.
func (a *answer) echoParts(d Dialect) *echo {
	e := &echo{dialect: d, blocks: make([]block, len(a.parts))}
	end := a.sent
	for i, p := range slices.Backward(a.parts) {
		b := block{kind: p.kind, fields: p.fields}
		switch p.kind {
		case textBlock:
			start := min(max(p.start, a.think.start), end)
			b.text, end = string(a.text.text[start:end]), start
		case callBlock:
			b.call.ID = p.call.id
		}
		e.blocks[i] = b
	}
	return e
}

// arrange lays out an assistant's turn in the order in which the vendor wrote it,
// but with the text and calls that it has now. It reports whether those are the
// vendor's blocks, all of them and no others.
func arrange(m Message, d Dialect) (blocks []block, intact bool) {
	if m.echo != nil && m.echo.dialect == d {
		blocks = slices.Clone(m.echo.blocks)
	}
	written := len(blocks)
	blocks = placeCalls(placeText(blocks, m.Text), m.Calls)
	blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.kind == textBlock && blank(b.text) })
	for len(blocks) > 0 && blocks[len(blocks)-1].isReasoning() { // vendors refuse reasoning that leads to nothing
		blocks = blocks[:len(blocks)-1]
	}
	added := slices.ContainsFunc(blocks, func(b block) bool { return b.fields == nil })
	return blocks, len(blocks) == written && !added
}

// placeText leaves the text spread over its blocks if it is unchanged, and
// otherwise puts all of it in one.
func placeText(blocks []block, text string) []block {
	var old strings.Builder
	last := -1
	for i, b := range blocks {
		if b.kind == textBlock {
			old.WriteString(b.text)
			last = i
		}
	}
	if old.String() == text {
		return blocks
	}
	for i := range blocks {
		blocks[i].text = ""
	}
	if last < 0 {
		if last = slices.IndexFunc(blocks, func(b block) bool { return b.kind == callBlock }); last < 0 {
			last = len(blocks)
		}
		blocks = slices.Insert(blocks, last, block{kind: textBlock})
	}
	blocks[last].text = text
	return blocks
}

// placeCalls updates, removes and adds blocks until they hold exactly calls.
func placeCalls(blocks []block, calls []Call) []block {
	calls = slices.Clone(calls)
	var placed []block
	for _, b := range blocks {
		if b.kind == callBlock {
			i := slices.IndexFunc(calls, func(c Call) bool { return c.ID == b.call.ID })
			if i < 0 {
				continue
			}
			b.call = calls[i]
			calls = slices.Delete(calls, i, i+1)
		}
		placed = append(placed, b)
	}
	for _, c := range calls {
		placed = append(placed, block{kind: callBlock, call: c})
	}
	return placed
}

func (b block) isReasoning() bool {
	kind := str(b.fields, "type")
	return kind == "reasoning" || kind == "thinking" || kind == "redacted_thinking"
}
