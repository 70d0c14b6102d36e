package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
)

// In returns the same API, with its key and its fallbacks, as spoken to in another
// dialect. Many serve several beneath one base URL.
func (u *Upstream) In(d Dialect) *Upstream {
	if cmp.Or(u.Dialect, Chat) == d || u.Check() != nil {
		return u
	}
	known, ok := u.others.Load(d)
	if !ok {
		other := u.copyIn(d)
		for _, f := range u.Fallbacks {
			f.Upstream = f.Upstream.(*Upstream).copyIn(d)
			other.Fallbacks = append(other.Fallbacks, f)
		}
		known, _ = u.others.LoadOrStore(d, other)
	}
	return known.(*Upstream)
}

func (u *Upstream) copyIn(d Dialect) *Upstream {
	return &Upstream{
		URL: u.base().String(), Key: u.Key, Dialect: d, Header: u.Header,
		Schemas: u.Schemas, Transport: u.Transport, Silence: u.Silence, Backoff: u.Backoff,
	}
}

// RoundTrip implements [http.RoundTripper]. It sends r as it is, but to its path beneath
// u's URL, and with u's key and headers. An error's body comes back without those secrets.
func (u *Upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	err := u.Check()
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err == nil && slices.Contains(strings.Split(strings.ReplaceAll(r.URL.Path, `\`, "/"), "/"), "..") {
		err = errors.New("the path leads out of the upstream's URL")
	}
	if err == nil && r.Body != nil {
		body, err = io.ReadAll(r.Body)
	}
	if err != nil {
		return nil, err
	}
	d, _ := u.dialect()
	post := u.request(d, r.URL.Path, "")
	post.Method, post.Body = r.Method, body
	u.addCallers(&post, r.Header, r.URL.Query())
	res, err := u.reach(r.Context(), post)
	if err != nil {
		if failure, ok := errors.AsType[*dialect.Error](err); ok {
			err = redacted(failure, post)
		}
		return nil, err
	}
	response := &http.Response{StatusCode: res.Status, Header: res.Header, Body: closer{res}, ContentLength: -1, Request: r}
	if res.Status/100 != 2 {
		defer res.Close()
		text, _ := io.ReadAll(io.LimitReader(res, transport.MaxErrorBody))
		response.Body = io.NopCloser(bytes.NewReader(post.Hide(text)))
	}
	return response, nil
}

type closer struct{ *transport.Response }

func (c closer) Close() error {
	c.Response.Close()
	return nil
}

// addCallers adds a caller's headers and query to a request. What u sets itself stands,
// but both may ask for features that are in beta.
func (u *Upstream) addCallers(post *transport.Request, header http.Header, query url.Values) {
	maps.Copy(post.Header, header)
	for name, values := range u.Header {
		if name = http.CanonicalHeaderKey(name); strings.HasSuffix(name, "-Beta") {
			values = []string{strings.Join(slices.Concat(values, header[name]), ",")}
		}
		post.Header[name] = values
	}
	if len(query) > 0 {
		query = maps.Clone(query)
		maps.Copy(query, post.URL.Query())
		post.URL.RawQuery = query.Encode()
	}
}

// tellRelay says what came of a response that was relayed.
func (c *call) tellRelay(turn *dialect.Turn) {
	a, to := c.answer, c.relay
	for _, p := range turn.Parts {
		switch p.Kind {
		case dialect.Text:
			to.Written.Texts = append(to.Written.Texts, p.Text)
		case dialect.Call:
			to.Written.Calls = append(to.Written.Calls, relay.ToolCall{ID: p.ID, Name: p.Name, Arguments: p.Text})
		}
	}
	if to.Written.Texts == nil && c.reply.Text != "" {
		to.Written.Texts = []string{c.reply.Text}
	}
	// A pause, or a reason for finishing that we do not know, is no failure unless it cuts JSON short.
	paused := (a.Finish == dialect.Paused || a.Finish == dialect.Cut) && !a.Over() && len(to.Written.Calls) == 0 && !to.WroteJSON()
	if paused {
		c.reply.Finish = Stop
	}
	to.Usage, to.Waiting, to.Finished = a.Usage, a.Waiting || paused, !a.Over() && c.reply.Finish != Cut
	if e, ok := errors.AsType[*dialect.Error](a.Err); ok && e.Body != nil {
		e.Invalid = nil // the vendor's verdict on an answer is an error like any other
		if to.Rejection = (&relay.Rejection{Status: e.Status, Body: c.post.Hide(e.Body)}); e.Header != nil {
			to.Client.Adopt(e.Header)
		}
	}
	to.Client.Flush()
}
