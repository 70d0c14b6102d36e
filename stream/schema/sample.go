package schema

// The library takes as long over each row of a table as over the first, though it can
// tell few of them apart. So a long value is first shown to it as a sample:
//
//	schema    {"items": {"properties": {"name": {"type": "string"}, "age": {"minimum": 0}}}}
//	value     [{"name":"Ada","age":36},{"name":"Bo","age":7},{"name":"Cy","age":20},{"name":null}]
//	sample    [{"name":"Ada","age":36},{"name":null}]
//	extremes  7 and 36, for the schema of age
//
// The scalars of one kind to which one subschema applies are a column. Each is replaced by
// the first of its column, and an element that then repeats an earlier one is left out.
// The library judges what is left, and whatever could set a replaced scalar apart: the least
// and greatest number or length in its column, and each different value of an enum.
//
// No keyword of the library's is decided here. Wherever a keyword relates values to each
// other, or several subschemas apply, the value goes into the sample as it is. And a sample
// can only show that a value passes: problems always come from the whole.

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

const (
	minSampled  = 512 // bytes; a shorter value is judged faster whole
	maxCompared = 8   // how many different elements of a list a later one may repeat
	siteBytes   = 768 // the memory of a site
)

// passesBySample reports whether a sample shows that a parser's final snapshot is valid.
func (g *graph) passesBySample(m *meter, value []byte) bool {
	if g.dynamic {
		return false
	}
	defer m.releaseTo(m.held)
	m.hold(2 * len(value))
	s := sampler{graph: g, meter: m, text: value, sites: map[*node]*site{}}
	s.value(s.site(g.root), s.Next(value))
	if s.tooLong() {
		return false
	}
	for n, p := range s.sites {
		for i := range p.columns {
			if slices.ContainsFunc(p.columns[i].witnesses(), func(text []byte) bool { return !g.passes(m, text, n) }) {
				return false
			}
		}
	}
	return g.passes(m, s.out, g.root)
}

// A sampler writes the sample of one value.
type sampler struct {
	tape.Walker
	graph *graph
	meter *meter
	text  []byte
	out   []byte
	sites map[*node]*site
}

// A site is what a sampler has met of the values to which one node applies. Where the site
// is nil, values are kept as they are.
type site struct {
	*node
	integer bool             // its types include that
	bounded bool             // it has a minimum or maximum
	members map[string]*site // the declared ones so far, by escaped name
	columns [ordered.String + 1]column
}

// tooLong reports whether the sample saves too little to be worth judging before the whole.
func (s *sampler) tooLong() bool { return len(s.out) > len(s.text)/2 }

// site returns the site of n, or nil if n may relate one value to another.
func (s *sampler) site(n *node) *site {
	for n != nil && n.isAlias() {
		n = n.ref
	}
	if n == nil || n.blindKinds() != 0 || n.ref != nil || n.lib.AllOf != nil || n.lib.Const != nil ||
		n.prefix != nil || n.unique || n.patterned != nil || n.names != nil ||
		len(n.unions) > 1 || n.unions != nil && n.constrains() {
		return nil
	}
	p := s.sites[n]
	if p == nil {
		s.meter.hold(siteBytes)
		p = &site{node: n, integer: n.lib.Types != nil && slices.Contains(n.lib.Types.ToStrings(), "integer")}
		p.bounded = cmp.Or(n.lib.Minimum, n.lib.Maximum, n.lib.ExclusiveMinimum, n.lib.ExclusiveMaximum) != nil
		s.sites[n] = p
	}
	return p
}

// value samples the value that starts with the last token.
func (s *sampler) value(p *site, token tape.Token) {
	from, kind := s.From, ordered.KindAt(s.text[s.From])
	tagged := false
	for p != nil && p.unions != nil {
		tagged = tagged || p.unions[0].tag != nil
		p = s.site(p.unions[0].onlyBranch(s.text[from:]))
	}
	switch {
	case p == nil || s.tooLong() || kind >= ordered.Array && p.values != nil:
		s.SkipValue(s.text, token)
		s.out = append(s.out, s.text[from:s.Pos]...)
	case kind == ordered.Object:
		s.object(p, tagged)
	case kind == ordered.Array:
		s.array(p)
	default:
		s.SkipValue(s.text, token)
		s.out = append(s.out, s.scalar(p, kind, s.text[from:s.Pos])...)
	}
}

