package transport

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"testing"
	"time"
	"weak"
)

func TestABodyIsLetGoWhileItsResponseLasts(t *testing.T) {
	const size = 100_000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n != size || r.ContentLength != size {
			t.Errorf("got %d bytes of %d", n, r.ContentLength)
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	body := bytes.Repeat([]byte(" "), size)
	sent := weak.Make(&body[0])
	res, err := Post(t.Context(), server.Client().Transport, Request{URL: address, Header: http.Header{}, Body: body, Silence: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer res.Close()
	for tries := 0; sent.Value() != nil; tries++ { // the goroutine that wrote it may not have returned yet
		if runtime.GC(); tries == 100 {
			t.Fatal("the body is still held")
		}
		time.Sleep(time.Millisecond)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestABodyCanBeSentAgainUntilItIsAnswered(t *testing.T) {
	retrying := roundTripper(func(r *http.Request) (*http.Response, error) {
		first, _ := io.ReadAll(r.Body)
		again, err := r.GetBody()
		if err != nil {
			return nil, err
		}
		if second, _ := io.ReadAll(again); string(first) != "{}" || string(second) != "{}" {
			t.Errorf("sent %q, and then %q", first, second)
		}
		return &http.Response{Body: http.NoBody}, nil
	})
	res, err := Post(t.Context(), retrying, Request{URL: &url.URL{}, Header: http.Header{}, Body: []byte("{}"), Silence: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	res.Close()
}
