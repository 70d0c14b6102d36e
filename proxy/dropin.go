package proxy

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/stream/dropin"
)

// dropinRoutes returns the paths at which the proxy stands in for a vendor's API.
func (p *Proxy) dropinRoutes() map[string]route {
	routes := map[string]route{}
	for path, method := range map[string]string{
		"/v1/chat/completions": "POST", "/v1/responses": "POST", "/v1/messages": "POST",
		"/v1/messages/count_tokens": "POST", "/v1/embeddings": "POST", "/v1/models": "GET", "/v1/models/{id...}": "GET", "/v1/responses/{id}": "GET",
	} {
		routes[path] = route{methods: map[string]handler{method: p.serveDropin}, errorBody: func(r *http.Request, refused *refusal) any {
			return json.RawMessage(dropin.ErrorBody(r, refused.status, refused.Code, refused.Message))
		}}
	}
	return routes
}

// dropinSettings are the proxy's own. The rest of a query is the vendor's.
var dropinSettings = []string{"upstream", "attempts", "repair_model", "coerce", "formats", "strict", "hold"}

// splitSettings returns a request's settings, from its query or else from headers such as
// Streamproxy-Repair-Model, and the rest of its query.
func splitSettings(r *http.Request) (settings, rest url.Values) {
	settings, rest = url.Values{}, r.URL.Query()
	for _, name := range dropinSettings {
		if values := append(rest[name], r.Header.Values("Streamproxy-"+strings.ReplaceAll(name, "_", "-"))...); len(values) > 0 {
			settings[name] = values
		}
	}
	maps.DeleteFunc(rest, func(name string, _ []string) bool { return settings.Has(name) })
	return settings, rest
}

func (p *Proxy) serveDropin(w http.ResponseWriter, r *http.Request) *refusal {
	j, refused := p.admit(p.access.identify(r), "", r.Header)
	if refused != nil {
		return refused
	}
	defer j.release()
	exchange, refused := p.prepareDropin(j, w, r)
	if refused != nil {
		return refused
	}
	if refused := j.begin(r.Context()); refused != nil {
		return refused
	}
	w.Header().Set("Content-Security-Policy", "sandbox") // whatever a vendor sends is no page of ours
	control := http.NewResponseController(w)
	out := &stallWriter{ResponseWriter: w, control: control, deadline: deadline{set: control.SetWriteDeadline, stall: p.limits.Stall}, http2: r.ProtoAtLeast(2, 0)}
	switch ending := exchange.Serve(j.ctx, out, j.note); {
	case ending.Result != nil:
		j.end(ending.Result, nil)
	case ending.Failure == nil:
		j.endRelayed(ending.Unchecked, ending.Status)
	default:
		if j.end(nil, j.explain(ending.Failure)); ending.Broken {
			abort(r, control)
		}
	}
	return nil
}

func (p *Proxy) prepareDropin(j *job, w http.ResponseWriter, r *http.Request) (*dropin.Exchange, *refusal) {
	settings, query := splitSettings(r)
	o, refused := p.parseOptions(settings, httpFormats)
	if refused != nil {
		return nil, refused
	}
	hold := dropin.Hold(settings.Get("hold"))
	if settings.Has("hold") && hold != dropin.HoldAll && hold != dropin.HoldNone {
		return nil, badRequest("hold must be all or none")
	}
	u, refused := j.upstream(o.upstream)
	if refused != nil {
		return nil, refused
	}
	if r.Header.Get("Content-Encoding") != "" {
		return nil, refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "send the request without Content-Encoding")
	}
	var body []byte
	if r.Method == http.MethodPost {
		if refused = requireJSON(r); refused == nil {
			body, refused = j.read(w, r)
		}
	}
	if refused != nil {
		return nil, refused
	}
	o.Host = j
	beneath := &http.Request{Method: r.Method, Header: r.Header, URL: &url.URL{Path: strings.TrimPrefix(r.URL.Path, "/v1"), RawQuery: query.Encode()}}
	exchange, err := dropin.Prepare(u, beneath, body, dropin.Options{Options: o.Options, Hold: hold, Heartbeat: p.limits.Heartbeat})
	return exchange, j.unprepared(err)
}

// A stallWriter disconnects a client that takes nothing.
type stallWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	deadline deadline
	http2    bool
}

func (s *stallWriter) Write(data []byte) (int, error) {
	return len(data), s.deadline.write(s.ResponseWriter, data, time.Now())
}

func (s *stallWriter) FlushError() error {
	err := s.control.Flush()
	if s.http2 {
		s.deadline.clear()
	}
	return err
}
