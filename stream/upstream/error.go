package upstream

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

const (
	maxUnseen    = 32 << 20 // bytes in one event, and in all of an answer's reasoning
	blockCost    = 256      // what one block or call counts for beside its text
	maxErrorBody = 64 << 10
	maxMessage   = 2000
)

var (
	// ErrSilent means that the upstream sent nothing for [Upstream.Silence].
	ErrSilent = errors.New("the upstream fell silent")

	// ErrTooLarge means that one event, or the reasoning of one answer, passed 32 MiB.
	ErrTooLarge = errors.New("the upstream sent an event or reasoning of more than 32 MiB")
)

// An Error is a failure of the upstream, or of the way to it.
type Error struct {
	Status     int           // the HTTP status; 0 in mid-stream, or without a response
	Message    string        // the vendor's, less any key or credentials
	Temporary  bool          // asking again may help
	RetryAfter time.Duration // how long the vendor asked to be left alone, if it did

	labels string // the vendor's type, code and param
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "upstream: " + e.Message
	}
	return fmt.Sprintf("upstream answered %d: %s", e.Status, e.Message)
}

func errMalformed() error {
	return &Error{Message: "the response holds broken JSON", Temporary: true}
}

// errorBody parses an error, which Gemini puts in a list.
func errorBody(body []byte) *ordered.Value {
	v, _ := ordered.Parse(body)
	return cmp.Or(v.At("0"), v)
}

func isError(body []byte) bool {
	v := errorBody(body)
	return is(v.Get("error"), ordered.Object) || str(v, "error") != "" || str(v, "object") == "error"
}

var (
	outOfCredit = regexp.MustCompile(`(?i)insufficient_quota|billing`)
	permanent   = regexp.MustCompile(`(?i)invalid|bad_?request|authenticat|permission|not_?found|too_large|context_(length|size)|policy|content_filter`)
)

// vendorError reads an error in any vendor's form. Status is 0 in mid-stream.
func vendorError(status int, body []byte) *Error {
	root := errorBody(body)
	v := root
	if is(root.Get("error"), ordered.Object) {
		v = root.Get("error")
	}
	e := &Error{
		Status: status,
		Message: cmp.Or(str(v, "message"), str(v, "error"), str(v, "detail"), str(v),
			string(bytes.TrimSpace(body)), http.StatusText(status), "unknown error"),
		labels: strings.Join([]string{str(v, "type"), str(v, "code"), str(v, "param")}, " "),
	}
	if cause := str(v, "metadata", "raw"); cause != "" { // OpenRouter quotes its provider
		e.Message += ": " + cause
	}
	code := cmp.Or(status, integer(v, "status_code"), integer(v, "code"))
	if status != 0 || code >= 400 && code < 600 {
		e.Temporary = code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
	} else {
		e.Temporary = !permanent.MatchString(e.labels)
	}
	e.Temporary = e.Temporary && !outOfCredit.MatchString(e.labels)
	return e
}

var (
	secretName = regexp.MustCompile(`(?i)auth|key|token|secret|sig|pass|code|cookie`)
	maskedKey  = regexp.MustCompile(`[\w-]+\*{4,}[\w-]*|\*{4,}[\w-]+`) // as vendors quote a wrong one
)

// redact takes u's secrets out of e, and shortens it.
func (u *Upstream) redact(e *Error, endpoint *url.URL) {
	password, _ := endpoint.User.Password()
	user := endpoint.User.Username()
	secrets := []string{u.key(), user, password}
	if endpoint.User != nil {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	for _, fields := range []map[string][]string{u.Header, endpoint.Query()} {
		for name, values := range fields {
			if secretName.MatchString(name) {
				for _, value := range values {
					secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
				}
			}
		}
	}
	var patterns []string
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, s := range secrets {
		for _, form := range []string{s, url.QueryEscape(s), strings.ReplaceAll(s, "/", `\/`)} {
			pattern := regexp.QuoteMeta(strings.ToValidUTF8(form, "\uFFFD"))
			if len(s) < 4 { // a placeholder such as "x" is part of many words
				pattern = `\b` + pattern + `\b`
			}
			if s != "" {
				patterns = append(patterns, pattern)
			}
		}
	}
	secret := regexp.MustCompile(strings.Join(append(patterns, maskedKey.String()), "|"))
	for _, text := range []*string{&e.Message, &e.labels} {
		s := secret.ReplaceAllLiteralString((*text)[:min(len(*text), maxErrorBody)], "[redacted]")
		if len(s) > maxMessage {
			s = s[:maxMessage] + "…"
		}
		*text = strings.ToValidUTF8(s, "")
	}
}
