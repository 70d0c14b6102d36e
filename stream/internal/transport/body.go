package transport

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// setBody gives req a body that is let go once it has been sent. net/http keeps a request
// for as long as its response lasts, and a prompt is often far larger than the rest of a
// stream. Until answered is called, net/http can ask for the body again, as it does when
// an idle connection turns out to be closed.
func setBody(req *http.Request, body []byte) (answered func()) {
	var kept atomic.Pointer[[]byte]
	kept.Store(&body)
	req.ContentLength = int64(len(body))
	req.GetBody = func() (io.ReadCloser, error) {
		body := kept.Load()
		if body == nil {
			return nil, http.ErrBodyReadAfterClose
		}
		return io.NopCloser(&net.Buffers{*body}), nil // which drops what has been read
	}
	req.Body, _ = req.GetBody()
	return func() { kept.Store(nil) }
}
