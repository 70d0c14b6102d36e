package partialjson

import (
	"io"
	"iter"
)

// Snapshots reads r to its end, and yields the snapshot after each read that
// changed it. The last is the final value, unless an error from r or Close follows
// it. Each is valid until the loop goes on.
func (p *Parser) Snapshots(r io.Reader) iter.Seq2[[]byte, error] {
	return partials(p, r, p.Snapshot, p.Close)
}

// Partials is [Parser.Snapshots] for the values of [Decoder.Value].
func (d *Decoder[T]) Partials(r io.Reader) iter.Seq2[T, error] {
	return partials(&d.Parser, r, d.Value, d.Close)
}

func partials[T any](p *Parser, r io.Reader, value func() T, end func() error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		size := 0
		err := p.pump(r, end, func(text []byte, kept int) bool {
			same := kept == size && len(text) == size
			size = len(text)
			return same || size == 0 || yield(value(), nil)
		})
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// pump writes r to p and ends the text. It gives visit the tape after each read
// and after a good ending, and returns nil at once if visit returns false.
func (p *Parser) pump(r io.Reader, end func() error, visit func(text []byte, kept int) bool) error {
	for buffer := make([]byte, 4096); ; {
		n, readErr := r.Read(buffer)
		if _, err := p.Write(buffer[:n]); err != nil {
			return err
		}
		if !visit(p.f.since(forIterator)) {
			return nil
		}
		if readErr == io.EOF { // not a wrapped one, which is a failure
			break
		} else if readErr != nil {
			return readErr
		}
	}
	err := end()
	if err == nil {
		visit(p.f.since(forIterator))
	}
	return err
}
