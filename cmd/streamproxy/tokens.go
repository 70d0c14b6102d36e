package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/streamproxy/streamproxy/proxy"
)

// tokenFlags let callers log in with a JWT.
type tokenFlags struct {
	JWTSecret   string `name:"jwt-secret" placeholder:"SECRET" help:"Take tokens signed with this secret, by HS256."`
	JWKSURL     string `name:"jwks-url" placeholder:"URL" help:"Take tokens signed with the keys published there. It needs --jwt-audience."`
	JWTAudience string `name:"jwt-audience" placeholder:"NAME" help:"What a token's aud must name."`
	JWTIssuer   string `name:"jwt-issuer" placeholder:"NAME" help:"What a token's iss must be."`
}

const (
	minSecret       = 32               // bytes; RFC 7518, section 3.2
	clockSkew       = 5 * time.Second  // between the issuer and this machine
	keysRefresh     = 5 * time.Minute  // between fetches; a withdrawn key works until the next
	keysMinInterval = 10 * time.Second // the least time between fetches for keys that are unknown
)

var publicKeyMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

type claims struct {
	jwt.RegisteredClaims
	Tasks jwt.ClaimStrings `json:"tasks"`
}

// authorizer returns the proxy's Authorize, or nil if no tokens are taken.
func (f *tokenFlags) authorizer(ctx context.Context, log *slog.Logger) (func(*http.Request) (*proxy.User, error), error) {
	secret := []byte(strings.TrimRight(f.JWTSecret, "\r\n")) // as it may have when it was read from a file
	var methods []string
	var published keyfunc.Keyfunc
	if f.JWTSecret != "" {
		if len(secret) < minSecret {
			return nil, fmt.Errorf("--jwt-secret must have at least %d bytes, or any token lets its holder guess it", minSecret)
		}
		methods = append(methods, "HS256")
	}
	if f.JWKSURL != "" {
		var err error
		if published, err = f.fetchKeys(ctx, log); err != nil {
			return nil, err
		}
		methods = append(methods, publicKeyMethods...)
	}
	if methods == nil {
		if f.JWTAudience != "" || f.JWTIssuer != "" {
			return nil, errors.New("--jwt-audience and --jwt-issuer need --jwt-secret or --jwks-url")
		}
		return nil, nil
	}
	options := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew), jwt.WithIssuer(f.JWTIssuer)}
	if f.JWTAudience != "" {
		options = append(options, jwt.WithAudience(f.JWTAudience))
	}
	parser := jwt.NewParser(options...)
	key := func(token *jwt.Token) (any, error) {
		if token.Method == jwt.SigningMethodHS256 {
			return secret, nil
		}
		return published.Keyfunc(token)
	}
	return func(r *http.Request) (*proxy.User, error) {
		token := proxy.Bearer(r)
		if token == "" {
			return nil, nil
		}
		var c claims
		if _, err := parser.ParseWithClaims(token, &c, key); errors.Is(err, jwt.ErrTokenUnverifiable) {
			return nil, errors.New("token is not signed with a known key")
		} else if err != nil {
			return nil, err
		}
		return &proxy.User{Subject: c.Subject, Tasks: c.Tasks, Expires: c.ExpiresAt.Add(clockSkew)}, nil
	}, nil
}

// fetchKeys loads the published keys, and keeps them fresh until ctx is done.
func (f *tokenFlags) fetchKeys(ctx context.Context, log *slog.Logger) (keyfunc.Keyfunc, error) {
	if f.JWTAudience == "" {
		return nil, errors.New("--jwks-url needs --jwt-audience, or a token meant for any other service would do")
	}
	if u, err := url.Parse(f.JWKSURL); err != nil || !secure(u) {
		return nil, errInsecureKeys
	}
	const timeout = 5 * time.Second
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{f.JWKSURL}, keyfunc.Override{
		Client: &http.Client{CheckRedirect: func(r *http.Request, before []*http.Request) error {
			if !secure(r.URL) || len(before) > 5 {
				return errInsecureKeys
			}
			return nil
		}},
		HTTPTimeout: timeout, NoErrorReturnFirstHTTPReq: new(false), RefreshInterval: keysRefresh,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(keysMinInterval), 1), RateLimitWaitMax: timeout,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) {
				log.Warn("the keys of --jwks-url were not fetched; the last ones stay", "error", err)
			}
		},
	})
	if err != nil {
		return nil, fmt.Errorf("--jwks-url: %w", err)
	}
	return keys, nil
}

var errInsecureKeys = errors.New("--jwks-url must lead to an https URL, or one on this machine: whoever can change the keys can log in")

func secure(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
