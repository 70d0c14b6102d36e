package ordered

// Pointers is a set of JSON Pointers. It also has the ancestors of its members, as false.
type Pointers map[string]bool

// Add makes pointer a member.
func (s *Pointers) Add(pointer string) {
	if *s == nil {
		*s = Pointers{}
	}
	for (*s)[pointer] = true; pointer != ""; {
		if pointer = Parent(pointer); s.Beneath(pointer) {
			return
		}
		(*s)[pointer] = false
	}
}

// Beneath reports whether a member is at or beneath pointer.
func (s Pointers) Beneath(pointer string) bool {
	_, ok := s[pointer]
	return ok
}

// Above reports whether a member is an ancestor of pointer.
func (s Pointers) Above(pointer string) bool {
	for pointer != "" {
		if pointer = Parent(pointer); s[pointer] {
			return true
		}
	}
	return false
}
