package transport

import (
	"bytes"
	"io"
	"iter"
	"slices"
)

// Libraries for server-sent events skip the lines that belong to no event, as the
// standard tells them to. But that is where vendors put errors and answers that
// were not streamed, and where an event that has lost its head shows up. Nor do
// they say when a read is about to block, which is when a partial is due.

// maxEvent is the most bytes in one event, or in the text outside events.
const maxEvent = 32 << 20

// An Event is the next thing in a response's body. Its data is valid until the next.
type Event struct {
	Kind Kind
	Data []byte
}

// Kind says what an [Event] is.
type Kind uint8

// The kinds of event. Nothing follows Unended, Whole or TooLarge.
const (
	Data     Kind = iota // the data of a server-sent event
	Unended              // the same, but the body stopped before its blank line
	Failure              // the data of an event named error, or the value of a field of that name
	Other                // a line that is a comment, an event's name or an unknown field
	Stray                // text that stands among events but is none
	Whole                // all of a body that has no events
	Pause                // all that has arrived has been yielded, and the next read may block
	TooLarge             // an event is longer than 32 MiB
)

// Events reads a body up to its end, or to an error, which counts as the same.
func Events(body io.Reader) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		f, in := framer{yield: yield}, new(chunks) // not a literal, whose buffer would pass through the stack
		in.body = body
		defer in.release()
		for !in.ended {
			if !f.feed(in.next()) || !yield(Event{Kind: Pause}) {
				return
			}
		}
		f.end()
	}
}

// A framer cuts text into events. One that lies within a single read, as nearly
// all do, is yielded from that read's buffer without being copied.
type framer struct {
	yield func(Event) bool

	begun    bool   // there has been a line
	streamed bool   // there has been an event
	afterCR  bool   // the last byte was a carriage return
	line     []byte // the start of a line whose end has not come
	data     []byte // of the event so far; nil if it has none
	borrowed bool   // data lies in a buffer that will be reused
	failure  bool   // the event is named error
	stray    []byte
}

// feed takes the bytes of one read, and reports whether to go on.
func (f *framer) feed(text []byte) bool {
	for line := range bytes.Lines(f.withLF(text)) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole || len(f.line) > 0 {
			f.line = append(f.line, line...)
			line = f.line
		}
		if len(line)+len(f.data)+len(f.stray) > maxEvent {
			f.yield(Event{Kind: TooLarge})
			return false
		}
		if whole {
			if f.line = nil; !f.take(line) {
				return false
			}
		}
	}
	f.own()
	return true
}

// withLF turns each CR and CRLF of text into LF, in place.
func (f *framer) withLF(text []byte) []byte {
	if !f.afterCR && bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	out := text[:0]
	for len(text) > 0 {
		if f.afterCR {
			text = bytes.TrimPrefix(text, []byte("\n"))
		}
		var run []byte
		run, text, f.afterCR = bytes.Cut(text, []byte("\r"))
		if out = append(out, run...); f.afterCR {
			out = append(out, '\n')
		}
	}
	return out
}

// take reads one line, and reports whether to go on.
func (f *framer) take(line []byte) bool {
	if !f.begun {
		f.begun, line = true, bytes.TrimPrefix(line, []byte("\uFEFF"))
	}
	name, value, named := bytes.Cut(line, []byte(":"))
	blank := len(bytes.TrimSpace(line)) == 0
	isData := string(name) == "data"
	if stray := f.stray; len(stray) > 0 && (isData || blank && f.streamed) {
		if f.stray = nil; !f.yield(Event{Stray, stray}) {
			return false
		}
	}
	switch {
	case len(f.stray) > 0, !blank && !isData && (!named || !isFieldName(name)):
		f.stray = append(append(f.stray, line...), '\n')
	case blank:
		return f.dispatch(Data)
	case isData && f.data == nil:
		f.data, f.borrowed = line[len(line)-len(value):], true
	case isData:
		f.own()
		f.data = append(append(f.data, '\n'), value...)
	case string(name) == "error": // older llama.cpp
		return f.yield(Event{Failure, value})
	case string(name) == "event":
		f.failure = string(bytes.TrimSpace(value)) == "error"
		fallthrough
	default:
		return f.yield(Event{Other, line})
	}
	return true
}

// isFieldName reports whether name is a plain word, or empty, as that of a comment is.
func isFieldName(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return (c|0x20)-'a' >= 26 && c != '-' && c != '_' })
}

func (f *framer) own() {
	if f.borrowed {
		f.data, f.borrowed = bytes.Clone(f.data), false
	}
}

func (f *framer) dispatch(kind Kind) bool {
	data := f.data
	if f.failure {
		kind = Failure
	}
	f.data, f.failure, f.streamed = nil, false, f.streamed || data != nil
	return data == nil || f.yield(Event{kind, data})
}

func (f *framer) end() {
	switch {
	case len(f.line) > 0 && !f.take(f.line):
	case !f.dispatch(Unended), len(f.stray) == 0:
	case f.streamed:
		f.yield(Event{Stray, f.stray})
	default:
		f.yield(Event{Whole, f.stray})
	}
}
