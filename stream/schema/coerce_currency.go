package schema

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	iso "golang.org/x/text/currency"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// "$7" may be read as 7 only if neither the schema nor the answer names another currency.

// currencies gives the currency of each sign, code and word, in lower case. A cent or a
// million counts as a currency of its own, since an amount in one is another number.
var currencies = func() map[string]string {
	byName := map[string]string{}
	for line := range strings.SplitSeq("usd $ dollar dollars,eur € euro euros,gbp £ pound pounds sterling,jpy ¥ yen,inr ₹ rupee rupees,"+
		"krw ₩,rub ₽,chf franc francs,cny rmb yuan,brl,mxn peso pesos,cad,aud,nzd,sgd,hkd,twd,sek,nok,dkk,pln,czk,huf,zar,aed,ils,thb,idr,ngn,"+
		"cents cent pence pennies minor smallest,thousands thousand,millions million,billions billion,lakhs lakh,crores crore", ",") {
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
		if named := currencies[strings.ToLower(term)]; named != "" {
			return named != currency
		}
		_, err := iso.ParseISO(term) // other codes count only in capitals: TRY is one, and "try" a word
		return err == nil && term == strings.ToUpper(term) || !unicode.IsLetter([]rune(term)[0])
	})
}

// describesOtherCurrency reports whether the schema of any open value speaks of a currency
// but the given one: in its description, its title, or its name as a member or a definition.
func (f *Filter) describesOtherCurrency(currency string) bool {
	g, seen := f.schema.graph, map[*node]bool{}
	for todo := f.openNodes(); len(todo) > 0; todo = todo[1:] {
		n := todo[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		description, _ := n.source["description"].(string)
		title, _ := n.source["title"].(string)
		text := path.Base(n.lib.Location) + " " + title + " " + description
		if f.meter.charge(1 + len(text)/64); namesOtherCurrency(text, currency) {
			return true
		}
		// Forms leave out the subschemas that only refer to others or combine them.
		inner := append(g.each(n.lib.AllOf), n.ref)
		for _, u := range n.unions {
			inner = append(inner, u.branches...)
		}
		f.meter.charge(len(inner) / 16)
		todo = append(todo, slices.DeleteFunc(inner, func(n *node) bool { return n == nil || n.constrains() })...)
	}
	return false
}

// openNodes returns the subschemas that were written for the open values, and those of the
// forms that they may still have.
func (f *Filter) openNodes() []*node {
	nodes := []*node{f.schema.graph.root}
	for i := 1; i < len(f.stack)-1; i++ {
		parent := &f.stack[i]
		for _, form := range parent.forms {
			nodes = append(nodes, form.nodes...)
			if parent.kind == ordered.Object {
				nodes = append(nodes, f.schema.graph.member(&f.meter, form, unescape(f.key(&f.stack[i+1])))...)
				continue
			}
			for _, n := range form.nodes {
				if index := parent.count - 1; index < len(n.prefix) {
					nodes = append(nodes, n.prefix[index])
				} else if n.rest != nil {
					nodes = append(nodes, n.rest)
				}
			}
		}
	}
	parent, _ := f.innermost()
	for _, form := range f.union(nil, parent.next, anyKind) {
		nodes = append(nodes, form.nodes...)
	}
	return nodes
}
