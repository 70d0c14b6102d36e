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
	settings
	coerce bool // it still coerces: no guess has proved wrong
	guesses
	settling
	faults faults

	source    cursor
	meter     meter
	stopped   error
	stack     []frame // an imaginary array around the root, then the open values
	hold      int     // index in stack of the outermost value held back, or 0
	out       []byte  // the typed tape, and after it what is held back
	shown     int     // bytes of out that are not held back
	marks     marks
	fixes     []partialjson.Fix // the first maxFixes
	fixCount  int
	violation *violation
	resets    int
}

// settings are what a filter keeps when it starts again.
type settings struct {
	schema   *Schema
	coerces  bool
	keep     bool // bad values stay and fixes are listed, as [Schema.Coerce] needs
	maxFixes int
}

// NewFilter returns a filter for one stream. With coerce, it converts values as
// [Schema.Coerce] does instead of leaving them out.
func (s *Schema) NewFilter(coerce bool) *Filter {
	f := new(Filter)
	f.schema, f.coerces = s, coerce
	f.reset(coerce)
	return f
}

// reset goes back to the start of the source. It may run at the deep end of a stream's stack,
// so it clears f in place: a composite literal would put a copy in its frame.
func (f *Filter) reset(coerce bool) {
	f.meter.releaseTo(0)
	settings, resets, out := f.settings, f.resets, f.out[:0]
	*f = Filter{}
	f.settings, f.resets, f.out, f.coerce = settings, resets, out, coerce
	f.pause, f.meter.reserve = math.MaxInt, f.schema.reserve
	f.stack = make([]frame, 1, 6)
	top := f.top()
	top.kind, top.forms, top.at = ordered.Array, []*form{f.schema.top}, -1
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

func (f *Filter) advance() {
	defer catch(&f.stopped)
	for c := &f.source; (c.again || c.Pos < len(c.text)) && f.step(c); {
		if f.shown = len(f.out); f.hold > 0 {
			f.shown = f.stack[f.hold].from
		}
	}
}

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
