package schema

import "slices"

// A nameSet holds names that some form requires, by the numbers that their schema gives them.
type nameSet struct {
	first  uint64 // a bit for each of the numbers from 1 to 63
	later  []int
	sorted bool
}

// add takes 0 for a name that nothing requires.
func (s *nameSet) add(id int) {
	if id < 64 {
		s.first |= 1 << id
	} else {
		s.later, s.sorted = append(s.later, id), false
	}
}

func (s *nameSet) has(id int) bool {
	if id < 64 {
		return s.first&(1<<id) != 0
	}
	if !s.sorted {
		slices.Sort(s.later)
		s.sorted = true
	}
	_, found := slices.BinarySearch(s.later, id)
	return found
}

// satisfies reports whether s has all the names that f requires.
func (s *nameSet) satisfies(f *form) bool {
	return f.required.first&^s.first == 0 && !slices.ContainsFunc(f.required.later, func(id int) bool { return !s.has(id) })
}
