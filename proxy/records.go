package proxy

import (
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// appendRecords appends the journal's records of an event that is no ending.
func appendRecords(records []journal.Record, e *stream.Event) []journal.Record {
	text := func(key string) []byte { return append(ordered.AppendQuote([]byte(`{"`+key+`":`), e.Text), '}') }
	switch e.Kind {
	case stream.Raw:
		return append(records, journal.Record{Kind: journal.Raw, Data: text("text")})
	case stream.Reasoning:
		return append(records, journal.Record{Kind: journal.Note, Kept: journal.Reasoning, Data: text("text")})
	case stream.Reset:
		return append(records, journal.Record{Kind: journal.Reset, Data: text("reason")})
	case stream.Repair:
		return append(records, journal.Record{Kind: journal.Repair, Data: encode(map[string]any{"attempt": e.Attempt, "errors": append([]schema.Problem{}, e.Errors...)})})
	}
	return appendPartial(records, e)
}

var partsNote = journal.Record{Kind: journal.Note, Kept: journal.Parts}

// appendPartial puts the notes first, so that no reader has the edit without them.
func appendPartial(records []journal.Record, e *stream.Event) []journal.Record {
	if e.Parts && e.Kept == 0 {
		records = append(records, partsNote)
	}
	if len(e.Invalid) > 0 {
		var pointers []byte
		for _, pointer := range e.Invalid {
			pointers = ordered.AppendQuote(append(pointers, ','), pointer)
		}
		records = append(records, journal.Record{Kind: journal.Note, Kept: journal.Invalid, Data: pointers[1:]})
	}
	if e.Stable == 0 { // there is no value yet
		return records
	}
	return append(records, journal.Record{Kind: journal.Edit, Kept: e.Kept, Data: e.Value[e.Kept:e.Stable]})
}

// doneRecords returns the records that end a journal with a result.
func doneRecords(result *stream.Result) (records []journal.Record) {
	if result.Parts {
		records = append(records, partsNote)
	}
	return append(records, journal.Record{Kind: journal.Final, Data: result.Value}, journal.Record{Kind: journal.Done, Data: encode(struct {
		*stream.Result
		Value *struct{}         `json:"value,omitempty"`
		Fixes []partialjson.Fix `json:"fixes"`
	}{Result: result, Fixes: append([]partialjson.Fix{}, result.Fixes...)})})
}

// failedRecord returns the record that ends a journal with a failure.
func failedRecord(failure *stream.Failure) journal.Record {
	data, _ := failure.MarshalJSON() // readers take a failure that is not JSON for a lost stream
	return journal.Record{Kind: journal.Failed, Data: data}
}
