package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

var (
	// amount matches a sign, a currency, a sign, digits with their marks, and a currency.
	amount = regexp.MustCompile(`^([-−]?)(?:(\p{Sc}|[A-Z]{3})\p{Zs}?)?([-−]?)(\d(?:[\d.,'’_\p{Zs}]*\d)?)(?:\p{Zs}?(\p{Sc}|[A-Z]{3}))?$`)

	// notations match digits in groups of three, then a fraction after a point or after a comma.
	notations = [...]*regexp.Regexp{
		regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['’_\p{Zs}]\d{3})+))(?:\.(\d+))?$`),
		regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:['’_\p{Zs}]\d{3})+))(?:,(\d+))?$`),
	}

	// thousandsOrFraction matches the JSON numbers that the second notation reads differently.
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
	point, comma := notations[0].FindStringSubmatch(digits), notations[1].FindStringSubmatch(digits)
	switch {
	case point == nil:
		point = comma
	case comma == nil || point[2] == comma[2]:
	case point[2] != "" || !onlyIntegers(forms) && !slices.Contains([]string{"usd", "gbp", "jpy", "inr"}, currency):
		return reading{} // 1,234 is a thousand only as a count, or in money that is written with a point
	}
	if point == nil {
		return reading{}
	}
	var text []byte
	if sign != "" {
		text = append(text, '-')
	}
	text = append(text, strings.Map(keepDigit, point[1])...)
	if point[2] != "" {
		text = append(append(text, '.'), point[2]...)
	}
	return reading{fix: fixNumberFormat, text: text, currency: currency}
}

func keepDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return r
	}
	return -1
}

// onlyIntegers reports whether the forms allow no number with a fraction.
func onlyIntegers(forms []*form) bool {
	return !slices.ContainsFunc(forms, func(f *form) bool { return f.kinds.has(ordered.Number) && !f.integer })
}

// currencies gives the currency of each sign, code and word, in lower case. A cent or a
// million counts as a currency of its own, since an amount in one is another number.
var currencies = func() map[string]string {
	byName := map[string]string{}
	for line := range strings.SplitSeq("usd $ dollar dollars,eur € euro euros,gbp £ pound pounds sterling,jpy ¥ yen,inr ₹ rupee rupees,"+
		"krw ₩,rub ₽,chf franc francs,cny rmb yuan,brl,mxn peso pesos,cad,aud,nzd,sgd,hkd,twd,sek,nok,dkk,pln,czk,huf,zar,aed,ils,thb,idr,ngn,"+
		"cents cent pence pennies minor smallest,thousands,millions,billions", ",") {
		names := strings.Fields(line)
		for _, name := range names {
			byName[name] = names[0]
		}
	}
	return byName
}()

// term matches a currency sign, or a word of a sentence or of a name in any case.
var term = regexp.MustCompile(`\p{Sc}|[A-Z]?[a-z]+|[A-Z]+`)

// namesOtherCurrency reports whether text speaks of any currency but the given one.
func namesOtherCurrency(text, currency string) bool {
	return slices.ContainsFunc(term.FindAllString(text, -1), func(term string) bool {
		named := currencies[strings.ToLower(term)]
		return named != currency && (named != "" || !unicode.IsLetter([]rune(term)[0]))
	})
}

// describesOtherCurrency reports whether the schema of an open value, or of a value around it,
// speaks of any currency but the given one. The words of a nullable member stand on its
// union, which no form holds, so they are looked up through the parent.
func (f *Filter) describesOtherCurrency(currency string) bool {
	var nodes []*node
	for i := 1; i < len(f.stack); i++ {
		for _, form := range f.stack[i-1].forms {
			nodes = append(nodes, form.nodes...)
			if f.stack[i-1].kind == ordered.Object {
				nodes = append(nodes, f.schema.graph.member(&f.meter, form, unescape(f.key(&f.stack[i])))...)
			}
		}
	}
	parent, _ := f.innermost()
	for _, form := range f.union(nil, parent.next, anyKind) {
		nodes = append(nodes, form.nodes...)
	}
	return slices.ContainsFunc(nodes, func(n *node) bool {
		description, _ := n.source["description"].(string)
		title, _ := n.source["title"].(string)
		f.meter.charge(1 + len(title+description)/64)
		return namesOtherCurrency(title+" "+description, currency)
	})
}
