package schema

import (
	"errors"
	"slices"
)

// Partials cannot wait to see whether {"result":{… is all wrapper, or whether "Name" will
// be followed by "name". So the filter guesses, and if it was wrong, it reads the source
// again with no coercion at all. The answer is then valid as written, or it is refused.
//
// There is one other reason to read again. An open object allows "dryRun" beside the
// optional dry_run, so a valid answer keeps it. But if anything else is wrong, mending
// only that would pass the answer with dry_run unset, so the key is respelt as well.
//
// Each happens at most once, which keeps the work linear.

// guesses is what a filter knows about its source as a whole.
type guesses struct {
	faulty       bool   // the source fails as written; not certain while doubt is set
	doubt        int    // index in the stack of an object that fails only if a required member never comes, or 0
	skippedGuess bool   // a coercion was passed over, because the source seemed valid without it
	currency     string // the one that was dropped from numbers
}

// errReread unwinds a filter's work, so that it can start again.
var errReread = errors.New("the source must be read again")

// Resets counts the times that the filter has taken back what it had shown, because later
// text proved a guess at its shape wrong. That happens at most twice for one source.
func (f *Filter) Resets() int { return f.resets }

// reread starts again if that is why the filter has stopped. It takes and returns how
// many bytes of the typed tape are kept.
func (f *Filter) reread(kept int) int {
	for errors.Is(f.stopped, errReread) {
		source := f.source.text
		f.reset(f.coerce)
		f.source.text, f.faulty = source, true
		if f.advance(); kept > 0 {
			kept = 0
			f.resets++
		}
	}
	return kept
}

// giveUp abandons coercion, because a guess was wrong.
func (f *Filter) giveUp() {
	f.coerce = false
	panic(errReread)
}

// noteFault records that the source fails as written.
func (f *Filter) noteFault() {
	if f.faulty = true; f.skippedGuess && f.doubt == 0 {
		panic(errReread)
	}
}

// mayGuess reports whether an undeclared member of an object with these forms may be
// read as something else: whether the source fails with the member as it is. For a form
// that allows the member, lacks says whether a required one is then expected to be missing.
func (f *Filter) mayGuess(forms []*form, key []byte, lacks func(*form) bool) bool {
	return f.faulty || !slices.ContainsFunc(forms, func(form *form) bool { return !lacks(form) && !f.forbids(form, key) })
}

// guess is mayGuess for the innermost value. It records a guess that was passed over, and
// one that is right only if a required member never comes.
func (f *Filter) guess(key []byte, lacks func(*form) bool) bool {
	parent, _ := f.innermost()
	if !f.mayGuess(parent.forms, key, lacks) {
		f.skippedGuess = true
		return false
	}
	if !f.mayGuess(parent.forms, key, lacksNothing) {
		f.doubt, parent.reshaped = len(f.stack)-2, true
	}
	return true
}

func (f *Filter) forbids(object *form, key []byte) bool { return f.member(object, key, nil).kinds == 0 }

func hasMembers(f *form) bool { return len(f.members) > 0 }

func hasRequired(f *form) bool { return f.requires != nil }

func lacksNothing(*form) bool { return false }

// afterReshaped does what had to wait for the end of the value that has just left the stack.
func (f *Filter) afterReshaped(c *cursor) {
	if f.doubt == len(f.stack) {
		f.doubt = 0
		f.noteFault()
	}
	if len(f.stack) == 1 && f.currency != "" && namesOtherCurrency(string(f.source.text[:f.source.Pos]), f.currency) {
		f.giveUp()
	}
	if parent := f.top(); parent.implied {
		f.end(c, parent)
	}
}

// noteCurrency records a currency that was dropped from a number, if any. At its end,
// the answer must have named no other.
func (f *Filter) noteCurrency(currency string) {
	if currency == "" {
		return
	}
	if f.currency != "" && f.currency != currency {
		f.giveUp()
	}
	f.pauseAt(f.top().from)
	f.currency, f.stack[1].reshaped = currency, true
}
