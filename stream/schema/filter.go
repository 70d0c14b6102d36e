package schema

import (
	"math"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
)

// A Filter turns a growing value into one that shows nothing against the type,
// enum, const, numeric bounds, format, pattern or additionalProperties of its
// schema. A bad member is left out, and an array pauses at a bad element.
//
// If the schema takes too much work, the typed value stops growing and the
// verdict is left to [Schema.Validate]. A Filter is for one goroutine at a time.
type Filter struct {
	schema  *Schema
	coerces bool // as it was made
	coerce  bool // until a guess proves wrong
	keep    bool // bad values stay and fixes are listed: this is Coerce
	guesses
	settling
	faults faults

	source             cursor
	meter              meter
	stopped            error
	stack              []frame // an imaginary array around the root, then the open values
	hold               int     // index in stack of the outermost value held back, or 0
	out                []byte
	shown              int // bytes of out
	marks              marks
	fixes              []partialjson.Fix // the first maxFixes
	fixCount, maxFixes int
	violation          *violation
	resets             int
}

// A cursor is a place in a tape: the source, or JSON that was sent as a string.
type cursor struct {
	tape.Walker
	text      []byte
	lookahead lookahead
	token     tape.Token
	again     bool // token has yet to be dealt with
}

// A frame is one open value. A value may be shown as long as each open value
// has a form left that allows it.
type frame struct {
	kind     ordered.Kind
	mode     mode
	start    int // in the cursor's text
	from, at int // offsets in out: of its comma and key, and of the value itself
	forms    []*form
	shape    *shape  // the source of forms, if all the parent's forms give the same
	count    int     // children begun
	seen     nameSet // its members so far
	flags

	next []*shape // for each form, the shape of the latest child
	own  []*form  // a buffer for forms, when they are not the schema's own slice

	wrappers []wrapper         // that stand around it in the source, outermost first
	keys     map[string]string // if watched, how each member's name was written
	elements map[string]bool   // if unique, their identities
}

type flags struct {
	undecided bool // the shape's tag has not been looked for
	skimmed   bool // its members have been looked over to the end
	paused    bool // an element was bad, so no later one is shown
	declares  bool // it is an object, and the schema may name some of its members
	contested bool // a form was ruled out for a child's type, which coercion might have changed
	watched   bool // a member was renamed, so later ones may collide with it
	implied   bool // the source lacks it: it was put around its only child, and ends with that
	unwrapped bool // a wrapper was taken from around it
	reshaped  bool // it has wrappers, or there is work for [Filter.afterReshaped]
	unique    bool // it is an array whose elements are compared as they end
	surplus   bool // it is an array with an element too many
}

type mode uint8

const (
	passing       mode = iota // written as it arrives
	waiting                   // begun, but not yet entered
	pending                   // a scalar or string that is written when complete
	skipping                  // bad, or after a bad element
	naming                    // begun, but its key may be misspelt or a wrapper's
	quotedMembers             // an open object whose members are in a string, to be read when that is complete
)

// NewFilter returns a filter for one stream. With coerce, it converts values as
// [Schema.Coerce] does instead of leaving them out.
func (s *Schema) NewFilter(coerce bool) *Filter {
	f := &Filter{schema: s, coerces: coerce}
	f.reset(coerce)
	return f
}

func (f *Filter) reset(coerce bool) {
	f.meter.releaseTo(0)
	*f = Filter{schema: f.schema, coerces: f.coerces, coerce: coerce, keep: f.keep, maxFixes: f.maxFixes, resets: f.resets, out: f.out[:0]}
	f.pause, f.meter.reserve = math.MaxInt, f.schema.reserve
	f.stack = append(make([]frame, 0, 6), frame{kind: ordered.Array, forms: []*form{f.schema.top}, at: -1})
}

