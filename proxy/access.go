package proxy

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// access decides who a request is from, and whether it may be served at all.
type access struct {
	key       *[sha256.Size]byte                 // nil without a key
	authorize func(*http.Request) (*User, error) // nil without logins
	origins   []string
	clients   *clients
}

func newAccess(c Config, l *Limits, log *slog.Logger) (*access, error) {
	clients, err := newClients(c.TrustedProxies, l, log)
	if err != nil {
		return nil, err
	}
	a := &access{authorize: c.Authorize, clients: clients}
	if c.APIKey != "" {
		a.key = new(sha256.Sum256([]byte(c.APIKey)))
	}
	for _, given := range c.AllowOrigins {
		origin := strings.ToLower(strings.TrimSuffix(given, "/"))
		u, err := url.Parse(origin)
		if origin != "*" && (err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*")) {
			return nil, fmt.Errorf("the origin %q is neither * nor of the form https://app.example.com", given)
		}
		if port := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]; port != "" {
			origin = strings.TrimSuffix(origin, port) // as browsers do
		}
		a.origins = append(a.origins, origin)
	}
	return a, nil
}

// open reports whether callers need no credentials, which confines the proxy to its machine.
func (a *access) open() bool { return a.key == nil && a.authorize == nil }

// exposedHeaders lets a page read every header: ours, and those that come back from a vendor.
// A browser honours the wildcard only in a request without cookies.
const exposedHeaders = "Retry-After, Location, " + streamHeader + ", *"

// check applies the rules that hold for every path, and sets the CORS headers.
func (a *access) check(header http.Header, r *http.Request) *refusal {
	header.Add("Vary", "Origin")
	origin := r.Header.Get("Origin")
	switch {
	case origin == "":
	case slices.Contains(a.origins, origin) || slices.Contains(a.origins, "*"):
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", exposedHeaders)
	case !sameOrigin(r, origin):
		return refuse(http.StatusForbidden, "forbidden_origin", "pages of this origin may not call the proxy; allow it with --allow-origin")
	}
	if !a.open() {
		return nil
	}
	if reason := whyRemote(r); reason != "" {
		return refuse(http.StatusForbidden, "key_required",
			"%s; to serve more than direct requests from its own machine, the proxy needs an API key (--api-key)", reason)
	}
	return nil
}

// sameOrigin also trusts the browser's own word, which no page can forge, since a
// reverse proxy may have rewritten Host.
func sameOrigin(r *http.Request, origin string) bool {
	_, host, _ := strings.Cut(origin, "://")
	return strings.EqualFold(host, r.Host) || r.Header.Get("Sec-Fetch-Site") == "same-origin"
}

var forwardingHeaders = []string{"Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "Cf-Connecting-Ip", "True-Client-Ip"}

// whyRemote says what suggests that a request began on another machine, or in
// a page that rebound its own name to this one.
func whyRemote(r *http.Request) string {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !strings.HasSuffix("."+host, ".localhost") {
		return "the Host header names another machine"
	}
	if peer := peerOf(r); peer.IsValid() && !peer.IsLoopback() {
		return "the request came from another machine"
	}
	if !r.ProtoAtLeast(1, 1) {
		return "the request uses HTTP/1.0, as reverse proxies do"
	}
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains(forwardingHeaders, name) {
			return "the request came through a reverse proxy"
		}
	}
	return ""
}

// preflight answers a browser that asks whether it may make a request. The origin
// has been checked, and no header gives a page any power, so it may send all.
func preflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
}
