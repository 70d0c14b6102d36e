package bind

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// setWhole gives the chosen child its whole value, which the walker has just passed.
func (b *binder) setWhole(text []byte) {
	f, value := b.top(), text[b.walker.Start:b.walker.Pos]
	slot := f.slot()
	fits := b.next.set(slot, value)
	if !fits && b.preview {
		slot.SetZero()
		fits = b.next.set(slot, respell(value, slot.Type()))
	}
	if !fits {
		b.misfit(text, len(b.open)-1)
	}
	f.store()
}

// set fills a zero slot with a value that could not grow, and reports whether it fitted.
func (p *plan) set(slot reflect.Value, value []byte) bool {
	if value[0] == 'n' && p.kind != reflect.Invalid {
		return true
	}
	p, slot = p.follow(slot)
	switch boolean := value[0] == 't' || value[0] == 'f'; {
	case p.kind == reflect.Invalid:
		return p.unmarshal(slot, value) == nil
	case boolean && p.kind == reflect.Bool:
		slot.SetBool(value[0] == 't')
	case p.kind == reflect.Interface:
		v, fits := scalar(value)
		if fits {
			slot.Set(reflect.ValueOf(v))
		}
		return fits
	default:
		return setNumber(slot, value)
	}
	return true
}

func setNumber(slot reflect.Value, value []byte) bool {
	switch {
	case slot.CanInt():
		n, err := strconv.ParseInt(string(value), 10, 64)
		if err != nil || slot.OverflowInt(n) {
			return false
		}
		slot.SetInt(n)
	case slot.CanUint():
		n, err := strconv.ParseUint(string(value), 10, 64)
		if err != nil || slot.OverflowUint(n) {
			return false
		}
		slot.SetUint(n)
	case slot.CanFloat():
		n, err := strconv.ParseFloat(string(value), slot.Type().Bits())
		if err != nil {
			return false
		}
		slot.SetFloat(n)
	default:
		return false
	}
	return true
}

func (p *plan) unmarshal(slot reflect.Value, value []byte) error {
	if p.proxy == nil {
		return json.Unmarshal(value, slot.Addr().Interface())
	}
	proxy := reflect.New(p.proxy)
	err := json.Unmarshal(slices.Concat([]byte(`{"V":`), value, []byte(`}`)), proxy.Interface())
	slot.Set(proxy.Elem().Field(0))
	return err
}

// setKey makes key, still escaped, that of the latest entry of f's map.
func (b *binder) setKey(f *frame, key []byte) (ok bool) {
	if f.plan.proxy == nil {
		f.key.SetString(b.text.whole(key))
		return true
	}
	proxy := reflect.New(f.plan.proxy)
	if json.Unmarshal(slices.Concat([]byte(`{"`), key, []byte(`":null}`)), proxy.Interface()) != nil {
		return false
	}
	f.key.Set(proxy.Elem().MapKeys()[0])
	return true
}
