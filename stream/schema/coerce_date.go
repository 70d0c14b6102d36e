package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

var (
	// clock matches a time of day with its offset, at the end of text in lower case.
	clock = regexp.MustCompile(`(?:^|t|,? (?:at )?)(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)? ?` +
		`(?:z|utc|gmt|(?:utc|gmt)?([+-]\d\d):?(\d\d)?)$`)

	// calendar matches a weekday and the three parts of a date, in lower case.
	calendar = regexp.MustCompile(`^(?:([a-z]{3,})\.?,? )??(?:the )?` + datePart + `(?:[-/.]|[.,]? (?:of )?|年)` + datePart + `(?:[-/.]|[.,]? |月)` + datePart + `日?$`)
)

const datePart = `(\d{4}|\d\d?|[a-z]{3,})(?:st|nd|rd|th)?`

// readDate reads a date, a time or both, whichever the forms have as their format.
func readDate(forms []*form, s string) reading {
	if !slices.ContainsFunc(forms, func(f *form) bool {
		return slices.ContainsFunc(f.formats, func(f *format) bool { return f.name == "date" || f.name == "time" || f.name == "date-time" })
	}) {
		return reading{}
	}
	day, text := strings.ToLower(s), ""
	if m := clock.FindStringSubmatch(day); m != nil {
		if day, text = strings.TrimSuffix(day, m[0]), readClock(m); text == "" {
			return reading{}
		}
	}
	if day != "" {
		if day = readDay(day); day == "" {
			return reading{}
		}
		text = strings.TrimSuffix(day+"T"+text, "T")
	}
	if text == "" {
		return reading{}
	}
	return reading{fix: fixDateFormat, text: ordered.AppendQuote(nil, text)}
}

// readClock returns a match of clock as RFC 3339 has it, or "" if the hour is not certain.
func readClock(m []string) string {
	hour, _ := strconv.Atoi(m[1])
	switch half := m[4]; {
	case half == "" && (len(m[1]) < 2 || m[2] == ""), half != "" && (hour == 0 || hour > 12):
		return ""
	case m[3] == "" && m[5] != "" && m[5][0] == '-' && m[0][0] != 't' && !strings.ContainsAny(m[0], "ug"):
		return "" // 09:00-11:00 is a span, unless a T, UTC or GMT shows an offset
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	offset := "Z"
	if m[5] != "" {
		offset = m[5] + ":" + cmp.Or(m[6], "00")
	}
	return fmt.Sprintf("%02d:%s:%s%s", hour, cmp.Or(m[2], "00"), cmp.Or(m[3], "00"), offset)
}

// readDay returns a date as RFC 3339 has it, or "" unless s can be just one day. A weekday
// must agree with the date, and is not trusted to choose between two.
func readDay(s string) string {
	m := calendar.FindStringSubmatch(s)
	if m == nil {
		return ""
	}
	day, ok := dateOf(m[2], m[3], m[4])
	for _, order := range [][2]string{{m[2], m[3]}, {m[3], m[2]}} {
		if other, valid := dateOf(m[4], order[0], order[1]); valid {
			if ok && !other.Equal(day) {
				return ""
			}
			day, ok = other, true
		}
	}
	if !ok || !strings.HasPrefix(strings.ToLower(day.Weekday().String()), m[1]) {
		return ""
	}
	return day.Format(time.DateOnly)
}

// dateOf returns the date with a year of four digits, and a month in digits or in English.
func dateOf(year, month, day string) (time.Time, bool) {
	if month == "sept" {
		month = "sep"
	}
	for _, layout := range []string{"2006 1 2", "2006 Jan 2", "2006 January 2"} {
		if t, err := time.Parse(layout, year+" "+month+" "+day); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
