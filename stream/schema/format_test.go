package schema

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

// accepts reports whether s allows a string, on which Validate and a filter must agree.
func accepts(t *testing.T, s *Schema, text string) bool {
	t.Helper()
	value := strconv.Quote(text)
	problems, err := s.Validate([]byte(value))
	if _, f := stream(t, s, false, value); err != nil || (problems == nil) != (f.Violation() == nil) {
		t.Errorf("%s: problems %v, error %v, violation %v", value, problems, err, f.Violation())
	}
	return problems == nil
}

func TestFormats(t *testing.T) {
	const clock, day = `(?:[01]\d|2[0-3]):[0-5]\d`, `\d{4}-\d\d-\d\d`
	type texts []string
	for _, c := range []struct {
		format, pattern string
		good, bad       texts
	}{
		{"date", "", texts{"2032-02-29"}, texts{"2031-02-29", ""}},
		{"time", "", texts{"09:30:00Z", "23:59:60z", "09:30:00.5-01:00"}, texts{"09:30:00", "+9:30:00Z", "09:30:00++1:00"}},
		{"date-time", "", texts{"2031-01-02t09:30:00+01:00"}, texts{"2031-01-02T09:30:00", "2031-01-02T+9:30:00Z"}},
		{"duration", "", texts{"PT1.5S", "P1DT2M0,25S", "P2W"}, texts{"PT1.S", "PT.5S", "PT1.2.3S", "PT1.5M", "P1.5S", "PT"}},
		{"period", "", texts{"2031-01-02T09:30:00Z/PT1.5S", "P1D/2031-01-02T09:30:00.5Z"}, texts{"P1D/P1D", "P1D/2031-01-02T+9:30:00Z"}},
		{"email", "", texts{"a.b+c@example.com", `"a @b"@example.com`, "a@[127.0.0.1]", "a@[IPv6:::1]", "a@localhost"},
			texts{"@example.com", `""@example.com`, "\"a\nb\"@example.com", "a@", "a@example.com.", "a@[+1.2.3.4]"}},
		{"hostname", "", texts{"example.com", "a", "example.com."}, texts{"", ".", "a b"}},
		{"ipv4", "", texts{"10.0.0.1"}, texts{"+1.0.0.1", "1.-0.0.1"}},
		{"ipv6", "", texts{"::", "::ffff:10.0.0.1"}, texts{"10.0.0.1"}},
		{"uuid", "", texts{"123e4567-E89B-12d3-a456-426614174000"}, texts{""}},
		{"semver", "", texts{"1.2.3-rc.1+b"}, texts{"1.2"}},
		{"json-pointer", "", texts{"", "/a b/\n"}, texts{"a"}},
		{"relative-json-pointer", "", texts{"0", "1#", "2/a"}, texts{"/a"}},
		{"regex", "", texts{"^(?=a)"}, texts{"("}},
		{"uri", "", texts{"https://example.com/Köln?a=b#c", "mailto:a@example.com", "file:///a", "urn:isbn:1", "http://[::1]:80"},
			texts{"https:", "https://", "HTTP:///a", "http:example.com", "http://:80", "Note: see above", "https://example.com/a b", "https://example.com/<id>"}},
		{"iri", "", texts{"https://例え.jp/"}, texts{"https://", "a: b"}},
		{"uri-reference", "", texts{"", "../a#b", "//example.com"}, texts{"not a link", "https://"}},

		// A pattern that no value of the format can match decides alone.
		{"time", `^` + clock + `(?::[0-5]\d(?:\.\d+)?)?$`, texts{"09:30", "09:30:00.5"}, texts{"25:00", "09:30:00Z"}},
		{"date-time", `^` + day + `T` + clock + `Z$`, texts{"2031-01-02T09:30Z"}, texts{"2031-01-02T09:30"}},
		{"date", `^\d\d/\d\d/\d{4}$`, texts{"31/12/2031"}, texts{"2031-12-31"}},
		{"uuid", `(?i)^[a-f\d]{32}$`, texts{"123e4567E89B12d3a456426614174000"}, texts{"123"}},
		{"uri", `^/`, texts{"/a"}, texts{"a"}},
		{"email", `^[^@]+$`, texts{"ada"}, texts{"a@example.com"}},
		{"time", `^(?!24|[(?=])\d\d:\d\d$`, texts{"09:30"}, texts{"24:00"}},
		// Any other only narrows it.
		{"date", `^` + day + `$`, texts{"2031-02-28"}, texts{"2031-02-31"}},
		{"date", `^(\d)\1`, texts{"2231-01-31"}, texts{"22"}},
		{"date", `^(?=2)(?!x)[\d-]{10}$`, texts{"2031-01-31"}, texts{"2031-02-31"}},
		{"uri", `^(?:\S{0,900}x){1}\S{0,900}\S{0,900}\S{0,900}$`, texts{"x:y"}, texts{"x"}},
		{"date", `-31\b`, texts{"2031-01-31"}, texts{"2031-02-31"}},
		{"date", `^x|^2|y$`, texts{"2031-01-31"}, texts{"x"}},
		{"email", `@example\.com$`, texts{"a@example.com"}, texts{"a b@example.com", "@example.com"}},
		{"email", `^(?!\.).*@`, texts{"a@example.com"}, texts{"a b@example.com"}},
		{"uri", `(?i)^https://é`, texts{"https://é.fr"}, texts{"https://é b"}},
		{"duration", `(?i)^pt`, texts{"PT1S"}, texts{"pt1s"}},
		{"date-time", `^2031`, texts{"2031-01-02T09:30:00Z"}, texts{"2031-01-02T09:30:00"}},
		{"date-time", `^` + day + `T` + clock + `:\d\d(?:Z|)$`, texts{"2031-01-02T09:30:00Z"}, texts{"2031-01-02T09:30:00"}},
	} {
		doc := fmt.Sprintf(`{"format":%q,"pattern":%q}`, c.format, c.pattern)
		if c.pattern == "" {
			doc = fmt.Sprintf(`{"format":%q}`, c.format)
		}
		for want, texts := range map[bool]texts{true: c.good, false: c.bad} {
			for _, text := range texts {
				if accepts(t, mustCompile(t, doc), text) != want {
					t.Errorf("%s, %q: want %v", doc, text, want)
				}
			}
		}
	}
}

