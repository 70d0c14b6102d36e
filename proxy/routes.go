package proxy

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
)

// ServeHTTP implements [http.Handler].
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.routes.ServeHTTP(w, r)
}

// A handler either answers a request or returns why it will not.
type handler func(http.ResponseWriter, *http.Request) *refusal

// A route is what one path does.
type route struct {
	methods   map[string]handler
	errorBody func(*http.Request, *refusal) any // the JSON of a refusal; by default the refusal itself
}

// streamHeader holds the stream's id in a response that reads one.
const streamHeader = "Streamproxy-Stream"

func (p *Proxy) newRoutes() *http.ServeMux {
	routes := map[string]route{
		"/v1/streams":      {methods: map[string]handler{"POST": p.postStream}},
		"/v1/tasks/{name}": {methods: map[string]handler{"POST": p.postStream}},
		"/v1/streams/{id}": {methods: map[string]handler{"GET": p.getStream, "DELETE": p.deleteStream}},
		"/v1/ws":           {methods: map[string]handler{"GET": p.getSocket}},
		"/healthz":         {methods: map[string]handler{"GET": p.getHealth, "HEAD": p.getHealth}},
		"/metrics":         {methods: map[string]handler{"GET": p.getMetrics}},
		"/":                {},
	}
	maps.Copy(routes, p.dropinRoutes())
	mux := http.NewServeMux()
	for path, at := range routes {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if refused := p.serve(w, r, at); refused != nil {
				p.refuse(w, r, at, refused)
			}
		})
	}
	return mux
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, at route) *refusal {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if refused := p.access.check(w.Header(), r); refused != nil {
		return refused
	}
	if r.Method == http.MethodOptions {
		preflight(w, r)
		return nil
	}
	if at.methods == nil {
		return p.serveOther(w, r)
	}
	w.Header().Set("Cache-Control", "no-store, no-transform")
	if handle, ok := at.methods[r.Method]; ok {
		return handle(w, r)
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(at.methods)), ", ")
	w.Header().Set("Allow", allowed)
	return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes %s", allowed)
}

func (p *Proxy) serveOther(w http.ResponseWriter, r *http.Request) *refusal {
	if p.config.Demo == nil || r.Method != http.MethodGet && r.Method != http.MethodHead || strings.HasPrefix(r.URL.Path, "/v1/") {
		return refuse(http.StatusNotFound, "not_found", "no such path; streams start at POST /v1/streams and POST /v1/tasks/{name}, and SDKs use /v1/chat/completions, /v1/responses and /v1/messages")
	}
	p.config.Demo.ServeHTTP(w, r)
	return nil
}

// requireJSON refuses the types that a page can post to any site without asking first.
func requireJSON(r *http.Request) *refusal {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "send JSON, with Content-Type: application/json")
	}
	return nil
}

func (p *Proxy) postStream(w http.ResponseWriter, r *http.Request) *refusal {
	if refused := requireJSON(r); refused != nil {
		return refused
	}
	options, refused := p.parseOptions(r.URL.Query(), httpFormats)
	if refused != nil {
		return refused
	}
	id, reader, refused := p.startPosted(w, r, options)
	switch {
	case refused != nil:
		return refused
	case reader != nil:
		p.deliverHTTP(w, r, reader)
	default:
		url := "/v1/streams/" + id
		if r.URL.Query().Has("format") {
			url += "?format=" + options.format.Name
		}
		w.Header().Set("Location", url)
		respond(w, http.StatusAccepted, map[string]string{"id": id, "url": url})
	}
	return nil
}

func (p *Proxy) startPosted(w http.ResponseWriter, r *http.Request, o options) (id string, _ *reader, _ *refusal) {
	j, refused := p.admit(p.access.identify(r), r.PathValue("name"), r.Header)
	if refused != nil {
		return "", nil, refused
	}
	defer j.releaseUnbegun()
	body, refused := j.read(w, r)
	if refused != nil {
		return "", nil, refused
	}
	return p.start(r.Context(), j, o, body)
}

func (p *Proxy) getStream(w http.ResponseWriter, r *http.Request) *refusal {
	query := r.URL.Query()
	options, refused := p.parseOptions(query, httpFormats)
	if refused != nil {
		return refused
	}
	after := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"))
	reader, refused := p.follow(r.Context(), p.access.identify(r), r.PathValue("id"), after, options.format, nil)
	if reader != nil {
		p.deliverHTTP(w, r, reader)
	} else if refused == nil {
		w.WriteHeader(http.StatusNoContent) // which stops an EventSource
	}
	return refused
}

func (p *Proxy) deleteStream(w http.ResponseWriter, r *http.Request) *refusal {
	if refused := p.cancelStream(r.Context(), r.PathValue("id")); refused != nil {
		return refused
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// getHealth succeeds without Redis: all nodes lose it at once, and each can still
// serve its own readers.
func (p *Proxy) getHealth(w http.ResponseWriter, _ *http.Request) *refusal {
	if p.draining.Load() {
		return shuttingDown
	}
	status := "ok"
	if p.store.Degraded() {
		status = "degraded"
	}
	respond(w, http.StatusOK, map[string]string{"status": status})
	return nil
}

func (p *Proxy) getMetrics(w http.ResponseWriter, r *http.Request) *refusal {
	if !p.access.identify(r).maySeeMetrics() {
		return needsKey
	}
	p.metrics.handler.ServeHTTP(w, r)
	return nil
}
