package sdks_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
)

const proxyKey = "key-of-the-proxy"

var scratch string

func TestMain(m *testing.M) {
	scratch, _ = os.MkdirTemp("", "streamproxy-sdks-")
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-C", "../..", "-o", scratch, "./cmd/streamproxy").CombinedOutput()
})

// startProxy runs the binary in front of a vendor, and returns the URLs of both.
func startProxy(t *testing.T, vendor http.Handler) (direct, through string) {
	t.Helper()
	server := httptest.NewServer(vendor)
	t.Cleanup(server.Close)
	return server.URL, run(t, "--api-key", proxyKey, "--upstream", server.URL+"/v1")
}

// run starts the binary, and returns its URL.
func run(t *testing.T, flags ...string) string {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	proxy := exec.CommandContext(t.Context(), filepath.Join(scratch, "streamproxy"), append(flags, "--listen", "127.0.0.1:0")...)
	proxy.Env = []string{}
	log, _ := proxy.StderrPipe()
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := regexp.MustCompile(`msg=listening url=(\S+)`).FindStringSubmatch(lines.Text()); url != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return url[1]
		}
	}
	t.Fatal("the proxy did not start")
	return ""
}

// A job is one request for a client to make.
type job struct {
	Client  string          `json:"client"`
	URL     string          `json:"url"`
	Key     string          `json:"key"`
	Model   string          `json:"model"`
	Stream  bool            `json:"stream"`
	Tools   bool            `json:"tools"`
	Dialect string          `json:"dialect,omitempty"`
	Body    json.RawMessage `json:"body,omitempty"`
}

type result struct {
	Value json.RawMessage
	Error string
}

// A language runs jobs with its clients.
type language func(t *testing.T, jobs []job) []result

func python(t *testing.T, jobs []job) []result {
	return script(t, jobs, ".venv", ".venv/bin/python", "clients.py")
}

func node(t *testing.T, jobs []job) []result {
	return script(t, jobs, "node_modules", "node", "clients.js")
}

func require(t *testing.T, folder string) {
	t.Helper()
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("there is no %s; see the package's comment", folder)
	}
}

func script(t *testing.T, jobs []job, needs string, command ...string) (results []result) {
	t.Helper()
	require(t, needs)
	input, _ := json.Marshal(jobs)
	var log bytes.Buffer
	client := exec.CommandContext(t.Context(), command[0], command[1:]...)
	client.Env, client.Stdin, client.Stderr = []string{"PATH=" + os.Getenv("PATH")}, bytes.NewReader(input), &log
	output, err := client.Output()
	if err != nil || json.Unmarshal(output, &results) != nil || len(results) != len(jobs) {
		t.Fatalf("%v: %s%s", err, output, &log)
	}
	return results
}
