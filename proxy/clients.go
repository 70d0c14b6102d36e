package proxy

import (
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// clients tells callers without the key apart, and limits how often each starts a stream.
type clients struct {
	proxies  []netip.Prefix
	limits   *Limits
	limiters *lru.Cache[share, *rate.Limiter]
	warn     func()
}

func newClients(trustedProxies []string, limits *Limits, log *slog.Logger) (*clients, error) {
	const memoryPerClient = 8 << 10 // so that the rates that are remembered take a few hundredths of the limit
	limiters, err := lru.New[share, *rate.Limiter](max(limits.Memory/memoryPerClient, 1000))
	if err != nil {
		return nil, err
	}
	c := &clients{limits: limits, limiters: limiters, warn: sync.OnceFunc(func() {
		log.Warn("X-Forwarded-For came from an address that is not a trusted proxy, so its clients share one rate limit; see --trusted-proxy")
	})}
	for _, text := range trustedProxies {
		prefix, err := netip.ParsePrefix(text)
		if ip := parseAddr(text); ip.IsValid() {
			prefix, err = ip.Prefix(ip.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("the trusted proxy %q is neither an address nor a CIDR range", text)
		}
		c.proxies = append(c.proxies, prefix)
	}
	return c, nil
}

// clientOf follows X-Forwarded-For back from the peer for as long as it was written
// by trusted proxies. Earlier entries may have been made up by the client.
func (c *clients) clientOf(r *http.Request) netip.Prefix {
	client, forwarded := peerOf(r), r.Header.Values("X-Forwarded-For")
	if len(forwarded) > 0 && !c.trusts(client) {
		c.warn()
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwarded, ","), ",")) {
		before := parseAddr(strings.TrimSpace(hop))
		if !c.trusts(client) || !before.IsValid() {
			break
		}
		client = before
	}
	network, _ := client.Prefix(min(client.BitLen(), 64)) // one IPv6 subscriber has a whole /64
	return network
}

func (c *clients) trusts(ip netip.Addr) bool {
	return slices.ContainsFunc(c.proxies, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// countStart counts a new stream against the caller's rate limit, or refuses it.
func (c *clients) countStart(who caller) *refusal {
	key, perMinute := who.own(), c.limits.PublicRate
	switch key.kind {
	case everyone:
		return nil
	case oneUser:
		perMinute = c.limits.UserRate
	}
	c.limiters.ContainsOrAdd(key, rate.NewLimiter(rate.Limit(perMinute)/60, perMinute))
	limiter, ok := c.limiters.Get(key)
	if !ok || limiter.Allow() {
		return nil
	}
	r := refuse(http.StatusTooManyRequests, "rate_limited", "a client may start %d streams a minute", perMinute)
	r.RetryAfter = max(1, int(math.Ceil((1-limiter.Tokens())/float64(limiter.Limit()))))
	return r
}

// peerOf returns the address at the other end of the connection, if it has one.
func peerOf(r *http.Request) netip.Addr { return parseAddr(r.RemoteAddr) }

// parseAddr reads an address with or without a port. It is invalid if text is neither.
func parseAddr(text string) netip.Addr {
	ip, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		ip = withPort.Addr()
	}
	return ip.Unmap().WithZone("")
}