// Update takes the whole source tape so far, as from Parser.Stable, of which the
// first kept bytes are unchanged since the last call. It returns the same for
// the typed tape, which is valid until the next call. The typed tape only grows
// unless the source was rewound or [Filter.Resets] rises, and does not
// depend on where the source was cut.
func (f *Filter) Update(source []byte, kept int) (typed []byte, typedKept int) {
	if c, shown := &f.source, f.shown; kept == len(c.text) && f.growsString(source[kept:]) {
		c.text, c.Pos = source, len(source)
		return f.out, shown
	}
	switch f.source.keep(kept) {
	case tape.ToStart:
		f.reset(f.coerces)
	case tape.ToString:
		if v := f.top(); v.mode == passing && f.stopped == nil {
			f.out = f.out[:v.at+1]
			f.shown = min(f.shown, len(f.out))
		}
	}
	typedKept, f.source.text = f.shown, source
	if f.stopped == nil {
		if f.advance(); f.stopped != nil {
			typedKept = f.reread(typedKept)
		}
		if f.stopped != nil {
			f.faults.add("")
		}
	}
	return f.out[:f.shown], typedKept
}

// growsString reports whether text is only more of a string that is being shown, as about
// half of a model's tokens are, and if so shows it.
func (f *Filter) growsString(text []byte) bool {
	c := &f.source
	if v := f.top(); v.kind != ordered.String || v.mode != passing || f.hold > 0 || f.stopped != nil || c.again || c.Pos < len(c.text) ||
		ordered.StringEnd(text, 0) < len(text) {
		return false
	}
	f.out = append(f.out, text...)
	f.shown = len(f.out)
	return true
}

func (c *cursor) keep(kept int) tape.Rewind {
	if !c.lookahead.keep(kept) {
		return tape.ToStart
	}
	return c.Keep(kept)
}

// memberStart returns the offset of the key of the member that has just begun.
func (c *cursor) memberStart() int { return c.From - len(c.Key(c.text)) - len(`"":`) }

func (f *Filter) advance() {
	defer catch(&f.stopped)
	for c := &f.source; (c.again || c.Pos < len(c.text)) && f.step(c); {
		if f.shown = len(f.out); f.hold > 0 {
			f.shown = f.stack[f.hold].from
		}
	}
}

func (f *Filter) top() *frame { return &f.stack[len(f.stack)-1] }

func (f *Filter) innermost() (parent, v *frame) { return &f.stack[len(f.stack)-2], f.top() }

// step deals with the next token, and reports whether it could.
func (f *Filter) step(c *cursor) bool {
	if !c.again {
		c.token = c.Next(c.text)
	}
	done := true
	switch v := f.top(); {
	case c.token == tape.None:
		return false
	case c.token == tape.Text:
		if v.mode == passing {
			f.out = append(f.out, c.text[c.From:c.Pos]...)
		}
	case c.token == tape.End:
		if c.Start == v.start || v.mode != skipping {
			done = f.end(c, v)
		}
	case v.mode == waiting:
		done = f.enter(c)
	case v.mode == naming:
		done = f.name(c)
	case v.mode != skipping:
		f.meter.size = f.source.Pos
		done = (!v.undecided || f.narrowByTag(c, v)) && f.begin(c)
	}
	c.again = !done
	return done
}

// begin takes up the value that the cursor has just reached. Like enter and end,
// it reports false if it must first see more of the tape.
func (f *Filter) begin(c *cursor) bool {
	key := c.Key(c.text)
	parent, v := f.push(ordered.KindAt(c.text[c.From]), c.From, key)
	if parent.paused {
		v.mode = skipping
		return f.enter(c)
	}
	declared := f.findShapes(parent, key)
	if !declared && parent.declares && slices.ContainsFunc(parent.forms, hasMembers) {
		f.pauseAt(v.from) // it may be misspelt or misplaced
	}
	if (!declared || parent.watched) && f.coerce && parent.declares {
		v.mode = naming
		return f.name(c)
	}
	f.findForms(parent, v)
	return f.enter(c)
}

