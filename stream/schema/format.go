package schema

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// A format is the keyword of that name. A string must pass the library's check, and
// match the format's syntax.
type format struct {
	name    string
	library func(any) error
	syntax  *pattern // nil if nearly any text may pass
}

// syntaxes has a pattern for each format, which all its values match. They refuse what
// the library overlooks, such as an empty part or a sign before a digit, and they show
// when a schema's own pattern contradicts its format.
var syntaxes = sync.OnceValue(func() map[string]*pattern {
	const (
		date     = `\d{4}-\d\d-\d\d`
		time     = `\d\d:\d\d:\d\d(\.\d+)?([zZ]|[+-]\d\d:\d\d)`
		dateTime = date + `[tT]` + time
		duration = `P[\dYMWDTH]+(([.,]\d+)?S)?`
		hex      = `[\da-fA-F]`
		ipv4     = `\d+\.\d+\.\d+\.\d+`
		ipv6     = hex + `*:[\da-fA-F:.]+`
		host     = `[a-zA-Z\d.-]*[a-zA-Z\d]`
		inURI    = `[^\s\x00-\x1f<>"\\]`
		uri      = `[a-zA-Z][a-zA-Z\d+.-]*:` + inURI + `+`
	)
	patterns := map[string]*pattern{}
	for name, source := range map[string]string{
		"date": date, "time": time, "date-time": dateTime, "duration": duration,
		"period": `(` + dateTime + `|` + duration + `)/(` + dateTime + `|` + duration + `)`,
		"ipv4":   ipv4, "ipv6": ipv6, "hostname": host + `\.?`,
		"email": `([!#-?A-~]+|"[^"\x00-\x1f]+")@(` + host + `|\[(` + ipv4 + `|IPv6:` + ipv6 + `)\])`,
		"uri":   uri, "iri": uri, "uri-reference": inURI + `*`, "iri-reference": inURI + `*`,
		"uuid":         hex + `{8}(-` + hex + `{4}){3}-` + hex + `{12}`,
		"semver":       `\d+\.\d+\.\d+([+-].+)?`,
		"json-pointer": `(/[\s\S]*)?`, "relative-json-pointer": `\d+(#|/[\s\S]*)?`,
	} {
		patterns[name], _ = parsePattern(new(meter), `^(?:`+source+`)$`) // the tests try each
		_ = patterns[name].compile()
	}
	return patterns
})

var fraction = regexp.MustCompile(`[.,]\d+S`)

// check returns why s is not of the format, or nil.
func (f *format) check(m *meter, s string) (err error) {
	m.charge(1 + len(s)/256)
	switch f.name {
	case "regex": // the library's check would keep every value in its compiler
		_, err = parsePattern(m, s)
	case "duration", "period": // ISO 8601 allows a fraction of a second, and the library does not
		err = f.library(fraction.ReplaceAllString(s, "S"))
	case "uri", "iri", "uri-reference", "iri-reference":
		if u, _ := url.Parse(s); u != nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() == "" {
			return errors.New("missing host")
		}
		fallthrough
	default:
		err = f.library(s)
	}
	if err == nil && f.syntax != nil && !f.ordinary(s) && !f.syntax.match(m, s) {
		return errors.New("a part is empty, or a character is out of place")
	}
	return err
}

// ordinary reports whether s, which the library accepts, is sure to match the syntax.
// That spares the commonest formats a regular expression.
func (f *format) ordinary(s string) bool {
	switch f.name {
	case "date", "uuid":
		return true
	case "time", "date-time": // the library allows a sign before each number
		clock := s[strings.IndexByte(s, ':')-len("00"):]
		return isDigit(clock[0]) && isDigit(clock[3]) && isDigit(clock[6]) &&
			(!isDigit(s[len(s)-1]) || isDigit(s[len(s)-len("00:00")]) && isDigit(s[len(s)-len("00")]))
	case "email": // and an empty part, a final dot, and too much in quotes and brackets
		return s[0] != '@' && s[0] != '"' && !strings.ContainsAny(s[len(s)-1:], "@.]")
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
