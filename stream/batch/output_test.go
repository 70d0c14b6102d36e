package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
)

// A testRun is one run of a job whose value is its input.
type testRun struct {
	OutputOptions
	rows string
	csv  bool
	// fails is asked before each call, and may stop the job.
	fails func(input string, stop func()) bool
}

// to returns how many calls the run made, writing to path.
func (r testRun) to(ctx context.Context, path string) (calls int, err error) {
	output, err := OpenOutput(path, r.OutputOptions)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, output.Close()) }()
	if err := output.Check(Read(strings.NewReader(r.rows))); err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var count atomic.Int32
	job := Job{Output: output, Prepare: func(input json.RawMessage) (stream.Run, error) {
		return func(context.Context) iter.Seq2[stream.Event, error] {
			count.Add(1)
			if r.fails != nil && r.fails(string(input), stop) {
				return func(yield func(stream.Event, error) bool) {
					yield(stream.Event{}, &stream.Failure{Code: stream.Upstream})
				}
			}
			return stream.Parse(strings.NewReader(fmt.Sprintf(`{v: %s, 'text': "<é\n>"}`, input)), nil, stream.Options{})
		}, nil
	}}
	write := JSONLines(output)
	if r.csv {
		write, _ = CSV(output, []byte(`{"properties":{"v":{}}}`))
	}
	for outcome := range job.Run(ctx, Read(strings.NewReader(r.rows))) {
		if err := write(outcome); err != nil {
			return 0, err
		}
	}
	return int(count.Load()), nil
}

// must is to for a run that is to succeed. It also returns the output.
func (r testRun) must(t testing.TB, path string) (calls int, output string) {
	t.Helper()
	calls, err := r.to(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return calls, readFile(t, path)
}

func readFile(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t testing.TB, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "out") }

var resume = OutputOptions{Resume: true}

// A crash leaves the start of each file, cut at any byte.
func TestAResumedRunEndsLikeAnUnbrokenOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := numbers(20) + "oops\n7\n7\n"
	for _, csv := range []bool{false, true} {
		path := newPath(t)
		_, whole := testRun{rows: rows, csv: csv}.must(t, path)
		saved := readFile(t, path+".checkpoint")
		first := strings.Index(saved, "\n")
		for range 15 {
			left := saved[:first+random.IntN(len(saved)-first-2)]
			writeFile(t, path, whole[:random.IntN(len(whole))])
			writeFile(t, path+".checkpoint", left)
			want := 22
			for line := range strings.Lines(left) {
				if strings.Contains(line, `"final":true`) && json.Valid([]byte(line)) {
					want--
				}
			}
			for _, want := range []int{want, 0} {
				if calls, got := (testRun{OutputOptions: resume, rows: rows, csv: csv}).must(t, path); calls != want || got != whole {
					t.Fatalf("%d calls, want %d, after:\n%s\ngave:\n%s", calls, want, left, got)
				}
			}
		}
	}
}

func TestAStoppedResumeDropsNoResult(t *testing.T) {
	path, rows := newPath(t), numbers(200)
	_, whole := testRun{rows: rows}.must(t, newPath(t))
	_, before := testRun{rows: rows, fails: func(input string, _ func()) bool { return strings.HasSuffix(input, "3") }}.must(t, path)
	calls, after := testRun{OutputOptions: resume, rows: rows, fails: func(_ string, stop func()) bool { stop(); return true }}.must(t, path)
	if calls > DefaultConcurrency || after != before {
		t.Errorf("after %d calls, the output is:\n%s", calls, after)
	}
	if calls, got := (testRun{OutputOptions: resume, rows: rows}).must(t, path); calls != 20 || got != whole {
		t.Errorf("after %d calls, the output is:\n%s", calls, got)
	}
}

