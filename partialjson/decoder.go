package partialjson

import "github.com/streamproxy/streamproxy/internal/bind"

// A Decoder is a [Parser] that also keeps a T current. It fills in structs, maps,
// slices and interfaces as json.Unmarshal does, but reads each byte once however
// often the value is asked for. The zero value is ready to use.
type Decoder[T any] struct {
	Parser
	value bind.Value[T]
}

// Value returns the value so far. Strings, slices, maps and structs grow. An
// Unmarshaler, a TextUnmarshaler or a []byte is filled once its JSON is whole, and
// what does not fit T stays zero until Close reports it.
//
// The maps, slices and pointers in the result are updated in place by the next
// Value or Close, so copy them before another goroutine reads them. Strings never
// change. After Close or Reset, the value is the caller's.
func (d *Decoder[T]) Value() T {
	_ = d.update() // reported by Close, since the value may be only a draft
	return d.value.Get()
}

func (d *Decoder[T]) update() error { return d.value.Update(d.f.since(forDecoder)) }

// Close ends the text. It returns the error of [Parser.Close], or else what
// json.Unmarshal returns for the final snapshot, whose value Value then gives.
func (d *Decoder[T]) Close() error {
	broken, misfit := d.Parser.Close(), d.update()
	if broken != nil {
		return broken
	}
	return misfit
}
