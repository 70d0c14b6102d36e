package format_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/proxy/internal/patchtest"
)

func forStories(t *testing.T, count int, check func(*story, *rand.Rand) error) {
	t.Helper()
	for seed := range uint64(count) {
		rng := rand.New(rand.NewPCG(seed, 1))
		s := randomStory(rng)
		if err := check(s, rng); err != nil {
			data, _ := s.Bytes()
			t.Fatalf("seed %d: %v\njournal: %q", seed, err, data)
		}
	}
}

// A client that is cut off after any event, and resumes, misses and repeats nothing.
func TestResumeIsExact(t *testing.T) {
	for _, f := range []*format.Format{format.Patch, format.Snapshot} {
		t.Run(f.Name, func(t *testing.T) {
			forStories(t, 1500, func(s *story, rng *rand.Rand) error {
				data, _ := s.Bytes()
				var all events
				for view, from := newView(f), 0; ; {
					got := slices.DeleteFunc(s.read(view, from, rng), func(e format.Event) bool { return e.Data == nil })
					all = append(all, got[:min(len(got), 1+rng.IntN(2*len(got)))]...)
					id, ok := format.ParseID(string(all[len(all)-1].ID.Append(nil)))
					if id == format.End {
						return checkNative(s, all, f)
					}
					if view, from = newView(f), id.Pos; !ok || !view.Seek(data, id) {
						return fmt.Errorf("cannot resume from %v", id)
					}
				}
			})
		})
	}
}

func checkNative(s *story, all events, f *format.Format) error {
	var value patchtest.Value
	var notices, invalid []string
	reset := false
	for i, e := range all {
		var data struct {
			Value, Ops json.RawMessage
			Invalid    []string
		}
		if err := json.Unmarshal(e.Data, &data); err != nil || bytes.ContainsAny(e.Data, "\r\n") {
			return fmt.Errorf("not one line of JSON: %s", e.Data)
		}
		if (e.Name == "start") != (i == 0) || (e.ID == format.End) != (i == len(all)-1) {
			return fmt.Errorf("event %d of %d is %s", i, len(all), e.Name)
		}
		if e.Name == "patch" || e.Name == "partial" {
			if reset {
				invalid = nil
			}
			invalid, reset = append(invalid, data.Invalid...), false
			if want, ok := s.invalid[e.ID.Shown]; ok && !slices.Equal(invalid, want) {
				return fmt.Errorf("after %s %v the client knows of %v, want %v", e.Name, e.ID, invalid, want)
			}
		}
		switch e.Name {
		case "patch":
			if err := value.Apply(data.Ops); err != nil {
				return err
			}
		case "partial":
			value.Set(data.Value)
		case "raw", "reasoning", "reset", "repair":
			notices, reset = append(notices, string(e.Data)), reset || e.Name == "reset"
		case "done":
			if !bytes.Equal(data.Value, s.final) || f == format.Patch && !value.Is(s.final) {
				return fmt.Errorf("done with %s after %s, want %s", data.Value, &value, s.final)
			}
		}
		if want := s.values[e.ID.Shown]; want != nil && !value.Is(want) {
			return fmt.Errorf("after %s %v the client has %s, want %s", e.Name, e.ID, &value, want)
		}
	}
	if last := all[len(all)-1].Name; !slices.Equal(notices, s.notices) || (last == "done") != (s.final != nil) {
		return fmt.Errorf("notices %v and then %s, want %v", notices, last, s.notices)
	}
	return nil
}

func TestSeekRefusesOtherIDs(t *testing.T) {
	var s story
	s.answer(`{"a":"some text"}`, func() int { return 9 }, false)
	running, _ := s.Bytes()
	for _, text := range []string{"1", "999", "0-1", fmt.Sprint(s.ends[1], "-", s.ends[0]), "-1", "+0", "00", "x", "1-2-3", "99999999999999999999"} {
		if id, ok := format.ParseID(text); ok && newView(format.Patch).Seek(running, id) {
			t.Errorf("resumed from %q", text)
		}
	}
	s.add(journal.Record{Kind: journal.Lost})
	lost, _ := s.Bytes()
	view := newView(format.Patch)
	if !view.Seek(lost, format.ID{Shown: 999, Pos: 999}) {
		t.Fatal("a reader that is ahead of a lost stream was refused")
	}
	if got := s.read(view, len(lost), rand.New(rand.NewPCG(1, 1))); len(got) != 1 || !bytes.Contains(got[0].Data, []byte(`"code":"lost"`)) {
		t.Errorf("it got %s", got.bytes())
	}
}

