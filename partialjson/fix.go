package partialjson

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// A Fix is one departure from JSON that was mended.
type Fix struct {
	Kind   string `json:"kind"` // such as "trailing_comma"; docs/parser.md lists them all
	Path   string `json:"path"` // JSON Pointer of the value concerned
	Offset int    `json:"-"`    // bytes into the text; -1 for a coercion, which is done to the value
}

// FixReasoning is the kind of the fix that leaves out a model's reasoning.
const FixReasoning = "reasoning"

// The other kinds of fix around a value.
const (
	fixProse  = "prose"
	fixFence  = "fence"
	fixTag    = "tag"
	fixRepeat = "repeated_answer"
)

// The kinds of fix within a value.
const (
	fixSpace         = "whitespace"
	fixComment       = "comment"
	fixQuotes        = "quotes"
	fixPunctuation   = "punctuation"
	fixLiteral       = "literal"
	fixTuple         = "tuple"
	fixNumber        = "number"
	fixBareKey       = "bare_key"
	fixTrailingComma = "trailing_comma"
	fixMissingComma  = "missing_comma"
	fixControl       = "control_character"
	fixEscape        = "invalid_escape"
	fixInnerQuote    = "inner_quote"
	fixMissingQuote  = "missing_quote"
	fixWrongCloser   = "wrong_closer"
	fixMissingCloser = "missing_closer"
	fixExtraCloser   = "extra_closer"
	fixMissingOpener = "missing_opener"
	fixExtraComma    = "extra_comma"
	fixExtraQuote    = "extra_quote"
	fixConcatenation = "concatenation"
	fixBareString    = "bare_string"
	fixBareAnswer    = "bare_answer"
	fixLaTeX         = "latex"
	fixRepeatedKey   = "repeated_key"
	fixDoubledBrace  = "doubled_brace"
)

// MaxFixes is how many fixes are listed; the rest are only counted.
const MaxFixes = 100

// maxPaths bounds the bytes of all paths listed, each of which may repeat a huge key.
const maxPaths = 64 << 10

// A fixLog notes where in a tape each fix lies, and finds paths only when asked.
type fixLog struct {
	list  []placedFix
	count int
}

type placedFix struct {
	Fix
	at int // an offset in the tape, inside the value concerned; negative once Path is set
}

func (l *fixLog) reset() { l.list, l.count = l.list[:0], 0 }

func (l *fixLog) add(kind string, offset, at int) {
	if l.count++; l.count <= MaxFixes {
		l.list = append(l.list, placedFix{Fix{Kind: kind, Offset: offset}, at})
	}
}

// located returns the fixes with their paths in text, the tape.
func (l *fixLog) located(text []byte) []placedFix {
	var where locator
	fixes, size := slices.Clone(l.list), 0
	for i := range fixes {
		if fix := &fixes[i]; fix.at >= 0 && size < maxPaths {
			fix.Path = where.pointer(text, fix.at)
			size += len(fix.Path)
		}
		fixes[i].at = -1
	}
	return fixes
}

// A locator finds pointers for places in a tape, taken in order.
type locator struct {
	tape.Walker
	depth int // of the value that the last token belongs to
}

// pointer returns the JSON Pointer of the value that holds text[at], or of the
// innermost open one if the tape is shorter.
func (l *locator) pointer(text []byte, at int) string {
	for l.Pos <= at {
		token := l.Next(text)
		if l.depth = l.Depth(); token != tape.End && token != tape.Scalar {
			l.depth = max(l.depth-1, 0)
		}
		if token == tape.None {
			break
		}
	}
	return l.Pointer(text, l.depth)
}

// Fixes returns the first 100 fixes made to the text, in its order. Finding their
// paths takes a pass over the value, so do not ask after every write.
func (p *Parser) Fixes() []Fix {
	fixes := slices.Concat(p.f.around)
	for _, fix := range p.log().located(p.f.tape()) {
		fixes = append(fixes, fix.Fix)
	}
	slices.SortStableFunc(fixes, func(a, b Fix) int { return a.Offset - b.Offset })
	return fixes[:min(len(fixes), MaxFixes)]
}

// FixCount returns the number of all fixes. It is zero for valid JSON.
func (p *Parser) FixCount() int { return len(p.f.around) + p.log().count }

func (p *Parser) log() *fixLog {
	if p.f.chooser.live {
		return &p.f.mender.fixes
	}
	return &p.f.chooser.savedFixes
}
