package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/eval"
)

func TestEvalThreshold(t *testing.T) {
	rows := rowsSaying(`{"name":"a"}`, `{name:"a"}`, `{}`, "refuse")
	for _, c := range []struct {
		rows   string
		args   []string
		status int
		want   string
	}{
		{rows, nil, 1, "3 of 4 are valid, which is below --min-success 0.995"},
		{rows, []string{"--min-success", "0.75"}, 0, "Valid 3 75.00% as written 1 25.00% after local fixes 1 25.00% after round-trip 1 1 25.00%"},
		{rowsSaying(`{"name":"a"}`), nil, 0, "Valid 1 100.00%"},
		{"\n", []string{"--min-success", "0"}, 1, "the input has no rows"},
	} {
		stdout, stderr, status := run(t, c.rows, append(parrot(t, nil, "eval", "say"), c.args...)...)
		if status != c.status {
			t.Errorf("%v: status %d", c.args, status)
		}
		mustHold(t, strings.Join(strings.Fields(stdout+stderr), " "), c.want)
	}
}

func TestEvalDetailsCoverEveryStep(t *testing.T) {
	details := filepath.Join(t.TempDir(), "details.jsonl")
	row := `{"text":"{\"note\":\"<x>\"}","expected":{"name":"last"}}`
	stdout, stderr, _ := run(t, row, parrot(t, nil, "eval", "twice", "--repeat", "3", "--details", details, "--format", "json")...)
	var report eval.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || len(report.Repaired) != 1 || report.Repaired[0].Count != 3 || report.Accuracy.Correct.Count != 3 {
		t.Errorf("%v: %s%s", err, stdout, stderr)
	}
	mustHold(t, contents(t, details), `"repeat":3,"grade":"repaired","answers":[{"text":"{\"note\":\"<x>\"}","errors":[{"path":`, `"correct":true`)
}