// The text is the final value, or it is spoiled so that no closing makes it JSON.
func TestText(t *testing.T) {
	mended := 0
	forStories(t, 6000, func(s *story, rng *rand.Rand) error {
		view := newView(format.Text)
		got := s.read(view, 0, rng)
		text := got.bytes()
		if got[0].Status != 0 {
			if len(got) > 1 || s.final != nil {
				return fmt.Errorf("status %d with %s", got[0].Status, text)
			}
			return nil
		}
		if !view.Broken() {
			if value, err := ordered.Parse(text); err != nil || s.final == nil || !value.Equal(ordered.Trusted(s.final)) {
				return fmt.Errorf("sent %s, want %s", text, s.final)
			}
			if len(bytes.ReplaceAll(text, []byte(" "), nil)) > len(s.final) {
				mended++
			}
			return nil
		}
		before, ending, _ := bytes.Cut(text, []byte("\n"))
		if err := json.Unmarshal(text, new(any)); err == nil || !strings.Contains(err.Error(), `'\n' in string`) || !json.Valid(ending) {
			return fmt.Errorf("sent %s: %w", text, err)
		}
		if s.final != nil && !bytes.Contains(ending, []byte(`"attempts":1`)) {
			return fmt.Errorf("the failure lost the count of attempts: %s", ending)
		}
		// Only a key that must go, or another kind of root, may fail a stream that succeeded.
		if sent, err := ordered.Parse(append(before, `"}`...)); err == nil && s.final != nil && s.final[0] == '{' {
			if sent.Delete(""); !slices.ContainsFunc(sent.Keys, func(k string) bool { return ordered.Trusted(s.final).Get(k) == nil }) {
				return fmt.Errorf("%s could have been mended to %s", before, s.final)
			}
		}
		return nil
	})
	if mended < 100 {
		t.Errorf("only %d texts needed mending", mended)
	}
}

func TestTextGoesOnAfterARewind(t *testing.T) {
	var s story
	edit := func(kept int, more string) { s.add(journal.Record{Kind: journal.Edit, Kept: kept, Data: []byte(more)}) }
	var got events
	view := newView(format.Text)
	view.Start(&got)
	for _, step := range []func(){
		func() { edit(0, `{"a":1,"b":["C:\n`) },
		func() { edit(13, `C:\\new`) }, // the string is read again
		view.Heartbeat,
		func() { edit(20, `er"],"c":2}`) },
		func() { s.done([]byte(`{"a":7,"b":["C:\\newer"],"c":2}`)) },
	} {
		step()
		data, _ := s.Bytes()
		view.Read(data, time.Now())
	}
	if want := `{"a":1,"b":["C:\n"],"b":["C:\\new"] ,"b":["C:\\newer"],"c":2,"a":7}`; string(got.bytes()) != want {
		t.Errorf("got  %s\nwant %s", got.bytes(), want)
	}
}

func TestAGUI(t *testing.T) {
	_, run, err := format.AGUI.Decode([]byte(`{"threadId":"T","runId":"R"}`))
	if err != nil {
		t.Fatal(err)
	}
	forStories(t, 1500, func(s *story, rng *rand.Rand) error {
		var state patchtest.Value
		var last struct {
			Type, ThreadID, RunID, Code string
			Snapshot, Delta, Result     json.RawMessage
		}
		for _, e := range s.read(newView(run), 0, rng) {
			if e.Data == nil {
				continue
			}
			if err := json.Unmarshal(e.Data, &last); err != nil || bytes.Contains(last.Delta, []byte(`"op":"append"`)) {
				return fmt.Errorf("bad event %s", e.Data)
			}
			switch last.Type {
			case "STATE_SNAPSHOT":
				state.Set(last.Snapshot)
			case "STATE_DELTA":
				if err := state.Apply(last.Delta); err != nil {
					return err
				}
			}
		}
		finished := last.Type == "RUN_FINISHED" && last.ThreadID == "T" && last.RunID == "R" && bytes.Equal(last.Result, s.final)
		failed := last.Type == "RUN_ERROR" && last.Code == "invalid" && s.final == nil
		if !finished && !failed || s.value != nil && !state.Is(s.value) {
			return fmt.Errorf("ended with %+v and the state %s, want %s", last, &state, s.value)
		}
		return nil
	})
}

