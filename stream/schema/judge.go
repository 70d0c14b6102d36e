package schema

import "github.com/streamproxy/streamproxy/partialjson"

// A Verdict is what [Schema.Judge] makes of a value.
type Verdict struct {
	Value    []byte            // after any coercion
	Fixes    []partialjson.Fix // the first [partialjson.MaxFixes]
	FixCount int
	Problems []Problem
}

// Judge is [Schema.Validate], and if that finds problems and coerce is set, [Schema.Coerce]
// and Validate again. The value must be the final snapshot of a parser, which spares checking its syntax.
func (s *Schema) Judge(value []byte, coerce bool) (v Verdict, err error) {
	v.Value = value
	if v.Problems, err = s.validate(value); v.Problems != nil && coerce {
		if coerced := s.coerce(value, partialjson.MaxFixes); coerced.Fixes != nil {
			v = coerced
			v.Problems, err = s.validate(v.Value)
		}
	}
	return v, err
}
