package responses

// indexes number the output items of a vendor that does not, as llama.cpp, by their IDs.
type indexes struct {
	byID  map[string]int
	count int
}

// add numbers a new item, and notes the IDs that its events may name it by.
func (x *indexes) add(ids ...string) int {
	if x.byID == nil {
		x.byID = map[string]int{}
	}
	for _, id := range ids {
		x.byID[id] = x.count
	}
	x.count++
	return x.count - 1
}

// of returns the number of the item that has one of the IDs, or else of the latest.
func (x *indexes) of(ids ...string) int {
	for _, id := range ids {
		if index, ok := x.byID[id]; ok && id != "" {
			return index
		}
	}
	return max(x.count-1, 0)
}