func TestResultsFollowTheirInputs(t *testing.T) {
	path := newPath(t)
	testRun{rows: "1\n2\n3\n{\"a\": 4}\n"}.must(t, path)
	const changed = "{\"a\":4}\n\n9\n1\n3\n"
	_, whole := testRun{rows: changed}.must(t, newPath(t))
	var log []string
	options := OutputOptions{Resume: true, Log: func(message string) { log = append(log, message) }}
	if calls, got := (testRun{OutputOptions: options, rows: changed}).must(t, path); calls != 1 || got != whole {
		t.Errorf("after %d calls, the output is:\n%s", calls, got)
	}
	if len(log) != 2 || !strings.Contains(log[0], "the input has changed") || !strings.Contains(log[1], "3 of 4") {
		t.Errorf("the log is %q", log)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	task := map[string]string{"prompt": "a", "model": "m"}
	again := OutputOptions{Resume: true, Task: task}
	for want, c := range map[string]struct {
		options OutputOptions
		rows    string
		spoil   func(path string)
		is      error
	}{
		"is not empty":            {is: ErrNotEmpty},
		"written: params, prompt": {options: OutputOptions{Resume: true, Task: map[string]string{"prompt": "b", "model": "m", "params": "p"}}, is: ErrCannotResume},
		"the input has changed":   {options: again, rows: "8\n9\n", is: ErrCannotResume},
		"there is no":             {options: again, spoil: func(path string) { writeFile(t, path+".checkpoint", "") }, is: ErrCannotResume},
		"a later release":         {options: again, spoil: func(path string) { writeFile(t, path+".checkpoint", `{"version":2}`) }},
		"is not a checkpoint":     {options: again, spoil: func(path string) { writeFile(t, path+".checkpoint", "notes") }},
		"2 results of a run that did not end": {is: ErrNotEmpty, spoil: func(path string) {
			saved, _, _ := strings.Cut(readFile(t, path+".checkpoint"), `{"output"`)
			writeFile(t, path+".checkpoint", saved)
			writeFile(t, path, "")
		}},
		"by another run": {options: OutputOptions{Overwrite: true}, spoil: func(path string) {
			other, _ := OpenOutput(path, again)
			t.Cleanup(func() { _ = other.Close() })
		}},
	} {
		path := newPath(t)
		testRun{OutputOptions: OutputOptions{Task: task}, rows: "1\n2\n"}.must(t, path)
		if c.spoil != nil {
			c.spoil(path)
		}
		before := readFile(t, path) + readFile(t, path+".checkpoint")
		_, err := testRun{OutputOptions: c.options, rows: c.rows}.to(t.Context(), path)
		if err == nil || !strings.Contains(err.Error(), want) || c.is != nil && !errors.Is(err, c.is) {
			t.Errorf("%s: got %v", want, err)
		}
		if readFile(t, path)+readFile(t, path+".checkpoint") != before {
			t.Errorf("%s: a file has changed", want)
		}
	}
}

func TestStartingAfresh(t *testing.T) {
	path := newPath(t)
	testRun{OutputOptions: resume, rows: numbers(9)}.must(t, path)
	if calls, got := (testRun{OutputOptions: OutputOptions{Overwrite: true}, rows: numbers(2)}).must(t, path); calls != 2 || strings.Count(got, "\n") != 2 {
		t.Errorf("with Overwrite, %d calls gave:\n%s", calls, got)
	}
	_ = os.Remove(path)
	if calls, _ := (testRun{rows: numbers(2)}).must(t, path); calls != 2 {
		t.Errorf("after a whole output was removed, there were %d calls", calls)
	}
}

func TestOverwritingWaitsForTheFirstSuccess(t *testing.T) {
	path, overwrite := newPath(t), OutputOptions{Overwrite: true}
	files := func() string { return readFile(t, path) + readFile(t, path+".checkpoint") }
	testRun{rows: numbers(50), csv: true}.must(t, path)
	before := files()
	for _, rows := range []string{numbers(20), "oops\n", ""} {
		_, err := testRun{OutputOptions: overwrite, rows: rows, csv: true, fails: func(string, func()) bool { return true }}.to(t.Context(), path)
		if !errors.Is(err, ErrNotOverwritten) || files() != before {
			t.Fatalf("%q: got %v, and the files are:\n%s", rows, err, files())
		}
	}

	run := testRun{rows: numbers(20), csv: true, fails: func(input string, _ func()) bool { return len(input) == 1 }}
	_, want := run.must(t, newPath(t))
	run.OutputOptions = overwrite
	if _, got := run.must(t, path); got != want {
		t.Errorf("after failures and then successes, the output is:\n%s", got)
	}
	if calls, _ := (testRun{OutputOptions: resume, rows: numbers(50)}).must(t, path); calls != 50-strings.Count(want, "done") {
		t.Errorf("resuming made %d calls, so an overwritten result was kept or a new one lost", calls)
	}
}

func TestACheckpointThatWasEditedByHand(t *testing.T) {
	for name, c := range map[string]struct {
		edit  *strings.Replacer
		calls int
	}{
		"saved on Windows":  {strings.NewReplacer("\n", "\r\n", `{"version"`, "\uFEFF"+`{"version"`), 0},
		"without an ending": {strings.NewReplacer(`"done"`, `"gone"`), 2},
		"without a value":   {strings.NewReplacer(`"value"`, `"other"`), 2},
	} {
		path := newPath(t)
		_, want := testRun{rows: "1\n2\n", csv: true}.must(t, path)
		writeFile(t, path+".checkpoint", c.edit.Replace(readFile(t, path+".checkpoint")))
		if calls, got := (testRun{OutputOptions: resume, rows: "1\n2\n", csv: true}).must(t, path); calls != c.calls || got != want {
			t.Errorf("%s: after %d calls, the output is:\n%s", name, calls, got)
		}
	}
}

func TestAnEditedOutputIsKept(t *testing.T) {
	path := newPath(t) + ".csv"
	_, whole := testRun{rows: "1\n", csv: true}.must(t, path)
	writeFile(t, path, whole+"my notes")
	for range 2 {
		_, got := testRun{OutputOptions: resume, rows: "1\n", csv: true}.must(t, path)
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		if got != whole || len(files) != 3 || readFile(t, files[2]) != whole+"my notes" {
			t.Errorf("the files are %q, and the output is %q", files, got)
		}
	}
}

func TestTheOutputOfAKilledRunIsKeptOnlyIfItWasEdited(t *testing.T) {
	for notes, copies := range map[string]int{"": 0, "my notes": 1} {
		path := newPath(t)
		_, whole := testRun{rows: "1\n2\n", csv: true}.must(t, path)
		saved, _, _ := strings.Cut(readFile(t, path+".checkpoint"), `{"output"`)
		left := whole[:len(whole)-5] + notes
		writeFile(t, path+".checkpoint", saved)
		writeFile(t, path, left)

		_, got := testRun{OutputOptions: resume, rows: "1\n2\n", csv: true}.must(t, path)
		kept, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.edited-*"))
		if got != whole || len(kept) != copies || copies > 0 && readFile(t, kept[0]) != left {
			t.Errorf("with %q, the copies are %q, and the output is %q", notes, kept, got)
		}
	}
}

// BenchmarkResume measures a resumed run in which one row in a hundred had failed. The
// model takes no time, so that this is the cost of the checkpoint and the files.
func BenchmarkResume(b *testing.B) {
	for _, format := range []string{"jsonl", "csv"} {
		for _, rows := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(format, "/", rows), func(b *testing.B) {
				var text strings.Builder
				for i := range rows {
					fmt.Fprintf(&text, "{\"text\":\"Ada Lovelace wrote notes on the Analytical Engine.\",\"id\":%d}\n", i)
				}
				path, run := newPath(b), testRun{rows: text.String(), csv: format == "csv"}
				run.fails = func(input string, _ func()) bool { return strings.HasSuffix(input, "99}") }
				_, output := run.must(b, path)
				saved := readFile(b, path+".checkpoint")
				run.OutputOptions, run.fails = resume, nil
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					writeFile(b, path, output)
					writeFile(b, path+".checkpoint", saved)
					b.StartTimer()
					if calls, err := run.to(b.Context(), path); err != nil || calls != rows/100 {
						b.Fatalf("%d calls: %v", calls, err)
					}
				}
				b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
