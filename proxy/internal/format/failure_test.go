package format_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// lastEvent returns the data of the last event that a reader gets from the records.
func lastEvent(f *format.Format, hideUpstreams bool, records ...journal.Record) string {
	var j journal.Journal
	var got events
	view := format.NewView(f, format.Options{Rate: 64 << 10, HideUpstreams: hideUpstreams})
	view.Start(&got)
	for _, r := range records {
		j.Append(r)
		data, _ := j.Bytes()
		view.Read(data, time.Now())
	}
	return string(got[len(got)-1].Data)
}

func record(kind journal.Kind, data string) journal.Record {
	return journal.Record{Kind: kind, Data: []byte(data)}
}

func sameJSON(got, want string) bool {
	value, err := ordered.Parse([]byte(got))
	return err == nil && value.Equal(ordered.Trusted([]byte(want)))
}

func TestFailureLosesOnlyWhatTheUpstreamSaid(t *testing.T) {
	const (
		upstream = `"upstream":{"status":429,"code":"secret","retry_after":3}`
		others   = `"partial":{"upstream":1.50,"message":"\u003c\"},"},"model":"m\\","calls":2,"unknown":[null]`
	)
	for code, message := range map[string]string{"upstream": "the model did not answer", "timeout": "the model did not answer", "invalid": "why"} {
		for _, layout := range []string{`{"code":%[1]q,"message":"why",%[2]s,%[3]s}`, `{%[2]s, "code":%[1]q, %[3]s, "message":"why"}`, `{"code":%[1]q,"message":"why",%[3]s,%[2]s}`} {
			data := fmt.Sprintf(layout, code, upstream, others)
			hidden := fmt.Sprintf(`{"code":%q,"message":%q,%s}`, code, message, others)
			for _, f := range []*format.Format{format.Snapshot, format.Patch, format.JSON, format.Text} {
				if got := lastEvent(f, false, record(journal.Failed, data)); got != data {
					t.Errorf("%s with the key: got %s, want %s", f.Name, got, data)
				}
				if got := lastEvent(f, true, record(journal.Failed, data)); !sameJSON(got, hidden) || !strings.Contains(got, others) {
					t.Errorf("%s without the key: got %s, want %s", f.Name, got, hidden)
				}
			}
			want := fmt.Sprintf(`{"type":"RUN_ERROR","message":%q,"code":%q}`, message, code)
			if got := lastEvent(format.AGUI, true, record(journal.Failed, data)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestUnreadableFailureIsALostStream(t *testing.T) {
	for _, data := range []string{"", `{"code":"invalid"`, "[]"} {
		if got := lastEvent(format.JSON, true, record(journal.Failed, data)); !strings.HasPrefix(got, `{"code":"lost"`) {
			t.Errorf("%q gave %s", data, got)
		}
	}
}

func TestTextFailureKeepsTheCostOfDone(t *testing.T) {
	const cost = `"attempts":2,"usage":{"input_tokens":3,"output_tokens":4,"estimated":true},"model":"m","calls":5`
	got := lastEvent(format.Text, false,
		record(journal.Edit, `[1`), record(journal.Final, `[2]`), record(journal.Done, `{"fixes":[],"message":{"role":"assistant"},`+cost+`}`))
	_, failure, _ := strings.Cut(got, "\n")
	want := `{"code":"invalid","message":"the final value does not fit the text already sent; the other formats can deliver it","errors":[],"partial":[2],` + cost + `}`
	if !sameJSON(failure, want) {
		t.Errorf("got %s, want %s", failure, want)
	}
}
