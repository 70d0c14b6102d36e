package partialjson

// A Fix is one departure from JSON that was mended.
type Fix struct {
	Kind   string `json:"kind"` // such as "trailing_comma"; docs/parser.md lists them all
	Path   string `json:"path"` // JSON Pointer of the value concerned
	Offset int    `json:"-"`    // bytes into the text
}

// The kinds of fix around a value.
const (
	fixProse     = "prose"
	fixFence     = "fence"
	fixReasoning = "reasoning"
	fixTag       = "tag"
	fixRepeat    = "repeated_answer"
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
	fixDoubledBrace  = "doubled_brace"
)

// maxFixes is how many fixes are listed; the rest are only counted.
const maxFixes = 100

type fixLog struct {
	list  []Fix
	count int
}

func (l *fixLog) reset() { l.list, l.count = l.list[:0], 0 }
