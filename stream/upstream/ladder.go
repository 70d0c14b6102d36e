package upstream

import "github.com/streamproxy/streamproxy/internal/ordered"

var firstRungs = map[string]int{"": 0, "auto": 0}

type memory struct{}

// A ladder is the body of a request, in the form that is to be tried next.
type ladder struct {
	dialect dialect
	body    []byte
	wrapped bool
}

func (u *Upstream) newLadder(r Request) (*ladder, error) {
	d, _ := u.dialect()
	body, err := compose(d, r)
	if err != nil {
		return nil, err
	}
	putIn(body, "stream_options", "include_usage", boolean(true))
	return &ladder{dialect: d, body: body.JSON()}, nil
}

func (l *ladder) worked()              {}
func (l *ladder) stepDown(*Error) bool { return false }

func fitsStrict(*ordered.Value) bool { return false }