// readAtPace shows a story to a reader that keeps up with 100 records a second.
func readAtPace(s *story, f *format.Format) (got events) {
	data, _ := s.Bytes()
	view, now := newView(f), time.Now()
	view.Start(&got)
	for _, end := range s.ends {
		now = now.Add(10 * time.Millisecond)
		view.Read(data[:end], now)
	}
	return got
}

func tokenByToken(text string) *story {
	var s story
	s.answer(text, func() int { return 3 }, false)
	s.done([]byte(text))
	return &s
}

func TestSnapshotsArePacedButNotTheEnding(t *testing.T) {
	s := tokenByToken(`{"text":"` + strings.Repeat("word ", 2000) + `"}`)
	for _, f := range []*format.Format{format.Snapshot, format.AGUI} {
		got, seconds := readAtPace(s, f), len(s.ends)/100
		if size := len(got.bytes()); size > (seconds+1)*64<<10 || size < seconds*32<<10 {
			t.Errorf("%s: %d bytes in %d s", f.Name, size, seconds)
		}
		if !bytes.Contains(got[len(got)-1].Data, s.final) {
			t.Errorf("%s: the ending was held back", f.Name)
		}
	}
}

func TestPatchBytes(t *testing.T) {
	key := `{"` + strings.Repeat("k", 200) + `":`
	for name, c := range map[string]struct {
		text     string
		ordinary bool
	}{
		"ordinary":    {`{"sections":[{"paragraphs":[{"sentences":[{"text":"` + strings.Repeat("word ", 500) + `"}]}]}]}`, true},
		"deep string": {text: strings.Repeat(key, 30) + `"` + strings.Repeat("word ", 1500) + `"` + strings.Repeat("}", 30)},
		"deep array":  {text: strings.Repeat(key, 30) + `[` + strings.Repeat("1,", 3000) + `1]` + strings.Repeat("}", 30)},
		"deep tail":   {text: strings.Repeat(key, 60) + `1` + strings.Repeat(`,"z":1}`, 60)},
	} {
		s := tokenByToken(c.text)
		got := readAtPace(s, format.Patch)
		if err := checkNative(s, got, format.Patch); err != nil {
			t.Errorf("%s: %.300v", name, err)
		}
		if c.ordinary && len(got) != len(s.ends)+1 {
			t.Errorf("%s: %d events for %d records", name, len(got), len(s.ends))
		}
		// No upstream wraps a token in less.
		const leanestChunk = len(`data: {"choices":[{"delta":{"content":"abc"}}]}` + "\n\n")
		if size, tokens := len(got.bytes()), len(c.text)/3; !c.ordinary && size > tokens*leanestChunk {
			t.Errorf("%s: %d bytes for %d tokens", name, size, tokens)
		}
	}
}

// Listing these changes one by one would build 100 GB of pointers.
func TestManyValuesUnderALongPointer(t *testing.T) {
	head, tail := `{"`+strings.Repeat("k", 1<<19)+`":[0`, strings.Repeat(",0", 200_000)
	var s story
	s.add(journal.Record{Kind: journal.Edit, Data: []byte(head)})
	s.add(journal.Record{Kind: journal.Edit, Kept: len(head), Data: []byte(tail)})
	s.done([]byte(head + tail + "]}"))
	got := readAtPace(&s, format.Patch)
	if size := len(got.bytes()); size > 6*len(s.final) || !bytes.Contains(got[2].Data, s.final) {
		t.Errorf("%d events of %d bytes for a value of %d", len(got), size, len(s.final))
	}
}
