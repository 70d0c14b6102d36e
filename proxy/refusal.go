package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

// A refusal is the answer to a request that starts or reads nothing: an HTTP
// error, or a socket's rejected event.
type refusal struct {
	status     int
	Code       string `json:"code"`
	Message    string `json:"message"`
	RetryAfter int    `json:"retry_after,omitempty"` // seconds
}

var (
	needsKey = refuse(http.StatusUnauthorized, "unauthorized", "this needs the API key or a token, as Authorization: Bearer KEY")
	noStream = refuse(http.StatusNotFound, "not_found", "no stream has this id; it may have expired")
	badID    = refuse(http.StatusBadRequest, "bad_event_id", "this stream cannot be resumed from that event id")

	shuttingDown = unavailable("draining", errShutdown.Error())
	redisDown    = unavailable("store_unavailable", "the store that the nodes share cannot be reached")
)

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, "bad_request", format, args...)
}

func tooLarge(limit int) *refusal {
	return refuse(http.StatusRequestEntityTooLarge, "too_large", "the request is larger than the limit of %d bytes", limit)
}

func unavailable(code, message string) *refusal {
	return retryLater(&refusal{status: http.StatusServiceUnavailable, Code: code, Message: message})
}

func retryLater(r *refusal) *refusal {
	r.RetryAfter = 2
	return r
}

// refuse counts a refusal and sends it as the response, with the body that the route gives it.
func (p *Proxy) refuse(w http.ResponseWriter, request *http.Request, at route, r *refusal) {
	p.metrics.refusals.WithLabelValues(r.Code).Inc()
	if r.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(r.RetryAfter))
	}
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	var body any = r
	if at.errorBody != nil {
		body = at.errorBody(request, r)
	}
	respond(w, r.status, body)
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encode(body), '\n')) // if the caller has left, there is nobody to tell
}

// encode returns the JSON of a value that has one.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
