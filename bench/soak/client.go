//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/buger/jsonparser"
	"github.com/gorilla/websocket"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 50}, Timeout: 5 * time.Minute}

var keyed = http.Header{"Authorization": {"Bearer " + key}}

// stranger is a client without the key, at one of many addresses.
func stranger(n int) http.Header {
	return http.Header{"X-Forwarded-For": {fmt.Sprintf("198.18.%d.%d", n/256, n%256)}}
}

// chat returns a request; more is further members, each with a comma before it.
func chat(model, prompt, more string) string {
	return fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]%s}`, model, prompt, more)
}

func withSchema(schema string) string {
	return `,"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + schema + `}}`
}

// exchange makes a request, which is a GET if it has no body, and returns its outcome:
// "done", the code of a failure or a refusal, or "broken". It also returns the stream's path.
func (s *server) exchange(path, body string, who http.Header) (outcome, stream string) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	request.Header = who.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return "broken", ""
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var refusal struct{ Code, URL string }
		_ = json.NewDecoder(response.Body).Decode(&refusal)
		return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", refusal.Code)), refusal.URL
	}
	return endingOf(response.Body), ""
}

// endingOf reads events, and keeps no more than the start of a line.
func endingOf(events io.Reader) string {
	lines, outcome := bufio.NewReader(events), "broken"
	for failed := false; ; {
		line, _, err := lines.ReadLine()
		switch {
		case err == io.EOF:
			return outcome
		case err != nil:
			return "broken"
		case failed:
			outcome, _ = jsonparser.GetString(bytes.TrimPrefix(line, []byte("data: ")), "code")
		case string(line) == "event: done":
			outcome = "done"
		}
		failed = string(line) == "event: failed"
	}
}

func (s *server) post(body string, who http.Header) string {
	outcome, _ := s.exchange("/v1/streams?format=patch", body, who)
	return outcome
}

// ordinary runs one stream of the i-th ordinary client: a backend's own, small or with a
// 100 KB request, or one that it hands to a page, which has no key.
func (s *server) ordinary(i int) string {
	switch i % 3 {
	case 0:
		return s.post(chat("small", "hi", ""), keyed)
	case 1:
		return s.post(chat("small", strings.Repeat(sentence, 2000), ""), keyed)
	}
	outcome, path := s.exchange("/v1/streams?detach=true", chat("small", "hi", ""), keyed)
	if path != "" {
		outcome, _ = s.exchange(path, "", stranger(60_000+i))
	}
	return outcome
}

// dial opens a socket, or returns the status that refused it.
func (s *server) dial(who http.Header) (*websocket.Conn, string) {
	conn, response, err := new(websocket.Dialer).Dial("ws"+strings.TrimPrefix(s.url, "http")+"/v1/ws", who)
	switch {
	case err == nil:
		return conn, ""
	case response != nil:
		return nil, fmt.Sprint(response.StatusCode)
	}
	return nil, "broken"
}
