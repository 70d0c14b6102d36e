package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
)

// A server is a running streamproxy.
type server struct {
	*testing.T
	cmd   *exec.Cmd
	url   string
	lines *bufio.Scanner // of the log
	log   string         // those read so far
}

func startServer(t *testing.T, env []string, args ...string) *server {
	t.Helper()
	s := &server{T: t, cmd: command(t, args...)}
	s.cmd.Env = append(append(s.cmd.Env, "STREAMPROXY_LISTEN=127.0.0.1:0", "STREAMPROXY_LOG_FORMAT=json"), env...)
	stderr, _ := s.cmd.StderrPipe()
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.cmd.Wait() }) // the test's context has ended it
	for s.lines = bufio.NewScanner(stderr); s.url == ""; {
		if !s.lines.Scan() {
			t.Fatalf("it did not start: %s", s.log)
		}
		var line struct{ URL string }
		_ = json.Unmarshal(s.lines.Bytes(), &line)
		s.url, s.log = line.URL, s.log+s.lines.Text()+"\n"
	}
	return s
}

// wait reads the rest of the log, and expects a clean exit.
func (s *server) wait() {
	for s.lines.Scan() {
		if s.log += s.lines.Text() + "\n"; !json.Valid(s.lines.Bytes()) {
			s.Errorf("not structured: %s", s.lines.Text())
		}
	}
	if err := s.cmd.Wait(); err != nil {
		s.Errorf("%v: %s", err, s.log)
	}
}

func (s *server) open(path, key, body string) *http.Response {
	request, _ := http.NewRequestWithContext(s.Context(), http.MethodPost, s.url+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	return response
}

// post returns the status line and the body.
func (s *server) post(path, key, body string) string { return whole(s.open(path, key, body)) }

func whole(response *http.Response) string {
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(text)
}

func mockUpstream(t *testing.T, h http.Handler) string {
	mock := httptest.NewServer(h)
	t.Cleanup(mock.Close)
	return mock.URL
}

const question = `{"model":"m","messages":[{"role":"user","content":"a private question"}]}`

func TestOffline(t *testing.T) {
	s := startServer(t, []string{"STREAMPROXY_DRAIN=", "STREAMPROXY_VERSION=1"})
	mustHold(t, s.log, "scripted")
	for _, scenario := range replay.Scenarios() {
		if scenario.Name == "demo-repair" {
			body := `{"replay_speed":0,` + strings.TrimSpace(string(scenario.Request))[1:]
			mustHold(t, s.post("/v1/streams", "", body), "event: partial", "event: repair", "event: done")
		}
		task := s.open("/v1/tasks/"+strings.TrimPrefix(scenario.Name, "demo-")+"?raw=true", "", "{}")
		if task.Body.Close(); task.StatusCode != http.StatusOK {
			t.Errorf("%s as a task: %s", scenario.Name, task.Status)
		}
	}
	mustHold(t, s.post("/v1/streams", "", question), "no upstream configured")
	page, err := http.Get(s.url + "/demo.json")
	if err != nil {
		t.Fatal(err)
	}
	mustHold(t, whole(page), `"live":false`)
}

func TestRecordings(t *testing.T) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	for name, want := range map[string][]string{
		"structured": {"event: done", `"published_year":1954,"title":"The Lord of the Rings"},"attempts":1`},
		"length":     {"event: failed", `"code":"truncated"`, `"attempts":1`},
		"refusal":    {"event: failed", `"code":"refused"`, `"attempts":1`},
	} {
		s := startServer(t, nil, "--upstream", mockUpstream(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			recording, _ := os.ReadFile(filepath.Join(corpus, "recordings", "chat-openai-"+name+".sse"))
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = w.Write(recording)
		})))
		mustHold(t, s.post("/v1/streams", "", question), want...)
	}
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	// The model's answer is the credential that it was sent, less the part that marks a secret.
	url := mockUpstream(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen := strings.ReplaceAll(r.Header.Get("Authorization"), "secret-", "")
		replay.Script(replay.Answer{Text: `{"private answer":"` + seen + `"}`}).ServeHTTP(w, r)
	}))
	config := write(t, "c.yaml", `
upstreams:
  own: {url: "`+url+`", key_env: OWN_KEY}
  bare: {url: "`+url+`"}
tasks:
  open: {model: m, prompt: "A private question on {{.dish}}", public: true}
  closed: {model: m, prompt: p}`)
	s := startServer(t, []string{
		"STREAMPROXY_UPSTREAM=" + url, "STREAMPROXY_CONFIG=" + config, "STREAMPROXY_LOG_LEVEL=debug", "STREAMPROXY_API_KEY=secret-caller",
		"STREAMPROXY_UPSTREAM_KEY=secret-flag", "OWN_KEY=secret-own", "OPENAI_API_KEY=secret-vendor",
	})
	for query, want := range map[string]string{"": "Bearer flag", "&upstream=own": "Bearer own", "&upstream=bare": ""} {
		mustHold(t, s.post("/v1/streams?format=json"+query, "secret-caller", question), `{"private answer":"`+want+`"}`)
	}
	mustHold(t, s.post("/v1/tasks/open", "", `{"dish":"soup"}`), "event: done")
	mustHold(t, s.post("/v1/tasks/open", "", `{"dish":null}`), "400", `\"dish\" is missing`)
	mustHold(t, s.post("/v1/tasks/open?raw=true", "", `{"dish":"soup"}`), "400", "raw")
	mustLack(t, s.post("/v1/tasks/closed", "", `{}`), "200 OK")
	mustHold(t, s.post("/v1/streams?upstream=demo", "secret-caller", strings.Replace(question, `"m"`, `"demo-contact"`, 1)), "event: done")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.wait()
	mustLack(t, s.log, "secret", "private", "scripted")
}

