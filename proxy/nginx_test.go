package proxy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// behindNginx returns a node as seen through an nginx that has proxy_pass and the
// given directives. All else only lets it run as one unprivileged process.
func behindNginx(t *testing.T, n *node, directives string) *node {
	t.Helper()
	dir := t.TempDir()
	nginx := newDaemon(t, "nginx", func(port string) []string {
		config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
			http {
				access_log off;
				client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
				server { listen 127.0.0.1:%s; location / { proxy_pass %s; %s } }
			}`, port, n.url, directives)
		if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{"-p", dir, "-c", "nginx.conf", "-e", "error.log"}
	})
	front := *n
	front.url = "http://" + nginx.address
	return &front
}

func TestNginxNeedsAKey(t *testing.T) {
	t.Parallel()
	front := behindNginx(t, serve(t, answering(), proxy.Config{}), "")
	equal(t, front.do("POST", "/v1/streams", chat("hi")).code(), "403 key_required")
}

func TestNginxPassesEventsAtOnce(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	front := behindNginx(t, serve(t, model, proxy.Config{APIKey: apiKey}), "")
	model.say(firstHalf)
	r := front.do("POST", "/v1/tasks/card?format=patch", "", "Origin", front.url, "Sec-Fetch-Site", "same-origin")
	v := watch().until(t, r, halfCard)
	r.Body.Close()
	r = front.do("GET", v.path+"?format=patch", "", "Last-Event-ID", v.last.ID)
	model.say(secondHalf, stop)
	v.expect(t, r, card)
}

func TestNginxPassesOnATextFailure(t *testing.T) {
	t.Parallel()
	cutText(t, behindNginx(t, serve(t, replay.Script(cutAnswer), proxy.Config{APIKey: apiKey}), ""))
}

// These are the directives of docs/deployment.md.
func TestNginxCarriesSockets(t *testing.T) {
	t.Parallel()
	front := behindNginx(t, serve(t, answering(), proxy.Config{APIKey: apiKey, TrustedProxies: []string{"127.0.0.1"}}), `
		proxy_http_version 1.1;
		proxy_set_header Host $http_host;
		proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
		proxy_set_header Upgrade $http_upgrade;
		proxy_set_header Connection $http_connection;`)
	watch().expect(t, front.dial("Origin", front.url).send(`{"type":"start","ref":"a","task":"card"}`), card)
}
