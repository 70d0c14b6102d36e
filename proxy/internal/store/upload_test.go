package store

import (
	"bytes"
	"testing"

	"github.com/gomodule/redigo/redis"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// A fakeRedis holds one journal, and takes each command for the script extend.
type fakeRedis struct {
	redis.Conn
	journal []byte
	replies []any
}

func (r *fakeRedis) Send(_ string, args ...any) error {
	offset, records := args[len(args)-3].(int), args[len(args)-2].([]byte)
	if offset == len(r.journal) {
		r.journal = append(r.journal, records...)
	}
	r.replies = append(r.replies, int64(len(r.journal)))
	return nil
}

func (r *fakeRedis) Do(string, ...any) (any, error) {
	replies := r.replies
	r.replies = nil
	return replies, nil
}

func (*fakeRedis) Err() error   { return nil }
func (*fakeRedis) Close() error { return nil }

// A node that is closing writes only once, so that write must complete the journal.
func TestOneWriteCompletesAJournal(t *testing.T) {
	st := NewStream(nil)
	st.Append(journal.Record{Kind: journal.Reset})
	start, _ := st.Bytes()
	st.Append(journal.Record{Kind: journal.Lost})
	whole, _ := st.Bytes()
	for name, c := range map[string]struct{ has, sent int }{
		"as expected":      {len(start), len(start)},
		"data was lost":    {0, len(start)},
		"a reply was lost": {len(start), 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := &fakeRedis{journal: bytes.Clone(whole[:c.has])}
			via := &pool{redis.Pool{Dial: func() (redis.Conn, error) { return server, nil }}}
			u := &upload{Stream: st, sent: c.sent}
			(&cluster{store: New(Options{})}).write(t.Context(), via, []*upload{u})
			if !bytes.Equal(server.journal, whole) || u.sent != len(whole) {
				t.Errorf("Redis has %q of %q, and %d bytes count as sent", server.journal, whole, u.sent)
			}
		})
	}
}