// The upstream is only made, never called, so no vendor is contacted.
func TestKeyOfTheUpstreamFlag(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic")
	for _, c := range []struct{ url, own, want string }{
		{"https://api.openai.com/v1", "", "openai"},
		{"https://api.anthropic.com/v1", "", "anthropic"},
		{"https://api.openai.com/v1", "own", "own"},
		{"http://api.openai.com/v1", "", ""},
		{"http://localhost:11434/v1", "", ""},
	} {
		t.Setenv("STREAMPROXY_UPSTREAM_KEY", c.own)
		if got := (&modelFlags{Upstream: c.url}).upstream().Key; got != c.want {
			t.Errorf("%s: got %q, want %q", c.url, got, c.want)
		}
	}
}

func TestLimitsReachTheProxy(t *testing.T) {
	model := replay.Script(replay.Answer{Text: `["` + strings.Repeat("x", 2000) + `"]`}, replay.Answer{Status: 500})
	s := startServer(t, []string{"STREAMPROXY_MAX_ANSWER=1KiB"}, "--upstream", mockUpstream(t, model), "--max-request", "200", "--retries", "0")
	mustHold(t, s.post("/v1/streams", "", question+strings.Repeat(" ", 200)), "413")
	mustHold(t, s.post("/v1/streams", "", question), `"too_large"`, "1024")
	mustHold(t, s.post("/v1/streams", "", question), `"upstream"`)
	if calls := len(model.Requests()); calls != 2 {
		t.Errorf("%d calls, want 2", calls)
	}
}

func TestDrain(t *testing.T) {
	for name, c := range map[string]struct {
		signal      os.Signal
		drain, want string
		answers     bool
	}{
		"in time":  {syscall.SIGTERM, "50s", "event: done", true},
		"too late": {os.Interrupt, "100ms", `"code":"lost"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			release := make(chan struct{})
			s := startServer(t, nil, "--drain", c.drain, "--upstream", mockUpstream(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				select {
				case <-release:
					replay.Script(replay.Answer{Text: "{}"}).ServeHTTP(w, r)
				case <-t.Context().Done():
				}
			})))
			open := []*http.Response{s.open("/v1/streams", "", question), s.open("/v1/streams?format=patch", "", question)}
			_ = s.cmd.Process.Signal(c.signal)
			if c.answers {
				for status := http.StatusOK; status == http.StatusOK; { // until the drain has begun
					health, err := http.Get(s.url + "/healthz")
					if err != nil {
						t.Fatal(err)
					}
					health.Body.Close()
					status = health.StatusCode
				}
				mustHold(t, s.post("/v1/streams", "", question), "503")
				close(release)
			}
			for _, response := range open {
				mustHold(t, whole(response), c.want)
			}
			s.wait()
		})
	}
}
