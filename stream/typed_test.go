package stream_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
)

func TestOf(t *testing.T) {
	type order struct {
		Items []string `json:"items"`
		Count int8     `json:"count"`
	}
	c, script := client(t,
		replay.Answer{Text: `{"items":["tea"],"count":300}`},
		replay.Answer{Text: `{"items":["tea"],"count":2}`},
		replay.Answer{Text: `{"items":["tea","jam"],"count":2}`, Delay: pace})
	check := func(o order) error {
		if int(o.Count) != len(o.Items) {
			return errors.New("count must be the number of items")
		}
		return nil
	}
	var partial, result order
	for e, err := range stream.Of(t.Context(), c, stream.Request{Model: "m", Prompt: "Go."}, check) {
		switch {
		case err != nil:
			t.Fatal(err)
		case e.Kind == stream.Done:
			result = e.Value
		default:
			partial = e.Value
		}
	}
	if want := (order{[]string{"tea", "jam"}, 2}); !reflect.DeepEqual(result, want) || !reflect.DeepEqual(partial, want) {
		t.Fatalf("last partial %v, result %v", partial, result)
	}
	if &partial.Items[0] == &result.Items[0] {
		t.Error("the result shares a partial's memory")
	}
	requests := script.Requests()
	wantIn(t, string(requests[0]), `"properties":{"items":`)
	wantIn(t, string(requests[2]), "count must be the number of items")
}

func TestOfReadsEverySpellingOfAnInteger(t *testing.T) {
	c, _ := client(t, replay.Answer{Text: `[3.0, 1e3, "2.0"]`})
	var result []int
	for e, err := range stream.Of[[]int](t.Context(), c, stream.Request{Model: "m", Prompt: "Go."}, nil) {
		if result = e.Value; err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(result, []int{3, 1000, 2}) {
		t.Errorf("got %v", result)
	}
}
