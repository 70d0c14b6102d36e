package schema

import "github.com/streamproxy/streamproxy/internal/tape"

// A scout walks ahead of a cursor to find an object's tag. It notes the tags of
// the objects within as it goes, so no part of a tape is scouted twice.
type scout struct {
	walker  tape.Walker // over the text from base
	base    int
	active  bool
	reached int      // where it last stopped
	open    []opened // innermost last
	tags    map[place]span
}

type opened struct {
	start int
	name  string // if it may be a tag
}

// A place is a member of the object that begins at an offset.
type place struct {
	object int
	name   string
}

// find returns the value of the member called name in the object at start,
// looking from the cursor's member on. The value is nil if the object has no
// such scalar, and known is false if the tape does not tell yet.
func (s *scout) find(c *cursor, start int, name string, names map[string]string) (value []byte, known bool) {
	if !s.active && start >= s.reached {
		s.begin(c, start)
	}
	if s.active {
		if s.walk(c.text, name, names); s.active {
			return nil, false
		}
	}
	if at, ok := s.tags[place{start, name}]; ok {
		value = c.text[at.min:at.max]
	}
	return value, true
}

func (s *scout) begin(c *cursor, start int) {
	if len(s.tags) > 8 || s.tags == nil { // clearing takes as long as the map was ever large
		s.tags = map[place]span{}
	}
	clear(s.tags)
	s.base, s.active, s.open = start, true, append(s.open[:0], opened{start: start})
	s.walker.Reset()
	s.walker.Next(c.text[start:])
	s.walker.Pos = c.From - len(c.Key(c.text)) - len(`"":`) - start
}

// walk goes on until the outermost object has its tag or ends, or the text does.
func (s *scout) walk(text []byte, name string, names map[string]string) {
	w, text := &s.walker, text[s.base:]
	for s.active {
		token := w.Next(text)
		s.reached = s.base + w.Pos
		switch token {
		case tape.None:
			return
		case tape.Object, tape.Array:
			s.open = append(s.open, opened{start: s.base + w.From})
		case tape.String, tape.Scalar:
			s.open = append(s.open, opened{s.base + w.From, names[string(w.Key(text))]})
		}
		if token != tape.End && token != tape.Scalar {
			continue
		}
		last := len(s.open) - 1
		v := s.open[last]
		s.open, s.active = s.open[:last], last > 1 || last == 1 && v.name != name
		if v.name != "" {
			if at := (place{s.open[last-1].start, v.name}); s.tags[at] == (span{}) {
				s.tags[at] = span{v.start, s.reached}
			}
		}
	}
}

// keep tells the scout how much of the text is unchanged, and reports whether
// all that it has learnt still holds.
func (s *scout) keep(kept int) bool {
	return !s.active || s.walker.Keep(kept-s.base) != tape.ToStart
}