// onlyBranch returns the one branch that the value at the start of text could fit, going by
// its kind or by a tag in its first member. It is nil if those leave several.
func (u *union) onlyBranch(text []byte) *node {
	picks := u.byKind[ordered.KindAt(text[0])]
	if text[0] == '{' && u.tag != nil && len(picks) <= maxCompared { // or else few elements would repeat
		if rest, ok := bytes.CutPrefix(text, []byte(`{"`+u.tag.escaped+`":"`)); ok {
			picks = u.tag.groups[`"`+string(rest[:ordered.StringEnd(rest, 0)])+`"`]
		}
	}
	if len(picks) != 1 {
		return nil
	}
	return u.branches[picks[0]]
}

// object samples the members of an object. If tagged, the first stays as it is, since it may
// have picked the branch that p is of.
func (s *sampler) object(p *site, tagged bool) {
	s.out = append(s.out, '{')
	var undeclared seenValues
	for token := s.Next(s.text); token != tape.End; token = s.Next(s.text) {
		start, key := len(s.out), s.Key(s.text)
		s.separate()
		s.out = append(s.out, s.text[s.From-len(key)-len(`"":`):s.From]...)
		at := len(s.out)
		member, declared := s.member(p, key)
		if tagged {
			member, declared, tagged = nil, true, false
		}
		if s.value(member, token); !declared && undeclared.repeats(s.out, at) {
			s.out = s.out[:start]
		}
	}
	s.out = append(s.out, '}')
}

// member returns the site of a member of p, and whether its name matters to p.
func (s *sampler) member(p *site, key []byte) (member *site, declared bool) {
	if member, ok := p.members[string(key)]; ok {
		return member, true
	}
	name := unescape(key)
	s.meter.charge(len(p.lib.Required) / 8)
	if lib := p.lib.Properties[name]; lib != nil {
		member = s.site(s.graph.byLib[lib])
	} else if member = s.site(p.others); !slices.Contains(p.lib.Required, name) {
		return member, false
	}
	if p.members == nil {
		p.members = map[string]*site{}
	}
	s.meter.hold(entryInMap + len(key))
	p.members[string(key)] = member
	return member, true
}

func (s *sampler) array(p *site) {
	s.out = append(s.out, '[')
	counts := unbounded
	counts.narrow(p.lib.MinItems, p.lib.MaxItems)
	element := s.site(p.rest)
	var elements seenValues
	for token, n := s.Next(s.text), 1; token != tape.End; token, n = s.Next(s.text), n+1 {
		start := len(s.out)
		s.separate()
		at := len(s.out)
		if s.value(element, token); elements.repeats(s.out, at) && n > counts.min && counts.max == unbounded.max {
			s.out = s.out[:start]
		}
	}
	s.out = append(s.out, ']')
}

// separate writes a comma, unless an object or array has just opened.
func (s *sampler) separate() {
	if last := s.out[len(s.out)-1]; last != '{' && last != '[' {
		s.out = append(s.out, ',')
	}
}

// seenValues remembers where the first different values of an object or array stand in a sample.
type seenValues struct {
	values [maxCompared]struct{ from, to int }
	count  int
}

// repeats reports whether out[from:] is a value that was seen before, and notes it if not.
func (d *seenValues) repeats(out []byte, from int) bool {
	for _, v := range d.values[:d.count] {
		if bytes.Equal(out[v.from:v.to], out[from:]) {
			return true
		}
	}
	if d.count < maxCompared {
		d.values[d.count].from, d.values[d.count].to = from, len(out)
		d.count++
	}
	return false
}
