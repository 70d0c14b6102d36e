package proxy

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ServeHTTP implements [http.Handler].
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if refused := p.access.admit(w.Header(), r); refused != nil {
		p.refuse(w, refused)
	} else if r.Method == http.MethodOptions {
		preflight(w, r)
	} else {
		p.routes.ServeHTTP(w, r)
	}
}

// A handler either answers a request or returns why it will not.
type handler func(http.ResponseWriter, *http.Request) *refusal

func (p *Proxy) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	for path, methods := range map[string]map[string]handler{
		"/v1/streams":      {"POST": p.postStream},
		"/v1/tasks/{name}": {"POST": p.postStream},
		"/v1/streams/{id}": {"GET": p.getStream, "DELETE": p.deleteStream},
		"/v1/ws":           {"GET": p.getSocket},
		"/healthz":         {"GET": p.getHealth, "HEAD": p.getHealth},
		"/metrics":         {"GET": p.getMetrics},
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store, no-transform")
			handle, ok := methods[r.Method]
			if !ok {
				allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
				w.Header().Set("Allow", allowed)
				p.refuse(w, refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes %s", allowed))
			} else if refused := handle(w, r); refused != nil {
				p.refuse(w, refused)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if p.config.Demo != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead) && !strings.HasPrefix(r.URL.Path, "/v1/") {
			p.config.Demo.ServeHTTP(w, r)
			return
		}
		p.refuse(w, refuse(http.StatusNotFound, "not_found", "no such path; streams start at POST /v1/streams and POST /v1/tasks/{name}"))
	})
	return mux
}

func (p *Proxy) postStream(w http.ResponseWriter, r *http.Request) *refusal {
	// A page can post other types to any site without asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "send JSON, with Content-Type: application/json")
	}
	options, refused := p.parseOptions(r.URL.Query(), httpFormats)
	if refused != nil {
		return refused
	}
	request, refused := p.authorize(p.access.identify(r), r.PathValue("name"), options, &lease{budget: &p.memory})
	if refused != nil {
		return refused
	}
	id, reader, refused := p.startPosted(w, r, request)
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

func (p *Proxy) startPosted(w http.ResponseWriter, r *http.Request, o *startRequest) (id string, _ *reader, _ *refusal) {
	if r.ContentLength > int64(o.maxBody) {
		return "", nil, tooLarge(o.maxBody)
	}
	defer o.held.release()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(p.limits.Stall)) // not every ResponseWriter has deadlines
	body, refused := o.held.readAll(r.Body, o.maxBody)
	if refused != nil {
		return "", nil, refused
	}
	_ = control.SetReadDeadline(time.Time{})
	return p.start(r.Context(), o, body)
}

func (p *Proxy) getStream(w http.ResponseWriter, r *http.Request) *refusal {
	query := r.URL.Query()
	options, refused := p.parseOptions(query, httpFormats)
	if refused != nil {
		return refused
	}
	if !p.followers.enter(p.limits.Followers) {
		return manyFollowers
	}
	defer p.followers.leave()
	after := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"))
	reader, refused := p.follow(r.Context(), p.access.identify(r), r.PathValue("id"), after, options.format)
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
