package proxy

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// A caller is the sender of a request. Only this file knows what kinds of caller
// there are: [access.identify] makes one, and other code asks its methods.
type caller struct {
	trusted bool   // it has the key, or none is needed
	address string // if not: the client's network
}

// identify treats a wrong key as none: a page may send its own site's token.
func (a *access) identify(r *http.Request) caller {
	if a.key == nil {
		return caller{trusted: true}
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
	if subtle.ConstantTimeCompare(sum[:], a.key[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
		return caller{trusted: true}
	}
	return caller{address: a.clients.clientOf(r).String()}
}

// mayStart reports whether c may start the named task. The name "" stands for a
// request of c's own to an upstream.
func (c caller) mayStart(name string, tasks map[string]Task) bool {
	return c.trusted || name != "" && tasks[name].Public
}

// maySeeUpstreams reports whether c may read what an upstream said about a failure.
func (c caller) maySeeUpstreams() bool { return c.trusted }

func (c caller) maySeeMetrics() bool { return c.trusted }

// rateKey names the rate limit that c's new streams count against, if there is one.
func (c caller) rateKey() (key string, limited bool) { return c.address, !c.trusted }

// maxRequest returns the size of the largest request that c may send.
func (c caller) maxRequest(l Limits) int {
	if c.trusted {
		return l.Request
	}
	return l.PublicRequest
}
