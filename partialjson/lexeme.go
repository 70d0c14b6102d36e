package partialjson

import (
	"unicode"
	"unicode/utf8"
)

// A lexeme is a piece of JSON, or of what models write in its place.
type lexeme struct {
	kind lexemeKind
	char byte // the ASCII punctuation that a mark stands for, or a quote's family
	size int
}

type lexemeKind uint8

const (
	junk lexemeKind = iota
	blank
	lineComment
	blockComment
	mark
	quote
	word // only its first character is measured
	edge // a fence or a closing tag, at which any value must have ended
)

// The families of quotes. A string ends at a quote of the family that began it.
const (
	straight    = '"'
	curly       = 'c'
	single      = '\''
	curlySingle = 's'
	escaped     = '\\'
	block       = 'b' // triple quotes or backticks
)

func (l lexeme) is(char byte) bool { return l.kind == mark && l.char == char }
func (l lexeme) opens() bool       { return l.is('{') || l.is('[') }
func (l lexeme) closes() bool      { return l.is('}') || l.is(']') }
func (l lexeme) comments() bool    { return l.kind == lineComment || l.kind == blockComment }

// lex returns the lexeme at i.
func (a *ahead) lex(i int) lexeme {
	if l := wholeLexemes[a.at(i)]; l.size > 0 {
		return l
	}
	return a.lexRune(i)
}

// wholeLexemes holds those that one byte decides.
var wholeLexemes [256]lexeme

func init() {
	for c := range byte(utf8.RuneSelf) {
		a := ahead{text: []byte{c}, visible: 1}
		if l := a.lexRune(0); !a.starved {
			wholeLexemes[c] = l
		}
	}
}

func (a *ahead) lexRune(i int) lexeme {
	r, size := a.runeAt(i)
	switch r {
	case '{', '}', '[', ']', '(', ')', ',', ':':
		return lexeme{mark, byte(r), 1}
	case '｛', '｝', '［', '］', '，', '：':
		return lexeme{mark, byte(r - '｛' + '{'), size}
	case '、':
		return lexeme{mark, ',', size}
	case '"', '\'':
		return lexeme{quote, byte(r), 1}
	case '“', '”', '„', '＂':
		return lexeme{quote, curly, size}
	case '‘', '’':
		return lexeme{quote, curlySingle, size}
	case '\\':
		switch c := a.at(i + 1); c {
		case '"':
			return lexeme{quote, escaped, 2}
		case 'n', 'r', 't':
			return lexeme{blank, c, 2}
		}
	case '/':
		switch a.at(i + 1) {
		case '/':
			return lexeme{lineComment, 0, 2}
		case '*':
			return lexeme{blockComment, 0, 2}
		}
	case '#':
		if c := a.at(i + 1); c == '#' || classes[c] == classSpace { // not a colour
			return lexeme{lineComment, 0, 1}
		}
	case '`':
		if a.has(i, "```") {
			return lexeme{edge, 0, 3}
		}
	case '<':
		if c := a.at(i + 1); c == '/' || c == '|' {
			return lexeme{edge, 0, 2}
		}
	case '\uFEFF', '\u200B', '▁': // the last is a tokenizer's space
		return lexeme{blank, 0, size}
	default:
		if isWordRune(r) {
			return lexeme{word, 0, size}
		}
		if unicode.IsSpace(r) {
			return lexeme{blank, 0, size}
		}
	}
	return lexeme{junk, 0, size}
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlnum(byte(r)) || r == '_' || r == '$'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// wordEnd returns the end of the name or literal at i.
func (a *ahead) wordEnd(i int) int {
	for {
		for isAlnum(a.at(i)) {
			i++
		}
		r, size := a.runeAt(i)
		if !isWordRune(r) && r != '-' && r != '.' {
			return i
		}
		i += size
	}
}

// stringEnd returns the size of the JSON string that is next, if it ends on its line.
func (a *ahead) stringEnd() int {
	for i := 1; a.at(i) >= ' '; i++ {
		switch a.at(i) {
		case '"':
			return i + 1
		case '\\':
			if a.at(i+1) >= ' ' {
				i++
			}
		}
	}
	return 0
}

// afterKey returns the position after the key, quoted or bare, and colon at i.
// It is zero if there are none.
func (a *ahead) afterKey(i int) int {
	switch first := a.lex(i); first.kind {
	case word:
		i = a.wordEnd(i)
	case quote:
		for i += first.size; ; {
			c := a.at(i)
			if c < ' ' {
				return 0
			}
			if isAlnum(c) || c == ' ' {
				i++
				continue
			}
			next := a.lex(i)
			if i += next.size; next.kind == quote {
				break
			}
		}
	default:
		return 0
	}
	return a.afterColon(i)
}

func (a *ahead) afterColon(i int) int {
	i = a.skipSpace(i)
	if colon := a.lex(i); colon.is(':') {
		return i + colon.size
	}
	return 0
}

// startsValue reports whether a value begins at i, after any whitespace.
func (a *ahead) startsValue(i int) bool {
	i = a.skipSpace(i)
	next := a.lex(i)
	return next.kind == quote || next.opens() || classes[a.at(i)] == classDigit || a.literal(i) != ""
}

// startsMember reports whether a key, a colon and a value stand at i.
func (a *ahead) startsMember(i int) bool {
	i = a.afterKey(i)
	return i > 0 && a.startsValue(i)
}

// literal returns the JSON for the word at i, if it is one that stands for a
// boolean or null. Each is as long as its word.
func (a *ahead) literal(i int) (json string) {
	switch c := a.at(i); {
	case c|0x20 == 't':
		json = "true"
	case c|0x20 == 'f':
		json = "false"
	case c == 'N' && a.at(i+1) == 'o' && a.has(i, "none") && a.lex(i+len("none")).kind != word: // Python's; none may be a word
		return "null"
	case c|0x20 == 'n':
		json = "null"
	}
	if json == "" || !a.has(i, json) || a.lex(i+len(json)).kind == word {
		return ""
	}
	return json
}
