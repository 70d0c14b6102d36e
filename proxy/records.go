package proxy

import (
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// recordsOf returns the journal's records of an event that is no ending.
func recordsOf(e stream.Event) []journal.Record { return []journal.Record{recordOf(e)} }

func recordOf(e stream.Event) journal.Record {
	text := func(kind journal.Kind, key string) journal.Record {
		return journal.Record{Kind: kind, Data: append(ordered.AppendQuote([]byte(`{"`+key+`":`), e.Text), '}')}
	}
	switch e.Kind {
	case stream.Raw:
		return text(journal.Raw, "text")
	case stream.Reset:
		return text(journal.Reset, "reason")
	case stream.Repair:
		return journal.Record{Kind: journal.Repair, Data: encode(map[string]any{"attempt": e.Attempt, "errors": append([]schema.Problem{}, e.Errors...)})}
	}
	return journal.Record{Kind: journal.Edit, Kept: e.Kept, Data: e.Value[e.Kept:e.Stable]}
}

// doneRecords returns the records that end a journal with a result.
func doneRecords(result *stream.Result) []journal.Record {
	return []journal.Record{{Kind: journal.Final, Data: result.Value}, {Kind: journal.Done, Data: encode(struct {
		*stream.Result
		Value *struct{}         `json:"value,omitempty"`
		Fixes []partialjson.Fix `json:"fixes"`
	}{Result: result, Fixes: append([]partialjson.Fix{}, result.Fixes...)})}}
}

// failedRecord returns the record that ends a journal with a failure.
func failedRecord(failure *stream.Failure) journal.Record {
	data, _ := failure.MarshalJSON() // readers take a failure that is not JSON for a lost stream
	return journal.Record{Kind: journal.Failed, Data: data}
}
