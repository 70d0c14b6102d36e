package partialjson

// A phase is how far the grammar of a number (RFC 8259, section 6) has come.
type phase uint8

const (
	pastNumber phase = iota // the byte is none that numbers have
	malformed
	beforeNumber
	afterMinus
	afterPoint
	afterE
	afterExponentSign

	// A number may end in the phases below.
	afterZero
	inInteger
	inFraction
	inExponent
)

func (p phase) whole() bool { return p >= afterZero }

var numeric = setOf("0123456789+-.eE")

// nextPhase holds the phase that a byte leads to from each other.
var nextPhase = func() (table [inExponent + 1][256]phase) {
	const digits = "0123456789"
	for from, moves := range [len(table)]map[string]phase{
		beforeNumber:      {"-": afterMinus, "0": afterZero, digits[1:]: inInteger},
		afterMinus:        {"0": afterZero, digits[1:]: inInteger},
		afterZero:         {".": afterPoint, "eE": afterE},
		inInteger:         {digits: inInteger, ".": afterPoint, "eE": afterE},
		afterPoint:        {digits: inFraction},
		inFraction:        {digits: inFraction, "eE": afterE},
		afterE:            {digits: inExponent, "+-": afterExponentSign},
		afterExponentSign: {digits: inExponent},
		inExponent:        {digits: inExponent},
	} {
		for c, is := range numeric {
			if is {
				table[from][c] = malformed
			}
		}
		for members, to := range moves {
			for _, c := range members {
				table[from][c] = to
			}
		}
	}
	return table
}()

func isNumber(text []byte) bool {
	p := beforeNumber
	for _, c := range text {
		p = nextPhase[p][c]
	}
	return p.whole()
}
