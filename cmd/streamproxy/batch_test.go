package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// endings returns "line:status:code" for each row that batch wrote.
func endings(t *testing.T, output string) string {
	var rows []string
	for line := range strings.Lines(output) {
		var row struct {
			Line         int
			Status, Code string
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		rows = append(rows, fmt.Sprintf("%d:%s:%s", row.Line, row.Status, row.Code))
	}
	return strings.Join(rows, " ")
}

func TestBatchGoesOnAfterFailures(t *testing.T) {
	rows := rowsSaying(`{name: 'a'}`, "refuse") + "\noops\n{}\n" + rowsSaying(`{}`)
	stdout, stderr, status := run(t, rows, parrot(t, nil, "batch", "say")...)
	if got := endings(t, stdout); status != 1 || got != "1:done: 2:failed:refused 4:failed:bad_input 5:failed:bad_input 6:done:" {
		t.Errorf("status %d, rows %s", status, got)
	}
	mustHold(t, stdout, `"value":{"name":"a"}`, `"value":{"name":"again"}`, `line 5: the input \"text\" is missing`)
	if want := "streamproxy: 3 of 5 rows failed; the first is row 2: refused: \"No.\"\n"; stderr != want {
		t.Errorf("standard error is %q", stderr)
	}
}

func TestBatchToCSV(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.CSV")
	input := write(t, "rows.json", "[\n"+rowsSaying(`{"n":-1,"name":"=汉"}`)+"]")
	if stdout, stderr, status := run(t, "", parrot(t, nil, "batch", "say", input, "-o", output)...); status != 0 || stdout+stderr != "" {
		t.Errorf("status %d: %s%s", status, stdout, stderr)
	}
	mustHold(t, contents(t, output), "\uFEFF_row,_status,name,n,list,_other,_code,_message,_input\r\n1,done,'=汉,-1,,,,,")
}

func TestBatchKeepsRowsBeyondAGapOnInterrupt(t *testing.T) {
	heard := make(chan string, 10)
	var stdout strings.Builder
	cmd := command(t, parrot(t, heard, "batch", "say", "--concurrency", "2")...)
	cmd.Stdout = &stdout
	stdin, err := cmd.StdinPipe() // it stays open
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(stdin, rowsSaying("hang", `{"name":"a"}`, `{"name":"b"}`, "hang", `{"name":"never"}`))
	for range 4 {
		<-heard
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if got, status := endings(t, stdout.String()), cmd.ProcessState.ExitCode(); status != 130 || got != "1:failed:cancelled 2:done: 3:done: 4:failed:cancelled" {
		t.Errorf("status %d, rows %s", status, got)
	}
}

// BenchmarkBatch times the whole process on an unpaced model. The metric cpu-ns/row
// leaves out the model's own work.
func BenchmarkBatch(b *testing.B) {
	row := rowsSaying(`{"name":"Ada Lovelace","n":36,"list":["mathematics","the Analytical Engine","notes on Bernoulli numbers"]}`)
	for _, format := range []string{"jsonl", "csv"} {
		for _, rows := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(format, "/", rows), func(b *testing.B) {
				args := parrot(b, nil, "batch", "say", write(b, "rows.jsonl", strings.Repeat(row, rows)), "--format", format)
				var cpu int64
				for b.Loop() {
					cmd := command(b, args...)
					if output, err := cmd.Output(); err != nil || bytes.Count(output, []byte("done")) != rows {
						b.Fatalf("%v: %.200s", err, output)
					}
					cpu += int64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime())
				}
				b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
				b.ReportMetric(float64(cpu)/float64(rows*b.N), "cpu-ns/row")
			})
		}
	}
}
