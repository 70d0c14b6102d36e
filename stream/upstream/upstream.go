// Package upstream asks a model for one streamed answer, through OpenAI's Chat
// Completions or Responses API or Anthropic's Messages API.
//
// It hides the vendors' differences: how requests and events are shaped, which
// failures are worth a retry, and which schemas they accept. It does not parse
// or validate the answer; package stream does. It takes no key from the
// environment, and follows no redirect.
package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// An Upstream is a model API. It is safe for concurrent use, and must not be
// copied or changed after its first call.
type Upstream struct {
	URL     string      // the base, such as http://localhost:11434/v1
	Key     string      // optional
	Dialect Dialect     // default Chat
	Header  http.Header // sent with every request, such as anthropic-beta

	// Schemas says how the answer's schema is first sent. The default, "auto",
	// uses the dialect's own field. With "json_object" it goes in the prompt and
	// JSON mode is turned on; with "prompt" it only goes in the prompt.
	Schemas string

	Transport http.RoundTripper // default a shared [NewTransport]
	Silence   time.Duration     // the longest wait for a byte, before [ErrSilent]; default 5 minutes
	Backoff   time.Duration     // the longest wait before the first retry, doubled for each next one; default 250 ms

	memory memory
}

// DefaultSilence is the longest wait for a byte when an [Upstream] names none.
const DefaultSilence = 5 * time.Minute

// A Dialect is a wire format.
type Dialect string

// The dialects.
const (
	Chat      Dialect = "chat"      // OpenAI Chat Completions, which most vendors and engines speak
	Responses Dialect = "responses" // OpenAI Responses
	Anthropic Dialect = "anthropic" // Anthropic Messages
)

// NewTransport returns a transport that keeps enough idle connections for
// thousands of streams to one host. Like net/http's own, it honours HTTPS_PROXY.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,    // a compressor holds tokens back
		WriteBufferSize:     1 << 10, // idle for as long as the stream lasts
		MaxIdleConnsPerHost: 10_000,
		IdleConnTimeout:     90 * time.Second,
	}
}

var defaultTransport http.RoundTripper = NewTransport()

// Check reports a mistake in u's fields. It makes no request.
func (u *Upstream) Check() error {
	_, err := u.endpoint()
	return err
}

func (u *Upstream) dialect() (dialect, error) {
	if d, ok := dialects[cmp.Or(u.Dialect, Chat)]; ok {
		return d, nil
	}
	return nil, fmt.Errorf("unknown dialect %q: use chat, responses or anthropic", u.Dialect)
}

// endpoint checks u and returns the URL to post to.
func (u *Upstream) endpoint() (*url.URL, error) {
	d, err := u.dialect()
	if err != nil {
		return nil, err
	}
	if _, ok := firstRungs[u.Schemas]; !ok {
		return nil, fmt.Errorf("unknown schemas setting %q: use auto, json_object or prompt", u.Schemas)
	}
	if strings.ContainsFunc(u.key(), unicode.IsControl) {
		return nil, errors.New("the upstream's key holds a control character")
	}
	base, err := url.Parse(u.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The URL may hold credentials, so it is not quoted.
		return nil, errors.New("the upstream's URL must be an http or https URL, such as http://localhost:11434/v1")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), d.traits().path) + d.traits().path
	return base, nil
}

// key is Key without the line end that it has when it was read from a file.
func (u *Upstream) key() string { return strings.TrimSpace(u.Key) }
