package payload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
)

func TestParseAgreesWithOrdered(t *testing.T) {
	for _, text := range []string{
		` {"b": 1.50, "a": [true, null, {}], "b": 1e400} `, `{"a":[1],"a":{"b":-0}}`, `"\u00e9\/\u0001\frac\ud800"`, "\"\xff\"", `7`, `null`,
		strings.Repeat("[", 2000) + strings.Repeat("]", 2000),
		``, `{"a":1,}`, `{'a':1}`, `{"a":1} x`, "```json\n{}\n```", `{"a":"b`, "\uFEFF{}",
	} {
		got, err := payload.Parse([]byte(text))
		want, wantErr := ordered.Parse([]byte(text))
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && string(got.JSON()) != string(want.JSON()) {
			t.Errorf("%.80q: got %+v, %v; want %+v, %v", text, got, err, want, wantErr)
		}
	}
}
