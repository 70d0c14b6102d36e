package schema

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A typeMaker makes random types, with fields that collide and embed each other.
type typeMaker struct {
	*rand.Rand
	structs []reflect.Type
}

func pick[T any](m *typeMaker, among ...T) T { return among[m.IntN(len(among))] }

func (m *typeMaker) anyType(depth int) reflect.Type {
	switch n := m.IntN(10); {
	case depth == 0 || n < 4:
		return reflect.TypeOf(pick[any](m, false, "", 0, int8(0), uint16(0), uintptr(0), float32(0), 0.0, json.Number(""), []byte{},
			json.RawMessage{}, []any{}, time.Time{}, netip.Addr{}, lowered(""), tally(0), hushed{}, defaulted{}, comment{}))
	case n == 4:
		return reflect.PointerTo(m.anyType(depth - 1))
	case n == 5:
		return reflect.SliceOf(m.anyType(depth - 1))
	case n == 6:
		return reflect.ArrayOf(2, m.anyType(depth-1))
	case n == 7:
		return reflect.MapOf(reflect.TypeOf(pick[any](m, "", 0, uint8(0))), m.anyType(depth-1))
	}
	return m.structType(depth)
}

func (m *typeMaker) structType(depth int) reflect.Type {
	var fields []reflect.StructField
	for _, i := range m.Perm(5)[:1+m.IntN(4)] {
		f := reflect.StructField{Name: []string{"A", "B", "C", "D", "E"}[i]}
		if f.Anonymous = depth > 1 && m.IntN(3) == 0; !f.Anonymous {
			f.Type = m.anyType(depth - 1)
		} else if f.Type = m.structType(depth - 1); m.IntN(2) == 0 {
			f.Type = pick(m, m.structs...)
		}
		if f.Anonymous && m.IntN(3) == 0 {
			f.Type = reflect.PointerTo(f.Type)
		}
		name := pick(m, "", "", "", "", "", "A", "b", "x y", "-", "é/~", "a'b")
		f.Tag = reflect.StructTag("json:" + strconv.Quote(name+pick(m, "", "", ",omitempty", ",omitzero", ",inline", ",string", ",string,omitempty", ",")))
		fields = append(fields, f)
	}
	m.structs = append(m.structs, reflect.StructOf(fields))
	return m.structs[len(m.structs)-1]
}

// fill makes every part of v other than zero, so that json.Marshal leaves out no field.
func fill(v reflect.Value, depth int) {
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	case *netip.Addr:
		*p = netip.IPv6Loopback()
	case *json.Number:
		*p = "1.50"
	case *json.RawMessage:
		*p = []byte(`{"raw":1}`)
	case *any:
		*p = "any"
	case *[]comment, *[]defaulted:
		if depth > 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), depth-1)
		}
	default:
		fillKind(v, depth)
	}
}

func fillKind(v reflect.Value, depth int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString("text")
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		fill(v.Elem(), depth)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, depth)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), depth)
		}
	case reflect.Map:
		key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		fill(key, depth)
		fill(elem, depth)
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(key, elem)
	default:
		v.Set(reflect.ValueOf(7).Convert(t))
	}
}

// eachChange calls visit with every value in v replaced in turn by each of others.
func eachChange(v *ordered.Value, others []*ordered.Value, visit func()) {
	for i, item := range v.Items {
		for _, v.Items[i] = range others {
			visit()
		}
		v.Items[i] = item
		eachChange(item, others, visit)
	}
}

// The schema has the members that encoding/json writes, in its order, and takes what it
// writes. What the schema takes, encoding/json reads.
func TestForAgreesWithEncodingJSON(t *testing.T) {
	others := ordered.Trusted([]byte(`[null,true,1,-1,1.5,70000,[],{},[1],{"wrong":true}]`)).Items
	for seed := range uint64(200) {
		typ := (&typeMaker{Rand: rand.New(rand.NewPCG(seed, 0))}).structType(3)
		doc, err := forType(typ)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		s, err := Compile(doc)
		if err != nil {
			t.Fatalf("seed %d: %v in %s", seed, err, doc)
		}
		full := reflect.New(typ)
		fill(full.Elem(), 1)
		text, _ := json.Marshal(full.Interface())
		value := ordered.Trusted(text)
		if properties := ordered.Trusted(doc).Get("properties"); fmt.Sprint(properties.Keys) != fmt.Sprint(value.Keys) {
			t.Fatalf("seed %d: %s\nhas the members of %s\nbut the schema %s", seed, typ, text, doc)
		}
		if problems, _ := s.Validate(text); len(problems) > 0 {
			t.Fatalf("seed %d: %s\nis written as %s\nwhich fails %s: %v", seed, typ, text, doc, problems)
		}
		eachChange(value, others, func() {
			text := value.JSON()
			if err := json.Unmarshal(text, reflect.New(typ).Interface()); err != nil {
				if problems, _ := s.Validate(text); len(problems) == 0 {
					t.Fatalf("seed %d: %s\npasses %s\nbut for %s: %v", seed, text, doc, typ, err)
				}
			}
		})
	}
}
