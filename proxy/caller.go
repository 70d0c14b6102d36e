package proxy

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/websocket"
)

// A caller is the sender of a request. Only this file knows what kinds of caller
// there are: [access.identify] makes one, and other code asks its methods.
type caller struct {
	trusted bool  // it has the key, or none is needed
	user    *User // or else it may be logged in

	address string // if neither: the client's network,
	denied  error  // why its token was not taken, if it sent one,
	invited bool   // and whether it follows a stream that a known caller started

	head   int    // the [costOfHead] of its request
	socket string // names the socket on which it follows, if any
}

// socketToken begins the WebSocket subprotocol that holds a token, which is the only
// header that a page can set on a socket.
const socketToken = "bearer."

// Bearer returns the token that a request carries, or "": that of its Authorization
// header or, on a WebSocket, the one offered as the subprotocol "bearer.TOKEN".
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, protocol := range websocket.Subprotocols(r) {
		if token, ok := strings.CutPrefix(protocol, socketToken); ok {
			return token
		}
	}
	return ""
}

// identify treats a wrong key or token as none: a page may send its own site's token.
func (a *access) identify(r *http.Request) (c caller) {
	c.head = costOfHead(r)
	if a.open() || a.isKey(Bearer(r)) || a.isKey(r.Header.Get("X-Api-Key")) {
		c.trusted = true
		return c
	}
	if a.authorize != nil {
		user, err := a.authorize(r)
		switch {
		case err != nil:
			c.denied = err
		case user != nil && user.Subject == "":
			c.denied = errors.New("it names no subject")
		case user != nil:
			c.user = user
			return c
		}
	}
	c.address = a.clients.clientOf(r).String()
	return c
}

func (a *access) isKey(given string) bool {
	sum := sha256.Sum256([]byte(given))
	return a.key != nil && subtle.ConstantTimeCompare(sum[:], a.key[:]) == 1
}

// mayStart says why c may not start the named task, whether or not there is one. The
// name "" stands for a request of c's own to an upstream.
func (c caller) mayStart(name string, tasks map[string]Task) *refusal {
	switch {
	case c.trusted, name != "" && (tasks[name].Public || c.user != nil && slices.Contains(c.user.Tasks, name)):
		return nil
	case c.user != nil:
		return refuse(http.StatusForbidden, "forbidden", "this login opens only the tasks that it names")
	case c.denied != nil:
		return refuse(http.StatusUnauthorized, "unauthorized", "this needs the API key or a valid token: %.200v", c.denied)
	}
	return needsKey
}

// maySeeUpstreams reports whether c may read what an upstream said about a failure.
func (c caller) maySeeUpstreams() bool { return c.trusted }

func (c caller) maySeeMetrics() bool { return c.trusted }

// anonymous reports whether c has neither the key nor a login.
func (c caller) anonymous() bool { return !c.trusted && c.user == nil }

// subject returns the name under which c is logged in, or "".
func (c caller) subject() string {
	if c.user == nil {
		return ""
	}
	return c.user.Subject
}

// shares returns the shares of the limits that c's use counts against, the narrowest
// first.
func (c caller) shares() []share {
	if c.trusted {
		return trustedShares
	}
	shares := make([]share, 0, 5)
	if c.socket != "" {
		shares = append(shares, share{oneSocket, c.socket})
	}
	if shares = append(shares, c.own()); c.anonymous() && !c.invited {
		shares = append(shares, share{kind: anonymous})
	}
	return append(shares, share{kind: keyless}, share{kind: everyone})
}

var trustedShares = []share{{kind: everyone}}

// own returns the share that is c's alone, by which its rate goes too.
func (c caller) own() share {
	switch {
	case c.trusted:
		return share{kind: everyone}
	case c.user != nil:
		return share{oneUser, c.user.Subject}
	}
	return share{oneAddress, c.address}
}

// maxRequest returns the size of the largest request that c may send for a task.
func (c caller) maxRequest(task Task, l *Limits) int {
	text := c.maxText(task, l)
	return max(text, min(text+task.Attachments, l.Request))
}

// maxText returns how much of that may be other than the task's attachments.
func (c caller) maxText(task Task, l *Limits) int {
	if task.Public || c.anonymous() {
		return min(l.PublicRequest, l.Request)
	}
	return l.Request
}
