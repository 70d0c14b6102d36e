package demo_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/web/demo"
)

func get(t *testing.T, config demo.Config, path string) *httptest.ResponseRecorder {
	t.Helper()
	response := httptest.NewRecorder()
	demo.Handler(config).ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return response
}

func TestPageLinksOnlyToEmbeddedFiles(t *testing.T) {
	page := get(t, demo.Config{}, "/")
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") {
		t.Errorf("the policy is %q", policy)
	}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body.String(), -1)
	if len(links) == 0 {
		t.Fatalf("no links in %q", page.Body)
	}
	for _, link := range links {
		if file := get(t, demo.Config{}, "/"+link[1]); file.Code != http.StatusOK {
			t.Errorf("%s: status %d", link[1], file.Code)
		}
	}
}

func TestServesNothingElse(t *testing.T) {
	for _, path := range []string{"/demo.go", "/src/main.ts", "/static/demo.js", "/v1/nothing"} {
		if response := get(t, demo.Config{}, path); response.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, response.Code)
		}
	}
}

func TestDescribesTheServer(t *testing.T) {
	config := demo.Config{Live: true, Dialect: "anthropic"}
	var got struct {
		demo.Config
		Scenarios []replay.Scenario
	}
	if err := json.Unmarshal(get(t, config, "/demo.json").Body.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if got.Config != config || len(got.Scenarios) != len(replay.Scenarios()) {
		t.Errorf("got %+v and %d scenarios", got.Config, len(got.Scenarios))
	}
}
