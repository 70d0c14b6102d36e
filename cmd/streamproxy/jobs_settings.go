package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A describer lists what decides a task's answers, so that a run is not resumed with other
// settings. It goes by reflection, so that a new field of a task counts by itself. It leaves
// out the fields that are not set, so that a new one does not invalidate older checkpoints.
// The names of a task's fields are thus part of the checkpoint's format.
type describer struct {
	replay *upstream.Upstream // of an upstream, all that counts is whether it is this one
}

// ignoredFields are those that decide no answer, or that one changes to get past a failure.
var ignoredFields = []string{"Public", "Raw", "Limits", "Max", "Timeout"}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// settings returns the value of each field of t, and the command, by names for a message.
func (d describer) settings(command string, t *task.Task) map[string]string {
	settings := map[string]string{"command": command}
	for name, value := range d.fields(reflect.ValueOf(t).Elem()) {
		text, _ := json.Marshal(value) // maps, lists and strings cannot fail
		settings[strings.ToLower(wordStart.ReplaceAllString(name, "_$0"))] = string(text)
	}
	return settings
}

func (d describer) fields(v reflect.Value) map[string]any {
	fields := map[string]any{}
	for field, value := range v.Fields() {
		if field.IsExported() && !slices.Contains(ignoredFields, field.Name) {
			if described := d.value(value); described != nil {
				fields[field.Name] = described
			}
		}
	}
	return fields
}

// value returns v as maps, lists and strings, or nil if nothing in it counts.
func (d describer) value(v reflect.Value) any {
	if v.IsZero() {
		return nil
	}
	switch known := v.Interface().(type) {
	case task.Review:
		return nil
	case task.XML:
		return "xml"
	case *upstream.Upstream:
		return known == d.replay
	case json.RawMessage:
		return string(known)
	case *regexp.Regexp:
		return known.String()
	}
	members := map[string]any{}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return d.value(v.Elem())
	case reflect.Struct:
		members = d.fields(v)
	case reflect.Map, reflect.Slice:
		for key, member := range v.Seq2() {
			if described := d.value(member); described != nil {
				members[fmt.Sprint(key)] = described
			}
		}
	default:
		return fmt.Sprint(v)
	}
	if len(members) == 0 {
		return nil
	}
	return members
}
