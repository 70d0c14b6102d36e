package schema

import "github.com/streamproxy/streamproxy/internal/tape"

// A lookahead walks ahead of a cursor to find an object's tag. It notes the tags of
// the objects within as it goes, so no part of a tape is read ahead twice.
type lookahead struct {
	walker   tape.Walker // over the text from base
	base     int
	active   bool
	reached  int         // where it last stopped
	furthest int         // the greatest offset at which a walk or a [peek] has ended
	open     []openValue // innermost last
	tags     map[memberAt]span
}

// An openValue is one that the walk is inside of.
type openValue struct {
	start int
	name  string // if it may be a tag
}

// A memberAt is a member of the object that begins at an offset.
type memberAt struct {
	object int
	name   string
}

// find returns the value of the member called name in the object at start,
// looking from the member at from on. The value is nil if the object has no
// such scalar, and known is false if the text does not tell yet.
func (s *lookahead) find(text []byte, start, from int, name string, names map[string]string) (value []byte, known bool) {
	if !s.active && (start < s.base || start >= s.reached) {
		s.begin(text, start, from)
	}
	if s.active && !s.walk(text, name, names) {
		return nil, false
	}
	if at, ok := s.tags[memberAt{start, name}]; ok {
		value = text[at.min:at.max]
	}
	return value, true
}

// skim reports whether the lookahead has reached the end of the object at start.
func (s *lookahead) skim(text []byte, start int, names map[string]string) bool {
	if !s.active {
		s.begin(text, start, start+1)
	}
	return s.walk(text, `"`, names) // a bare quote is no escaped name, so no tag ends the walk
}

func (s *lookahead) begin(text []byte, start, from int) {
	if len(s.tags) > 8 || s.tags == nil { // clearing takes as long as the map was ever large
		s.tags = map[memberAt]span{}
	}
	clear(s.tags)
	s.base, s.active, s.open = start, true, append(s.open[:0], openValue{start: start})
	s.walker.Reset()
	s.walker.Next(text[start:])
	s.walker.Pos = from - start
}

// walk goes on until the outermost object has its tag or ends, and reports
// whether it got that far. It notes the members that have one of the names.
func (s *lookahead) walk(text []byte, name string, names map[string]string) bool {
	w, text := &s.walker, text[s.base:]
	for s.active {
		token := w.Next(text)
		s.reached = s.base + w.Pos
		switch token {
		case tape.None:
			return false
		case tape.Object, tape.Array:
			s.open = append(s.open, openValue{start: s.base + w.From})
		case tape.String, tape.Scalar:
			s.open = append(s.open, openValue{s.base + w.From, names[string(w.Key(text))]})
		}
		if token != tape.End && token != tape.Scalar {
			continue
		}
		last := len(s.open) - 1
		v := s.open[last]
		s.open, s.active = s.open[:last], last > 1 || last == 1 && v.name != name
		if v.name != "" {
			if at := (memberAt{s.open[last-1].start, v.name}); s.tags[at] == (span{}) {
				s.tags[at] = span{v.start, s.reached}
			}
		}
	}
	s.furthest = max(s.furthest, s.reached)
	return true
}

// keep tells the lookahead how much of the text is unchanged, and reports whether
// all that it has learnt still holds.
func (s *lookahead) keep(kept int) bool {
	if s.active {
		return s.walker.Keep(kept-s.base) != tape.ToStart
	}
	return kept >= s.furthest
}
