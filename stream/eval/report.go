package eval

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// maxListed is how many of the commonest errors, fixes and wrong paths a report lists.
const maxListed = 10

// A Report sums up an evaluation.
type Report struct {
	Trials int `json:"trials"`

	Valid     Share   `json:"valid"` // the sum of the next three
	AsWritten Share   `json:"as_written"`
	Fixed     Share   `json:"fixed"`
	Repaired  []Share `json:"repaired"` // by the first round-trip, the second and so on
	Failed    Share   `json:"failed"`

	Codes  []Count `json:"codes"`  // failures by code
	Errors []Count `json:"errors"` // answers with an error at a path, also those since repaired
	Fixes  []Count `json:"fixes"`  // valid values that needed a kind of fix

	Accuracy *Accuracy `json:"accuracy,omitempty"` // nil if no input had an expected value

	Usage        upstream.Usage `json:"usage"`
	Latency      Percentiles    `json:"latency_ms"`
	FirstPartial Percentiles    `json:"first_partial_ms"`
}

// A Share is a number of trials, and their fraction of the whole.
type Share struct {
	Count int     `json:"count"`
	Share float64 `json:"share"`
}

// A Count is how often something happened. Lists of them put the commonest first.
type Count struct {
	Name    string `json:"name"` // a code, a kind of fix, or a JSON Pointer with * for each index
	Count   int    `json:"count"`
	Example string `json:"example,omitempty"` // the first message
}

// Accuracy covers the trials that had an expected value. A failed one is not correct.
type Accuracy struct {
	Trials  int     `json:"trials"`
	Correct Share   `json:"correct"`
	Wrong   []Count `json:"wrong"` // valid values that were wrong at a path
}

// Percentiles are in milliseconds, by nearest rank.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// A tally gathers a [Report].
type tally struct {
	trials, asWritten, fixed, failed int
	repaired                         []int
	expected, correct                int
	codes, errors, fixes, wrong      counter
	usage                            upstream.Usage
	latency, firstPartial            []time.Duration
}

func (s *tally) add(t Trial) {
	s.trials++
	switch t.grade() {
	case gradeAsWritten:
		s.asWritten++
	case gradeFixed:
		s.fixed++
	case gradeRepaired:
		trips := t.roundTrips()
		s.repaired = append(s.repaired, make([]int, max(trips-len(s.repaired), 0))...)
		s.repaired[trips-1]++
	case gradeFailed:
		s.failed++
	}
	if t.Result != nil {
		s.usage.Add(t.Result.Usage)
		s.fixes.begin()
		for _, fix := range t.Result.Fixes {
			s.fixes.add(fix.Kind, "")
		}
	} else {
		s.usage.Add(t.Failure.Usage)
		s.codes.begin()
		s.codes.add(string(t.Failure.Code), t.Failure.Message)
	}
	for _, answer := range t.Answers {
		s.errors.begin()
		for _, problem := range answer.Errors {
			s.errors.add(wildcardIndexes(problem.Path), problem.Message)
		}
	}
	if t.Expected != nil {
		s.addExpected(t)
	}
	if len(t.Answers) > 0 {
		s.latency = append(s.latency, t.Latency)
	}
	if t.FirstPartial > 0 {
		s.firstPartial = append(s.firstPartial, t.FirstPartial)
	}
}

func (s *tally) addExpected(t Trial) {
	s.expected++
	if t.correct() {
		s.correct++
	}
	s.wrong.begin()
	for _, path := range t.Wrong {
		s.wrong.add(wildcardIndexes(path), "")
	}
}

func (s *tally) report() *Report {
	r := &Report{
		Trials:       s.trials,
		Valid:        share(s.trials-s.failed, s.trials),
		AsWritten:    share(s.asWritten, s.trials),
		Fixed:        share(s.fixed, s.trials),
		Repaired:     []Share{},
		Failed:       share(s.failed, s.trials),
		Codes:        s.codes.commonest(len(s.codes.counts)),
		Errors:       s.errors.commonest(maxListed),
		Fixes:        s.fixes.commonest(maxListed),
		Usage:        s.usage,
		Latency:      percentiles(s.latency),
		FirstPartial: percentiles(s.firstPartial),
	}
	for _, count := range s.repaired {
		r.Repaired = append(r.Repaired, share(count, s.trials))
	}
	if s.expected > 0 {
		r.Accuracy = &Accuracy{s.expected, share(s.correct, s.expected), s.wrong.commonest(maxListed)}
	}
	return r
}

func share(count, of int) Share { return Share{count, float64(count) / float64(of)} }

func percentiles(times []time.Duration) Percentiles {
	if len(times) == 0 {
		return Percentiles{}
	}
	slices.Sort(times)
	at := func(percent int) float64 { return milliseconds(times[(len(times)*percent+99)/100-1]) }
	return Percentiles{at(50), at(90), at(99), at(100)}
}

// wildcardIndexes replaces each index in a JSON Pointer by *.
func wildcardIndexes(pointer string) string {
	folded := ""
	for _, token := range ordered.Split(pointer) {
		if ordered.Index(token) >= 0 {
			token = "*"
		}
		folded = ordered.Join(folded, token)
	}
	return folded
}

// A counter counts the groups in which each name occurs, so that one long
// answer with the same error in every row does not outweigh the rest.
type counter struct {
	counts map[string]Count
	seen   map[string]bool // in this group
}

// begin starts a group.
func (c *counter) begin() {
	if c.counts == nil {
		c.counts, c.seen = map[string]Count{}, map[string]bool{}
	}
	clear(c.seen)
}

func (c *counter) add(name, example string) {
	if old := c.counts[name]; !c.seen[name] {
		c.counts[name], c.seen[name] = Count{name, old.Count + 1, cmp.Or(old.Example, example)}, true
	}
}

func (c *counter) commonest(n int) []Count {
	list := slices.AppendSeq([]Count{}, maps.Values(c.counts))
	slices.SortFunc(list, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	return list[:min(n, len(list))]
}