// enter settles how the innermost value will be shown.
func (f *Filter) enter(c *cursor) bool {
	parent, v := f.innermost()
	switch quoted := v.kind == ordered.String; {
	case v.mode == skipping:
	case v.kind < ordered.String:
		v.mode = pending
	case len(parent.forms) > 1 && !f.resolveSilence(c, nil):
		return false
	case len(v.forms) == 0 && f.coerce && !quoted:
		return f.reshape(c)
	case len(v.forms) == 0 && !f.coerce:
		f.skip(v)
	case quoted && !streams(parent.next):
		v.mode = pending
	case quoted && v.shape != nil && v.shape.nonEmpty && f.coerce && len(c.text) == v.start+1:
		return false // it may be empty, and so stand for no value
	case quoted && v.shape != nil && v.shape.nonEmpty && f.coerce && c.text[v.start+1] == '"':
		v.mode = pending
	default:
		f.open(v, c.text[v.start])
		return true
	}
	f.holdBack()
	if c.token == tape.Scalar {
		c.token = tape.End
		return f.end(c, v)
	}
	return true
}

// skip passes over v, the innermost value, which is bad.
func (f *Filter) skip(v *frame) {
	v.mode = skipping
	f.noteBad(v)
	f.holdBack()
}

// open begins to write v as it arrives.
func (f *Filter) open(v *frame, opener byte) {
	f.out, v.mode = append(f.out, opener), passing
	if v.kind == ordered.String {
		return
	}
	v.undecided = v.kind == ordered.Object && v.shape != nil && v.shape.tag != nil
	v.declares = len(v.forms) > 1 || hasMembers(v.forms[0])
	f.examine(f.innermost())
	if (v.shape == nil || v.shape.holds) && slices.ContainsFunc(v.forms, (*form).holds) {
		f.holdBack()
	}
}

// push adds a frame for a value that starts at an offset, and writes its comma and key.
func (f *Filter) push(kind ordered.Kind, start int, key []byte) (parent, v *frame) {
	n := len(f.stack)
	f.stack = slices.Grow(f.stack, 1)[:n+1]
	parent, v = f.innermost()
	v.kind, v.mode, v.start, v.from = kind, waiting, start, len(f.out)
	v.flags, v.count, v.seen.first, v.seen.later = flags{}, 0, 0, v.seen.later[:0]
	if f.latest.start, f.latest.from = start, v.from; parent.unique {
		f.distrust()
	}
	if len(f.out) > parent.at+1 {
		f.out = append(f.out, ',')
	}
	if parent.kind == ordered.Object {
		f.out = append(append(append(f.out, '"'), key...), '"', ':')
	}
	v.at = len(f.out)
	parent.count++
	return parent, v
}

func (f *Filter) holdBack() {
	if f.hold == 0 {
		f.hold = len(f.stack) - 1
	}
}

// end closes v, the innermost value, whose last byte the cursor has passed.
func (f *Filter) end(c *cursor, v *frame) bool {
	f.meter.size = f.source.Pos
	text, good := c.text[v.start:c.Pos], false
	if v.mode == pending && len(f.stack[len(f.stack)-2].forms) > 1 && !f.resolveSilence(c, text) ||
		v.reshaped && !f.leaveWrappers(c, v) {
		return false
	}
	switch v.mode {
	case skipping:
	case quotedMembers:
		f.readQuotedMembers(text)
		return true
	case pending:
		if !f.finishHeld(v, text) {
			if f.coerce && f.coerceScalar(c, text) {
				return true
			}
			f.noteBad(v)
		}
		if good = len(v.forms) > 0; good {
			f.out = append(f.out, text...)
		}
	default:
		f.out = append(f.out, `   "]}`[v.kind])
		good = f.finishShown(v)
	}
	switch parent, _ := f.innermost(); {
	case good:
		if f.confirm(parent, v); len(parent.forms) > 1 {
			f.narrow(parent, v)
		}
	case !f.keep:
		f.out, parent.paused = f.out[:v.from], parent.kind == ordered.Array
	case v.mode != passing:
		f.out = append(f.out, text...)
	}
	if f.pop(); v.reshaped {
		f.afterReshaped(c)
	}
	return true
}

func (f *Filter) pop() {
	if f.stack = f.stack[:len(f.stack)-1]; f.hold == len(f.stack) {
		f.hold = 0
	}
	if f.unsure == len(f.stack) {
		f.unsure, f.unjudged = 0, false
	}
}
