package fuzz

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/stream/schema"
)

// A coerceSample is a schema, a value that passes it, and that value as a model might misshape it.
type coerceSample struct{ schema, value, damaged string }

// A coerceMaker makes samples. Names recur at every depth, and some are those of wrappers,
// so that wrong readings often come close to fitting.
type coerceMaker struct{ schemaMaker }

var coerceNames = []string{"file_path", "dry_run", "name", "items", "value", "data", "type"}

// sometimes returns one of the damaged texts, or more often the intact one.
func (m coerceMaker) sometimes(intact string, damaged ...string) string {
	if m.IntN(4) > 0 {
		return intact
	}
	return m.pick(damaged...)
}

// kind returns a maker of samples that all have the same schema.
func (m coerceMaker) kind(depth int) func() coerceSample {
	next := m.scalarKind()
	switch n := m.IntN(1 + 2*depth); {
	case n == 0:
	case n%3 == 1:
		next = m.listKind(m.kind(depth - 1))
	default:
		next = m.objectKind(depth)
	}
	return func() coerceSample {
		s := next()
		if m.IntN(8) == 0 {
			s.damaged = fmt.Sprintf(m.pick(`{"result":%s}`, `{"properties":%s}`, `{"name":"save","arguments":%s}`), s.damaged)
		}
		return s
	}
}

func (m coerceMaker) scalarKind() func() coerceSample {
	kinds := []func() coerceSample{
		func() coerceSample {
			text := m.pick("a", "b c", "12", "1.50")
			value := strconv.Quote(text)
			if text[0] != '1' {
				text = value
			}
			return coerceSample{`{"type":"string"}`, value, m.sometimes(value, text, "["+value+"]")}
		},
		func() coerceSample {
			high, low := 1+m.IntN(999), m.IntN(2)*m.IntN(1000)
			value := strconv.Itoa(high*1000 + low)
			return coerceSample{`{"type":"integer"}`, value, m.sometimes(value, `"`+value+`"`, fmt.Sprintf(m.pick(`"%d,%03d"`, `"%d.%03d"`, `"$%d %03d"`), high, low))}
		},
		func() coerceSample {
			whole, fraction := m.IntN(2000), m.pick("5", "25", "125")
			value := fmt.Sprintf("%d.%s", whole, fraction)
			return coerceSample{`{"type":"number"}`, value, m.sometimes(value, fmt.Sprintf(m.pick(`"%d,%s"`, `"%d.%s"`, `"%d,%s €"`), whole, fraction))}
		},
		func() coerceSample {
			return coerceSample{`{"type":"boolean"}`, "true", m.sometimes("true", `"Yes"`, `"true"`)}
		},
		func() coerceSample {
			return coerceSample{`{"enum":["to_do","done",null]}`, `"to_do"`, m.sometimes(`"to_do"`, `"To Do"`, `"TO_DO"`)}
		},
		func() coerceSample {
			day := time.Date(2031, 1, 1+m.IntN(3000), 0, 0, 0, 0, time.UTC)
			value := day.Format(`"2006-01-02"`)
			layout := m.pick("2 January 2006", "Mon, Jan 2, 2006", "1/2/2006", "02.01.2006", "2006/1/2", "2/1/06", "06-01-02")
			return coerceSample{`{"type":"string","format":"date"}`, value, m.sometimes(value, `"`+day.Format(layout)+`"`)}
		},
	}
	return kinds[m.IntN(len(kinds))]
}

func (m coerceMaker) listKind(element func() coerceSample) func() coerceSample {
	doc := `{"type":"array","items":` + element().schema + `}`
	return func() coerceSample {
		var values, damaged []string
		for range m.IntN(3) {
			s := element()
			values, damaged = append(values, s.value), append(damaged, s.damaged)
		}
		list := "[" + strings.Join(damaged, ",") + "]"
		if len(values) == 1 && values[0][0] != '[' && damaged[0] == values[0] {
			list = m.sometimes(list, values[0])
		}
		return coerceSample{doc, "[" + strings.Join(values, ",") + "]", m.sometimes(list, list, strconv.Quote(list))}
	}
}

func (m coerceMaker) objectKind(depth int) func() coerceSample {
	var names, properties, required []string
	var members []func() coerceSample
	for _, i := range m.Perm(len(coerceNames))[:1+m.IntN(3)] {
		member := m.kind(depth - 1)
		names, members = append(names, coerceNames[i]), append(members, member)
		properties = append(properties, fmt.Sprintf("%q:%s", coerceNames[i], member().schema))
	}
	closed := m.IntN(2) == 0
	for _, name := range names[:max(1, m.IntN(len(names)+1))] {
		required = append(required, strconv.Quote(name))
	}
	doc := fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":%v}`, strings.Join(properties, ","), strings.Join(required, ","), !closed)
	return func() coerceSample {
		var values, damaged []string
		var last coerceSample
		for _, i := range m.Perm(len(names)) {
			key := m.sometimes(names[i], strings.ToUpper(names[i]), strings.ReplaceAll(names[i], "_", " "))
			if last = members[i](); i < len(required) || m.IntN(2) == 0 {
				values, damaged = append(values, fmt.Sprintf("%q:%s", names[i], last.value)), append(damaged, fmt.Sprintf("%q:%s", key, last.damaged))
			} else if strings.HasPrefix(last.schema, `{"type"`) {
				damaged = append(damaged, fmt.Sprintf("%q:null", key))
			}
		}
		object := "{" + strings.Join(damaged, ",") + "}"
		if len(names) == 1 && last.value[0] == '[' && last.damaged == last.value {
			return coerceSample{doc, "{" + values[0] + "}", m.sometimes(object, last.value)}
		}
		return coerceSample{doc, "{" + strings.Join(values, ",") + "}", m.sometimes(object, object, "["+object+"]", strconv.Quote(object))}
	}
}

// FuzzCoerce misshapes a valid value in known ways. Unless it still passes as written, the
// result is that value or invalid, in partials as in the end, wherever the source is cut.
func FuzzCoerce(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		next := coerceMaker{schemaMaker{rand.New(rand.NewPCG(seed, 1))}}.kind(1 + int(seed%3))
		doc := []byte(next().schema)
		s, err := schema.Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("schema %s", doc)
		valid := schemaOracle(t, doc)
		for range 10 {
			sample := next()
			damaged, want := []byte(sample.damaged), sample.value
			if valid(damaged) {
				want = sample.damaged
			}
			got, _ := s.Coerce(damaged)
			if (valid(got) || valid(damaged)) && string(got) != want {
				t.Fatalf("%s was read as %s, not %s", damaged, got, want)
			}
			filter, once := s.NewFilter(true), s.NewFilter(true)
			shown := schemaStream(t, filter, damaged, func([]byte) bool { return true })
			if all, _ := once.Update(damaged, 0); !bytes.Equal(all, shown) || fmt.Sprint(once.Violation()) != fmt.Sprint(filter.Violation()) {
				t.Fatalf("%s: at once %s (%v), bytewise %s (%v)", damaged, all, once.Violation(), shown, filter.Violation())
			}
			if valid(got) != (filter.Violation() == nil) || valid(got) && !bytes.Equal(shown, got) {
				t.Fatalf("%s: showed %s for %s, with violation %v", damaged, shown, got, filter.Violation())
			}
		}
	})
}
