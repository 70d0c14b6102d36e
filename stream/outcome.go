package stream

import (
	"slices"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An outcome is what came of one attempt.
type outcome struct {
	code     Code // empty for a value that passed
	message  string
	problems []schema.Problem
	err      error
	final    bool // asking again cannot help

	value    []byte // the whole answer, if it parsed
	fixes    []partialjson.Fix
	fixCount int
	reply    upstream.Message
	wrapped  bool // the model was asked for {"value": …}
	inPlace  bool // value is the last one, changed only where it was wrong
	partial  bool // value is only the start of an answer
}

// fixed records fixes to the value at path, which are the first of count. Once the list is
// full, one of a new kind takes the place of the last whose kind is listed twice, so that
// many small fixes cannot hide a repair.
func (o *outcome) fixed(path string, fixes []partialjson.Fix, count int) {
	o.fixCount += count
	for _, fix := range fixes {
		if len(o.fixes) == partialjson.MaxFixes {
			if o.firstFix(fix.Kind) >= 0 {
				continue
			}
			last := len(o.fixes) - 1
			for o.firstFix(o.fixes[last].Kind) == last {
				last--
			}
			o.fixes = slices.Delete(o.fixes, last, last+1)
		}
		fix.Path = path + fix.Path
		o.fixes = append(o.fixes, fix)
	}
}

func (o *outcome) firstFix(kind string) int {
	return slices.IndexFunc(o.fixes, func(fix partialjson.Fix) bool { return fix.Kind == kind })
}

// reject records problems of the value at path. The first cause stays the cause.
func (o *outcome) reject(code Code, path string, problems ...schema.Problem) {
	for _, problem := range problems[:min(len(problems), schema.MaxProblems-len(o.problems))] {
		problem.Path = path + problem.Path
		o.problems = append(o.problems, problem)
		if o.code == "" {
			o.code, o.message = code, problem.String()
		}
	}
}

// abort makes err the end of the stream.
func (o *outcome) abort(code Code, err error) {
	o.code, o.message, o.err, o.final = code, err.Error(), err, true
}
