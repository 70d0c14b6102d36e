package proxy

import (
	"net/http"
	"sync"
)

// The ledger counts what each caller makes the proxy hold: memory, streams and
// followers. Whatever holds any of them has a [lease], which is charged to its
// caller's shares of the limits; see [caller.shares].
//
// Memory is of two kinds. The first ordinarySize bytes of a lease are ordinary, and
// the rest is bulk. Neither kind may fill a share, so huge requests and answers
// cannot crowd out ordinary ones, nor a flood of small ones a large answer.
type ledger struct {
	limits *Limits

	mu   sync.Mutex
	used map[share]amount // has no empty amounts
}

const ordinarySize = 1 << 20

// What things cost beyond their data: goroutines, buffers and connections.
const (
	streamCost       = 72 << 10 // with the connections to its client and its upstream
	connectionCost   = 24 << 10 // of a socket, or of a follower over HTTP
	subscriptionCost = 8 << 10  // of a follower on a socket
)

// An amount is some of each thing that the ledger counts.
type amount struct{ ordinary, bulk, streams, followers int }

func (a amount) plus(b amount) amount {
	return amount{a.ordinary + b.ordinary, a.bulk + b.bulk, a.streams + b.streams, a.followers + b.followers}
}

func (a amount) negated() amount { return amount{-a.ordinary, -a.bulk, -a.streams, -a.followers} }

func (a amount) memory() int { return a.ordinary + a.bulk }

func memoryOf(size int) amount {
	return amount{ordinary: min(size, ordinarySize), bulk: max(size-ordinarySize, 0)}
}

// A share is a part of each limit.
type share struct {
	kind shareKind
	name string // which of that kind
}

type shareKind int

const (
	everyone   shareKind = iota
	keyless              // all callers without the key
	anonymous            // all of those who have no token either
	oneUser              // a token's subject
	oneAddress           // an anonymous client
	oneSocket            // what one socket without the key follows
)

// of returns the share's part of a limit, rounded up.
func (s share) of(limit int) int {
	parts := [...]int{everyone: 64, keyless: 48, anonymous: 16, oneUser: 8, oneAddress: 8, oneSocket: 1}[s.kind]
	return limit/64*parts + (limit%64*parts+63)/64
}

// A priority says up to what percentage of a share's memory a lease may grow.
type priority struct{ ordinary, bulk, total, totalForBulk int }

// New work is refused well before anything that has been admitted is stopped.
var (
	newWork  = priority{ordinary: 70, bulk: 50, total: 85, totalForBulk: 75}
	admitted = priority{ordinary: 95, bulk: 70, total: 95, totalForBulk: 80}
	delivery = priority{ordinary: 100, bulk: 75, total: 100, totalForBulk: 85} // so that a stopped stream's ending arrives
	forced   = priority{}                                                      // for memory that is in use already
)

// lacks names the limit that would be passed if a share that has used got more.
func (l *ledger) lacks(s share, used, more amount, p priority) string {
	sum, percent := used.plus(more), s.of(l.limits.Memory)/100
	switch {
	case p == forced:
	case more.streams > 0 && sum.streams > s.of(l.limits.Streams):
		return "open streams"
	case more.followers > 0 && sum.followers > s.of(l.limits.Followers):
		return "followers and sockets"
	case more.ordinary > 0 && (sum.ordinary > p.ordinary*percent || sum.memory() > p.total*percent),
		more.bulk > 0 && (sum.bulk > p.bulk*percent || sum.memory() > p.totalForBulk*percent):
		return "memory"
	}
	return ""
}

// charge adds more to each of a lease's shares, or says why it cannot.
func (l *ledger) charge(to *lease, more amount, p priority) *refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range to.shares {
		switch what := l.lacks(s, l.used[s], more, p); {
		case what == "":
		case l.lacks(to.shares[0], to.held, more, p) != "": // it is no use waiting for others
			return refuse(http.StatusRequestEntityTooLarge, "too_large", "this needs more memory than the server allows it")
		case s.kind >= oneUser:
			return retryLater(refuse(http.StatusTooManyRequests, "rate_limited", "this client's share of the server's %s is used up", what))
		default:
			return unavailable("overloaded", "the server's limit on "+what+" has been reached")
		}
	}
	for _, s := range to.shares {
		if sum := l.used[s].plus(more); sum == (amount{}) {
			delete(l.used, s)
		} else {
			l.used[s] = sum
		}
	}
	to.held = to.held.plus(more)
	return nil
}

// total returns what all callers hold.
func (l *ledger) total() amount {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.used[share{kind: everyone}]
}

// A lease is what one request, journal, socket or reader holds. It is not safe for
// concurrent use.
type lease struct {
	ledger *ledger
	shares []share // the narrowest first
	size   int     // bytes in use
	held   amount  // what is charged, which may be a little more
}

func (l *ledger) lease(c caller) lease { return lease{ledger: l, shares: c.shares()} }

// resize makes the lease cover size bytes, or says why it cannot.
func (l *lease) resize(size int, p priority) *refusal {
	const step = 4 << 10 // so that most calls skip the ledger
	if spare := l.held.memory() - size; spare < 0 || spare > 2*step {
		more := memoryOf((size + step - 1) / step * step).plus(memoryOf(l.held.memory()).negated())
		if refused := l.ledger.charge(l, more, p); refused != nil {
			return refused
		}
	}
	l.size = size
	return nil
}

// follower charges a new lease for a socket or a follower that costs size bytes.
func (l *lease) follower(size int) *refusal {
	l.size = size
	return l.ledger.charge(l, amount{ordinary: size, followers: 1}, newWork)
}

// take moves the lease to a new holder.
func (l *lease) take() lease {
	taken := *l
	l.size, l.held = 0, amount{}
	return taken
}

// release gives everything back. It may be called again.
func (l *lease) release() {
	if l.size = 0; l.held != (amount{}) {
		l.ledger.charge(l, l.held.negated(), forced)
	}
}