// Patterns are disjoint only if no string matches both, and here short strings show it.
func TestDisjoint(t *testing.T) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 5; i++ {
		texts = append(texts, texts[i]+"a", texts[i]+"A", texts[i]+"1")
	}
	var patterns []*pattern
	for _, source := range []string{``, `^$`, `a`, `^a`, `1$`, `^a*$`, `(?i)^a+$`, `^\d?$`, `^[^a]+$`, `^(a|1){2}$`, `^A|a$`, `a^`, `$1`, `^[0-B]1$`, `(^|1)A`, `[^\s\S]`} {
		p, err := newPattern(source)
		if err != nil {
			t.Fatal(err)
		}
		patterns = append(patterns, p)
	}
	o := overlaps{memory: new(meter), known: map[[2]*pattern]bool{}}
	for _, p := range patterns {
		for _, q := range patterns {
			shared := slices.ContainsFunc(texts, func(s string) bool { return p.MatchString(s) && q.MatchString(s) })
			if o.disjoint(p, q) == shared {
				t.Errorf("%s and %s: a shared string is %v", p, q, shared)
			}
		}
	}
}

// A format's syntax holds also where it is not consulted: no text that is one edit from
// a good one passes the format without matching it.
func TestFormatsMatchTheirSyntax(t *testing.T) {
	for name, good := range map[string]string{
		"date": "2031-01-02", "time": "09:30:00.5+01:00", "date-time": "2031-01-02T09:00:00-01:00",
		"email": "a@b.c", "uuid": "123e4567-e89b-12d3-a456-426614174000",
	} {
		format := mustCompile(t, fmt.Sprintf(`{"format":%q}`, name)).graph.root.format
		for from := range len(good) + 1 {
			for to := from; to <= len(good); to++ {
				for _, edit := range []string{"", "+", "-", "0", ":", ".", "@", `"`, " ", "]", "Z", "_", "é"} {
					if s := good[:from] + edit + good[to:]; format.check(new(meter), s) == nil && !format.syntax.MatchString(s) {
						t.Errorf("%s: %q passes", name, s)
					}
				}
			}
		}
	}
}

func TestEverySyntaxIsLinear(t *testing.T) {
	for name, p := range syntaxes() {
		if p == nil || p.backtracking != nil {
			t.Errorf("%s: %v", name, p)
		}
	}
}

func TestNoFormats(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-06/schema#", "http://json-schema.org/draft-07/schema#",
		"https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema",
	} {
		doc := fmt.Sprintf(`{"$schema":%q,"allOf":[{"format":"date"},{"format":"regex"}],"maxLength":3}`, draft)
		with := mustCompile(t, doc)
		s, err := (Compiler{NoFormats: true}).Compile([]byte(doc))
		if again, _ := (Compiler{NoFormats: true}).Compile([]byte(doc)); err != nil || again != s || mustCompile(t, doc) != with {
			t.Fatalf("%s: not cached apart; error %v", draft, err)
		}
		if accepts(t, with, "a(") || !accepts(t, s, "a(") || accepts(t, s, "long") {
			t.Errorf("%s: wrong verdicts", draft)
		}
		if typed, _ := s.NewFilter(true).Update([]byte(`"a`), 0); string(typed) != `"a` {
			t.Errorf("%s: the string is held back", draft)
		}
	}
}
