// Package demo serves the demo page, which is embedded and loads nothing from elsewhere.
package demo

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/streamproxy/streamproxy/stream/replay"
)

//go:embed static
var static embed.FS

// policy lets the page use its own files and its own server, and nothing else.
// Requiring Trusted Types while allowing none makes the browser refuse any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Config tells the page about its server. The zero value is a server that is offline.
type Config struct {
	Live    bool   `json:"live"`    // the default upstream is a real one, so the playground takes prompts
	Dialect string `json:"dialect"` // that upstream's dialect; empty means "chat"
}

// Handler serves the page at / and its files beside it. The page expects the proxy's
// API beside it too, with the replay as the upstream named "demo".
func Handler(config Config) http.Handler {
	files, _ := fs.Sub(static, "static") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /demo.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(struct {
			Config
			Scenarios []replay.Scenario `json:"scenarios"`
		}{config, replay.Scenarios()})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}
