package format_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// messagesOf lists the events about messages, with the deltas of each joined.
func messagesOf(got events) string {
	var list []string
	last := ""
	for _, e := range got {
		if e.Data == nil {
			continue
		}
		event := ordered.Trusted(e.Data)
		switch kind := event.Str("type"); {
		case strings.HasPrefix(kind, "STATE") || strings.HasPrefix(kind, "RUN") || kind == "CUSTOM":
		case kind == last && strings.HasSuffix(kind, "CONTENT"):
			list[len(list)-1] += event.Str("delta")
		default:
			var line []string
			for _, member := range event.Items {
				if line = append(line, member.Text); member.Kind != ordered.String {
					line[len(line)-1] = string(member.JSON())
				}
			}
			list, last = append(list, strings.Join(line, " ")), kind
		}
	}
	return strings.Join(list, "\n")
}

func TestAGUIMessages(t *testing.T) {
	_, run, _ := format.AGUI.Decode([]byte(`{"threadId":"T","runId":"R","messages":[{"id":"u"}]}`))
	const (
		call  = `{"type":"tool_call","id":"c","name":"note","arguments":{"text":"no \"message\""}}`
		calls = "TOOL_CALL_START c note R-1\nTOOL_CALL_ARGS c {\"text\":\"no \\\"message\\\"\"}\nTOOL_CALL_END c"
		hello = `[{"type":"text","text":"Hé\nllo"},` + call + `]`
		said  = "TEXT_MESSAGE_START R-1 assistant\nTEXT_MESSAGE_CONTENT R-1 Hé\nllo\nTEXT_MESSAGE_END R-1\n"
	)
	parts := journal.Record{Kind: journal.Note, Kept: journal.Parts}
	answer := func(s *story, text string) {
		s.Append(parts)
		s.answer(text, func() int { return 2 }, false)
	}
	for name, c := range map[string]struct {
		tell func(*story)
		want string
	}{
		"text and a call": {func(s *story) { answer(s, hello); s.done([]byte(hello)) }, said + calls},
		"no partials":     {func(s *story) { s.Append(parts); s.done([]byte(hello)) }, said + calls},
		"no tools":        {func(s *story) { s.answer(hello, func() int { return 2 }, false); s.done([]byte(hello)) }, ""},
		"a failure":       {func(s *story) { answer(s, hello); s.fail() }, strings.TrimSpace(said)},
		"a repaired call": {func(s *story) { answer(s, strings.Replace(hello, "no ", "", 1)); s.done([]byte(hello)) }, said + calls},
		"another text": {
			func(s *story) {
				answer(s, hello)
				s.notice(journal.Reset)
				answer(s, `[{"type":"text","text":"Goodbye"}]`)
				s.done(s.value)
			},
			said + "MESSAGES_SNAPSHOT [{\"id\":\"u\"}]\nTEXT_MESSAGE_START R-2 assistant\nTEXT_MESSAGE_CONTENT R-2 Goodbye\nTEXT_MESSAGE_END R-2",
		},
		"reasoning and state": {
			func(s *story) {
				s.add(journal.Record{Kind: journal.Note, Kept: journal.Reasoning, Data: []byte(`{"text":"Hm"}`)})
				s.Append(parts, journal.Record{Kind: journal.Final, Data: []byte("[" + call + "]")})
				s.add(journal.Record{Kind: journal.Done, Data: []byte(`{"message":{"state":"sealed"}}`)})
			},
			"REASONING_START R-1\nREASONING_MESSAGE_START R-1 reasoning\nREASONING_MESSAGE_CONTENT R-1 Hm\nREASONING_MESSAGE_END R-1\nREASONING_END R-1\n" +
				strings.Replace(calls, "R-1", "R-2", 1) + "\nREASONING_ENCRYPTED_VALUE message R-2 sealed",
		},
	} {
		var s story
		c.tell(&s)
		for seed := range uint64(20) {
			if got := messagesOf(s.read(newView(run), 0, rand.New(rand.NewPCG(seed, 2)))); got != c.want {
				t.Fatalf("%s: got\n%s\nwant\n%s", name, got, c.want)
			}
		}
	}
}
