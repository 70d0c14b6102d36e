package transport

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// MaxErrorBody is the most bytes of an error that are worth reading.
const MaxErrorBody = 64 << 10

const (
	maxMessage = 2000
	maskedKey  = `[\w-]+\*{4,}[\w-]*|\*{4,}[\w-]+` // as vendors quote a wrong one
)

var secretName = regexp.MustCompile(`(?i)auth|key|token|secret|sig|pass|code|cookie`)

// Redact returns a vendor's text, shortened, and without the secrets that r carried.
func (r Request) Redact(text string) string {
	if text = string(r.Hide([]byte(text[:min(len(text), MaxErrorBody)]))); len(text) > maxMessage {
		text = text[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// Hide returns text without the secrets that r carried.
func (r Request) Hide(text []byte) []byte {
	return anyOf(r.secrets()).ReplaceAllLiteral(text, []byte("[redacted]"))
}

func (r Request) secrets() (secrets []string) {
	if user := r.URL.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, user.Username(), password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for _, fields := range []map[string][]string{r.Header, r.URL.Query()} {
		for name, values := range fields {
			for _, value := range values {
				if secretName.MatchString(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return strings.TrimSpace(s) == "" })
}

// anyOf matches the secrets as they are, and as a URL or JSON escapes them.
func anyOf(secrets []string) *regexp.Regexp {
	var patterns []string
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may start with another
	for _, s := range secrets {
		for _, form := range []string{s, url.QueryEscape(s), strings.ReplaceAll(s, "/", `\/`)} {
			pattern := regexp.QuoteMeta(strings.ToValidUTF8(form, "\uFFFD"))
			if len(s) < 4 { // a placeholder such as "x" is part of many words
				pattern = `\b` + pattern + `\b`
			}
			patterns = append(patterns, pattern)
		}
	}
	return regexp.MustCompile(strings.Join(append(patterns, maskedKey), "|"))
}
