package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const jwtSecret = "0123456789abcdef0123456789abcdef"

// sign returns a token for the task "a", with some claims changed, or dropped by nil.
func sign(t testing.TB, method jwt.SigningMethod, key any, kid string, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ada", "exp": time.Now().Add(time.Hour).Unix(), "tasks": []string{"a"}, "aud": "proxy", "iss": "login"}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = kid
	text, err := token.SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const twoTasks = `
tasks:
  a: {model: demo-contact, prompt: p, params: {replay_speed: 0}}
  b: {model: demo-contact, prompt: p, params: {replay_speed: 0}}
`

func TestTokensWithASecret(t *testing.T) {
	s := startServer(t, []string{"STREAMPROXY_JWT_SECRET=" + jwtSecret + "\n"}, "--config", write(t, "c.yaml", twoTasks), "--jwt-issuer", "login")
	with := func(changes jwt.MapClaims) string {
		return sign(t, jwt.SigningMethodHS256, []byte(jwtSecret), "", changes)
	}
	good, other := strings.Split(with(nil), "."), strings.Split(with(jwt.MapClaims{"sub": "eve"}), ".")
	for name, c := range map[string]struct{ token, status, why string }{
		"good":                 {with(nil), "200", "value"},
		"one task as a string": {with(jwt.MapClaims{"tasks": "a"}), "200", "value"},
		"another task":         {with(jwt.MapClaims{"tasks": []string{"b", "*"}}), "403", "forbidden"},
		"no tasks":             {with(jwt.MapClaims{"tasks": nil}), "403", "forbidden"},
		"expired":              {with(jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}), "401", "expired"},
		"early":                {with(jwt.MapClaims{"nbf": time.Now().Add(time.Minute).Unix()}), "401", "not valid yet"},
		"endless":              {with(jwt.MapClaims{"exp": nil}), "401", "exp"},
		"nobody's":             {with(jwt.MapClaims{"sub": nil}), "401", "subject"},
		"another issuer":       {with(jwt.MapClaims{"iss": "other"}), "401", "issuer"},
		"another secret":       {sign(t, jwt.SigningMethodHS256, []byte(jwtSecret+"x"), "", nil), "401", "signature"},
		"another method":       {sign(t, jwt.SigningMethodHS512, []byte(jwtSecret), "", nil), "401", "signature"},
		"altered":              {good[0] + "." + other[1] + "." + good[2], "401", "signature"},
		"unsigned":             {sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil), "401", "signature"},
		"the secret itself":    {jwtSecret, "401", "malformed"},
		"none":                 {"", "401", "key"},
	} {
		if got := s.post("/v1/tasks/a?format=json", c.token, "{}"); !strings.HasPrefix(got, c.status) || !strings.Contains(got, c.why) {
			t.Errorf("%s: %s", name, got)
		}
	}
	mustHold(t, s.post("/v1/streams", with(nil), question), "403")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.wait()
	mustHold(t, s.log, `"subject":"ada"`)
	mustLack(t, s.log, good[2], jwtSecret)
}

func TestTokensWithPublishedKeys(t *testing.T) {
	encode := base64.RawURLEncoding.EncodeToString
	first, _ := rsa.GenerateKey(rand.Reader, 2048)
	second, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	point, _ := second.PublicKey.Bytes()
	var published atomic.Value
	var fetches atomic.Int32
	published.Store(fmt.Sprintf(`{"kty":"RSA","kid":"1","n":%q,"e":"AQAB"}`, encode(first.N.Bytes())))
	url := mockUpstream(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		fmt.Fprintf(w, `{"keys":[%s]}`, published.Load())
	}))
	s := startServer(t, nil, "--config", write(t, "c.yaml", twoTasks), "--jwks-url", url, "--jwt-audience", "proxy")
	try := func(token, want string) {
		t.Helper()
		mustHold(t, s.post("/v1/tasks/a?format=json", token, "{}"), want)
	}
	old := sign(t, jwt.SigningMethodRS256, first, "1", nil)
	try(old, "200 OK")
	try(sign(t, jwt.SigningMethodRS256, first, "1", jwt.MapClaims{"aud": "another service"}), "401")
	try(sign(t, jwt.SigningMethodRS256, first, "1", jwt.MapClaims{"aud": nil}), "401")
	try(sign(t, jwt.SigningMethodES256, second, "1", nil), "401")
	try(sign(t, jwt.SigningMethodHS256, x509.MarshalPKCS1PublicKey(&first.PublicKey), "1", nil), "401")
	try(sign(t, jwt.SigningMethodHS256, []byte{}, "1", nil), "401")

	published.Store(fmt.Sprintf(`{"kty":"EC","crv":"P-256","kid":"2","x":%q,"y":%q}`, encode(point[1:33]), encode(point[33:])))
	try(sign(t, jwt.SigningMethodES256, second, "2", nil), "200 OK")
	try(old, "401")
	for i := range 20 {
		try(sign(t, jwt.SigningMethodES256, second, fmt.Sprint("made up ", i), nil), "known key")
	}
	if n := fetches.Load(); n > 5 {
		t.Errorf("the keys were fetched %d times", n)
	}
}

func BenchmarkToken(b *testing.B) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","n":%q,"e":"AQAB"}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	}))
	defer keys.Close()
	authorize, err := (&tokenFlags{JWTSecret: jwtSecret, JWKSURL: keys.URL, JWTAudience: "proxy"}).authorizer(b.Context(), slog.Default())
	if err != nil {
		b.Fatal(err)
	}
	for method, key := range map[jwt.SigningMethod]any{jwt.SigningMethodHS256: []byte(jwtSecret), jwt.SigningMethodRS256: key} {
		r := &http.Request{Header: http.Header{"Authorization": {"Bearer " + sign(b, method, key, "1", nil)}}}
		b.Run(method.Alg(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if user, err := authorize(r); user == nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestUnsafeTokenSettings(t *testing.T) {
	missing := mockUpstream(t, http.NotFoundHandler())
	for want, args := range map[string][]string{
		"at least 32 bytes":    {"--jwt-secret", "short"},
		"needs --jwt-audience": {"--jwks-url", missing},
		"need --jwt-secret":    {"--jwt-audience", "a"},
		"https":                {"--jwks-url", "file:///keys.json", "--jwt-audience", "a"},
		"404":                  {"--jwks-url", missing, "--jwt-audience", "a"},
	} {
		_, stderr, status := run(t, "", append(args, "--listen", "127.0.0.1:0")...)
		if mustHold(t, stderr, want); status != exitFailure {
			t.Errorf("%v: status %d", args, status)
		}
	}
}
