// Package upstream asks a model for one streamed answer. A [Model] is anything that
// can give one; an [Upstream] is a model behind a vendor's HTTP API.
//
// It hides the vendors' differences: how requests and events are shaped, which
// failures are worth a retry, and which schemas they accept. It does not parse
// or validate the answer; package stream does. It takes no key from the
// environment, and follows no redirect.
package upstream

// The work is in three folders beneath internal: dialect has the wire formats,
// stepdown finds the form of a schema that a vendor takes, and transport has HTTP
// and event framing. call.go puts them together.

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/stepdown"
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

	// Fallbacks are asked in turn when this upstream fails in a way that may pass; see
	// [Fallbacks]. They must be upstreams of its dialect. Their own fallbacks are not
	// asked, so two upstreams may name each other.
	Fallbacks []Fallback

	memory stepdown.Memory
	others sync.Map // by Dialect: what [Upstream.In] has returned
}

// DefaultSilence is the longest wait for a byte when an [Upstream] names none.
const DefaultSilence = 5 * time.Minute

var firstSteps = map[string]stepdown.Step{"": stepdown.AsWritten, "auto": stepdown.AsWritten, "json_object": stepdown.JSONMode, "prompt": stepdown.Prompted}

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
	err := u.checkOwn()
	for i := 0; i < len(u.Fallbacks) && err == nil; i++ {
		if other, _ := u.Fallbacks[i].Upstream.(*Upstream); other == nil || cmp.Or(other.Dialect, Chat) != cmp.Or(u.Dialect, Chat) {
			return fmt.Errorf("fallback %d must be an upstream of the same dialect, since a request is not translated", i+1)
		} else if err = other.checkOwn(); err != nil {
			return fmt.Errorf("fallback %d: %w", i+1, err)
		}
	}
	return err
}

func (u *Upstream) checkOwn() error {
	if _, err := u.dialect(); err != nil {
		return err
	}
	if _, ok := firstSteps[u.Schemas]; !ok {
		return fmt.Errorf("unknown schemas setting %q: use auto, json_object or prompt", u.Schemas)
	}
	if strings.ContainsFunc(u.key(), unicode.IsControl) {
		return errors.New("the upstream's key holds a control character")
	}
	if base, err := url.Parse(u.URL); err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The URL may hold credentials, so it is not quoted.
		return errors.New("the upstream's URL must be an http or https URL, such as http://localhost:11434/v1")
	}
	return nil
}

func (u *Upstream) dialect() (*dialect.Dialect, error) {
	var names []string
	for _, d := range dialects {
		if u.Dialect == "" || string(u.Dialect) == d.Name {
			return d, nil
		}
		names = append(names, d.Name)
	}
	return nil, fmt.Errorf("unknown dialect %q: use one of %s", u.Dialect, strings.Join(names, ", "))
}

// key is Key without the line end that it has when it was read from a file.
func (u *Upstream) key() string { return strings.TrimSpace(u.Key) }
