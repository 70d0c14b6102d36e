package upstream

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	maxMessage = 2000
	maskedKey  = `[\w-]+\*{4,}[\w-]*|\*{4,}[\w-]+` // as vendors quote a wrong one
)

var secretName = regexp.MustCompile(`(?i)auth|key|token|secret|sig|pass|code|cookie`)

// redact takes u's secrets out of e, and shortens it.
func (u *Upstream) redact(e *Error, endpoint *url.URL) {
	secret := anyOf(u.secrets(endpoint))
	for _, text := range []*string{&e.Message, &e.labels} {
		s := secret.ReplaceAllLiteralString((*text)[:min(len(*text), maxErrorBody)], "[redacted]")
		if len(s) > maxMessage {
			s = s[:maxMessage] + "…"
		}
		*text = strings.ToValidUTF8(s, "")
	}
}

func (u *Upstream) secrets(endpoint *url.URL) []string {
	secrets := []string{u.key()}
	if user := endpoint.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, user.Username(), password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for _, fields := range []map[string][]string{u.Header, endpoint.Query()} {
		for name, values := range fields {
			for _, value := range values {
				if secretName.MatchString(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return slices.DeleteFunc(secrets, blank)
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
