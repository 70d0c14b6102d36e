package dropin_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// A recorded vendor gives one response again and again, at no cost.
type recorded struct{ *httptest.ResponseRecorder }

func (r recorded) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: r.Header(), Body: io.NopCloser(bytes.NewReader(r.Body.Bytes()))}, nil
}

// BenchmarkTransport times a whole request for a list of contacts.
func BenchmarkTransport(b *testing.B) {
	const list = `{"type":"object","required":["people"],"properties":{"people":{"type":"array","items":` + contact + `}}}`
	for _, a := range apis {
		for _, streamed := range []bool{true, false} {
			for _, rows := range []int{1, 40, 400} {
				text := `{"people":[` + strings.Repeat(`{"name":"Ada Lovelace","age":36,"tags":["maths"]},`, rows)
				body, response := a.body(streamed, a.asks(list)), httptest.NewRecorder()
				replay.Script(replay.Answer{Text: text[:len(text)-1] + "]}"}).ServeHTTP(response, httptest.NewRequest(http.MethodPost, a.path, strings.NewReader(body)))
				b.Run(fmt.Sprintf("%s/stream=%v/%dB", a.name, streamed, len(text)), func(b *testing.B) { timeRequests(b, a, body, response) })
			}
		}
	}
}

// BenchmarkLongRequest times a short answer to a request that has a long prompt.
func BenchmarkLongRequest(b *testing.B) {
	for _, a := range apis {
		for _, size := range []int{20_000, 200_000, 2_000_000} {
			const line = `Some words of a \"long\" conversation, which goes on and on.\n`
			body, response := a.body(true, a.asks(contact), `"user":"`+strings.Repeat(line, size/len(line))+`"`), httptest.NewRecorder()
			replay.Script(replay.Answer{Text: `{"name":"Ada","age":36}`}).ServeHTTP(response, httptest.NewRequest(http.MethodPost, a.path, strings.NewReader(body)))
			b.Run(fmt.Sprintf("%s/%dB", a.name, size), func(b *testing.B) { timeRequests(b, a, body, response) })
		}
	}
}

func timeRequests(b *testing.B, a api, body string, response *httptest.ResponseRecorder) {
	client := http.Client{Transport: &dropin.Transport{Base: recorded{response}}}
	b.ReportAllocs()
	for b.Loop() {
		got, err := client.Post("http://vendor.test"+a.path, "application/json", strings.NewReader(body))
		if err != nil || got.StatusCode != http.StatusOK {
			b.Fatal(got, err)
		}
		_, _ = io.Copy(io.Discard, got.Body)
		_ = got.Body.Close()
	}
}
