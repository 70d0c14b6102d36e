package schema

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

var (
	// amount matches a sign, a currency, a sign, digits with their marks, and a currency.
	amount = regexp.MustCompile(`^([-−]?)(?:(\p{Sc}|[A-Z]{3})\p{Zs}?)?([-−]?)(\d(?:[\d.,'’_\p{Zs}]*\d)?)(?:\p{Zs}?(\p{Sc}|[A-Z]{3}))?$`)

	// withPoint and withComma match digits in groups of three, then a fraction after that mark.
	withPoint = regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['’_\p{Zs}]\d{3})+))(?:\.(\d+))?$`)
	withComma = regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:['’_\p{Zs}]\d{3})+))(?:,(\d+))?$`)
	notDigit  = regexp.MustCompile(`\D`)

	// thousandsOrFraction matches the JSON numbers that withComma reads differently.
	thousandsOrFraction = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// readNumber reads a number with separators or a currency.
func readNumber(forms []*form, s string) reading {
	// Where a list is allowed, "100,200" may be one.
	if !slices.ContainsFunc(forms, func(f *form) bool { return f.kinds.has(ordered.Number) }) ||
		slices.ContainsFunc(forms, func(f *form) bool { return f.kinds.has(ordered.Array) }) {
		return reading{}
	}
	m := amount.FindStringSubmatch(s)
	if m == nil || m[1] != "" && m[3] != "" {
		return reading{}
	}
	sign, unit, digits := m[1]+m[3], cmp.Or(m[2], m[5]), m[4]
	currency := currencies[strings.ToLower(unit)]
	if unit != "" && currency == "" || m[5] != "" && currencies[strings.ToLower(m[5])] != currency {
		return reading{}
	}
	if _, err := netip.ParseAddr(s); err == nil { // 192.168.100.200 is no count of billions
		return reading{}
	}
	// 1,234 is a thousand only as a count, or in money that is written with a point.
	whole, fraction := splitDigits(digits, onlyIntegers(forms) || slices.Contains([]string{"usd", "gbp", "jpy", "inr"}, currency))
	if whole == "" {
		return reading{}
	}
	var text []byte
	if sign != "" {
		text = append(text, '-')
	}
	text = append(text, notDigit.ReplaceAllString(whole, "")...)
	if fraction != "" {
		text = append(append(text, '.'), fraction...)
	}
	return reading{fix: fixNumberFormat, text: text, currency: currency}
}

// splitDigits returns the parts of a number before and after its decimal mark, or nothing
// unless there is one way to read it. With commaGroups, a comma before three or more digits
// is not a decimal mark.
func splitDigits(digits string, commaGroups bool) (whole, fraction string) {
	point, comma := withPoint.FindStringSubmatch(digits), withComma.FindStringSubmatch(digits)
	if comma != nil && commaGroups && len(comma[2]) >= 3 {
		comma = nil
	}
	switch {
	case point != nil && (comma == nil || point[2] == comma[2]):
		return point[1], point[2]
	case point == nil && comma != nil:
		return comma[1], comma[2]
	}
	return "", ""
}

// onlyIntegers reports whether the forms allow no number with a fraction.
func onlyIntegers(forms []*form) bool {
	return !slices.ContainsFunc(forms, func(f *form) bool { return f.kinds.has(ordered.Number) && !f.integer })
}
