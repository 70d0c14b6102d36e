package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// The kinds of case. In the last, the text does not have the value, so the right ending is a failure.
var kinds = []string{"date in words", "broken address", "number in words", "enum's synonym", "missing member", "not in the text"}

// A subject is a kind of record. Each has a name, an address, a date, a number, a choice
// and a place, under its own keys and in its own words.
type subject struct {
	ask      string
	schema   string
	list     string    // the member that holds the records; empty if there is one, at the root
	keys     [6]string // in the order above
	sentence string    // with the first five values in that order
	place    string    // the sentence for the sixth
	choices  [][2]string
	records  int
}

// sets has the subjects on which the prompts were tuned, and those that are only reported.
var sets = map[string][]subject{
	"tuning": {{
		ask: "List the guests in these notes.", list: "guests", records: 6,
		keys:     [6]string{"name", "email", "arrival", "nights", "room", "town"},
		sentence: "%s (%s) arrives on %s and stays %d nights in a %s room.", place: " Home town: %s.",
		choices: [][2]string{{"single", "one-person"}, {"double", "two-person"}, {"family", "parents and children"}},
		schema: `{"type":"object","required":["guests"],"properties":{"guests":{"type":"array","items":{"type":"object","additionalProperties":false,
			"required":["name","email","arrival","nights","room","town"],"properties":{"name":{"type":"string"},"email":{"type":"string","format":"email"},
			"arrival":{"type":"string","format":"date"},"nights":{"type":"integer","minimum":1},"room":{"enum":["single","double","family"]},"town":{"type":"string"}}}}}}`,
	}},
	"report": {{
		ask: "Turn this log of a garden centre into orders.", list: "orders", records: 5,
		keys:     [6]string{"customer", "contact", "ordered_on", "saplings", "delivery", "depot"},
		sentence: "Order by %s, reachable at %s, placed %s: %d saplings, %s delivery.", place: " It leaves from the %s depot.",
		choices: [][2]string{{"express", "fast"}, {"standard", "regular"}, {"economy", "cheapest"}},
		schema: `{"type":"object","required":["orders"],"additionalProperties":false,"properties":{"orders":{"type":"array","items":{"$ref":"#/$defs/order"}}},
			"$defs":{"order":{"type":"object","required":["customer","contact","ordered_on","saplings","delivery","depot"],"properties":{
			"customer":{"type":"string"},"contact":{"type":"string","format":"email","description":"Where to send the receipt"},"ordered_on":{"type":"string","format":"date"},
			"saplings":{"type":"integer","minimum":1,"maximum":99},"delivery":{"type":"string","enum":["express","standard","economy"]},"depot":{"type":"string","minLength":2}}}}}`,
	}, {
		ask: "Fill in the membership form from this letter.", records: 1,
		keys:     [6]string{"applicant", "reply_to", "starts", "dependants", "billing", "branch"},
		sentence: "Dear club, my name is %s and you can write to me at %s. I would like to join from %s, with my %d dependants, and to be billed %s.", place: " The %s branch is nearest to me.",
		choices: [][2]string{{"monthly", "every month"}, {"quarterly", "every three months"}, {"yearly", "per annum"}},
		schema: `{"type":"object","additionalProperties":false,"required":["applicant","reply_to","starts","dependants","billing","branch"],"properties":{
			"applicant":{"type":"string"},"reply_to":{"type":"string","format":"email"},"starts":{"type":"string","format":"date"},
			"dependants":{"type":"integer","minimum":0},"billing":{"enum":["monthly","quarterly","yearly"]},"branch":{"type":"string"}}}`,
	}},
}

var (
	firstNames = strings.Fields("Ines Karim Lotte Mateo Noor Oskar Priya Quinn Rafael Sanna Tariq Ulla")
	lastNames  = strings.Fields("Abara Brandt Costa Dunne Eklund Farouk Gallo Haas Ito Jensen Kovac Lund")
	domains    = strings.Fields("fernpost.org lakemail.net quillbox.com")
	places     = strings.Fields("Leeds Ghent Porto Turin Malmo Graz Lyon Cork")
	numbers    = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
)

type spoiledCase struct {
	kind, prompt, draft string
	spoiled             string // what stands for the true value
	truth               any
	at                  func(value any) string // what a result has in its place
}

// cases makes one text, and spoils its value in each way.
func (s subject) cases(random *rand.Rand) (all []spoiledCase) {
	var records []map[string]any
	var lines, lineEnds []string
	var spoils [][5]any
	for _, i := range random.Perm(len(firstNames))[:s.records] {
		first, last, domain := firstNames[i], lastNames[random.IntN(len(lastNames))], domains[random.IntN(len(domains))]
		user, day := strings.ToLower(first+"."+last), time.Date(2031, 1, 1+random.IntN(365), 0, 0, 0, 0, time.UTC)
		count, choice, place := 2+random.IntN(11), s.choices[random.IntN(len(s.choices))], places[random.IntN(len(places))]
		record := map[string]any{}
		for k, value := range []any{first + " " + last, user + "@" + domain, day.Format(time.DateOnly), float64(count), choice[0], place} {
			record[s.keys[k]] = value
		}
		records = append(records, record)
		lines = append(lines, fmt.Sprintf(s.sentence, first+" "+last, user+"@"+domain, day.Format("2 January 2006"), count, choice[0]))
		lineEnds = append(lineEnds, fmt.Sprintf(s.place, place))
		broken := []string{user + " at " + domain, user + "." + domain, user + "@"}[random.IntN(3)]
		spoils = append(spoils, [5]any{day.Format("January 2, 2006"), broken, numbers[count], choice[1], nil})
	}
	for k, kind := range kinds {
		row, key := random.IntN(s.records), s.keys[[]int{2, 1, 3, 4, 5, 5}[k]]
		c := spoiledCase{kind: kind, prompt: s.ask + "\n", truth: s.value(records)}
		for i, line := range lines {
			if c.prompt += "\n" + line; i != row || kind != "not in the text" {
				c.prompt += lineEnds[i]
			}
		}
		spoil := spoils[row][min(k, 4)]
		c.spoiled = fmt.Sprintf("%v for %v", cmp.Or[any](spoil, "nothing"), records[row][key])
		c.draft = s.draft(records, row, key, spoil)
		c.at = func(value any) string {
			if s.list != "" {
				value = value.(map[string]any)[s.list].([]any)[row]
			}
			return fmt.Sprint(value.(map[string]any)[key])
		}
		if kind == "not in the text" {
			c.truth = nil
		}
		all = append(all, c)
	}
	return all
}

func (s subject) value(records []map[string]any) any {
	if s.list == "" {
		return records[0]
	}
	var rows []any
	for _, record := range records {
		rows = append(rows, record)
	}
	return map[string]any{s.list: rows}
}

// draft writes the records with one member spoiled, or left out if spoil is nil.
func (s subject) draft(records []map[string]any, row int, key string, spoil any) string {
	var rows []string
	for i, record := range records {
		var members []string
		for _, name := range s.keys {
			value := record[name]
			if i == row && name == key {
				value = spoil
			}
			if text, _ := json.Marshal(value); value != nil {
				members = append(members, fmt.Sprintf("%q:%s", name, text))
			}
		}
		rows = append(rows, "{"+strings.Join(members, ",")+"}")
	}
	if s.list == "" {
		return rows[0]
	}
	return fmt.Sprintf(`{%q:[%s]}`, s.list, strings.Join(rows, ","))
}
