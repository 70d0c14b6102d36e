package stream_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
)

const mendRow40 = `{"op":"replace","path":"/rows/40/email","value":"p40@example.org"}`

func patchOf(operations ...string) replay.Answer {
	return replay.Answer{Text: `{"patch":[` + strings.Join(operations, ",") + `]}`}
}

func TestPatchMendsOneValueCheaply(t *testing.T) {
	broken, whole := table(340, 40), table(340)
	s := play(t, withSchema(tableSchema), replay.Answer{Text: broken}, patchOf(mendRow40))
	s.wantDone(t, whole, 2)
	if len(whole) < 16_000 || len(s.notices) != 1 || fmt.Sprint(s.result.Fixes) != "[{patch_replace /rows/40/email 0}]" {
		t.Errorf("%d bytes, notices %v, fixes %v", len(whole), s.notices, s.result.Fixes)
	}
	wantIn(t, s.requests[1], `"required":["patch"]`, "p40 at example.org", "/rows/40/email: ")
	wantIn(t, s.partials[len(s.partials)-1], "p39@", `"note":"end"`)
	if spent, all := s.result.Usage.OutputTokens, play(t, withSchema(tableSchema), replay.Answer{Text: whole}).result.Usage.OutputTokens; spent-all > all/20 {
		t.Errorf("the repair took %d tokens; a new answer takes %d", spent-all, all)
	}
}

func TestUsablePatches(t *testing.T) {
	for name, reply := range map[string]replay.Answer{
		"fenced":         {Text: "```json\n" + patchOf(mendRow40).Text + "\n```"},
		"with a remark":  {Text: `{"patch":[` + mendRow40 + `],"note":"Done."}`},
		"bare list":      {Text: "[" + mendRow40 + "]"},
		"remove and add": patchOf(`{"op":"remove","path":"/rows/40/email"}`, strings.Replace(mendRow40, "replace", "add", 1)),
		"whole document": {Text: table(60)},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40)}, reply).wantDone(t, table(60), 2)
		})
	}
}

func TestUnusablePatchesMoveOnToANewAnswer(t *testing.T) {
	for name, reply := range map[string]replay.Answer{
		"prose":                  {Text: "I fixed it."},
		"empty":                  patchOf(),
		"fragment":               {Text: `{"email":"p40@example.org"}`},
		"cut off":                {Text: patchOf(mendRow40).Text, Finish: "length"},
		"request rejected":       {Status: 400, Error: "context too long"},
		"drops the row":          patchOf(`{"op":"remove","path":"/rows/40"}`),
		"document drops the row": {Text: table(59)},
		"document drops a key":   {Text: strings.Replace(table(60), `,"note":"end"`, "", 1)},
		"touches a good value":   patchOf(mendRow40, `{"op":"replace","path":"/note","value":"changed"}`),
		"shares only a prefix":   patchOf(mendRow40, `{"op":"add","path":"/rows/40/emails","value":1}`),
		"other operation":        patchOf(`{"op":"copy","from":"/rows/39/email","path":"/rows/40/email"}`),
		"no value":               patchOf(`{"op":"replace","path":"/rows/40/email"}`),
		"not an operation":       patchOf(mendRow40, `7`),
		"still wrong":            patchOf(`{"op":"replace","path":"/rows/40/email","value":"nope"}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40)}, reply, replay.Answer{Text: table(61)})
			s.wantDone(t, table(61), 3)
			if strings.Contains(s.requests[2], "patch") || s.result.FixCount > 0 {
				t.Errorf("fixes %v after %s", s.result.Fixes, s.requests[2])
			}
		})
	}
}

func TestPatchGoesOnWhileItHelps(t *testing.T) {
	second := patchOf(`{"op":"replace","path":"/rows/50/email","value":"p50@example.org"}`)
	s := play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40, 50)}, patchOf(mendRow40), second)
	s.wantDone(t, table(60), 3)
	if s.result.FixCount != 2 {
		t.Errorf("fixes %v", s.result.Fixes)
	}
}

func TestPatchDropsRowsOnlyFromAListThatIsTooLong(t *testing.T) {
	drop := patchOf(`{"op":"remove","path":"/rows/59"}`)
	r := withSchema(`{"properties":{"rows":{"maxItems":59}}}`)
	play(t, r, replay.Answer{Text: table(60)}, drop).wantDone(t, table(59), 2)

	r = withSchema(`{"properties":{"rows":{"contains":{"const":0}}}}`)
	r.Attempts = 2
	play(t, r, replay.Answer{Text: table(60)}, patchOf(`{"op":"replace","path":"/rows","value":[0]}`)).wantFailed(t, stream.Invalid, 2)
}

func TestPatchesThatThrowRowsAway(t *testing.T) {
	for name, c := range map[string]struct{ schema, answer, operation string }{
		"row made null":         {`{"properties":{"rows":{"items":{"not":{"const":{"name":"Person 1","email":"p1@example.org"}}}}}}`, table(60), `{"op":"replace","path":"/rows/1","value":null}`},
		"list in error removed": {`{"properties":{"rows":{"minItems":99}}}`, table(60), `{"op":"remove","path":"/rows"}`},
		"more than it must":     {`{"properties":{"rows":{"maxItems":59}}}`, table(60), `{"op":"replace","path":"/rows","value":[]}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := withSchema(c.schema)
			r.Attempts = 2
			play(t, r, replay.Answer{Text: c.answer}, patchOf(c.operation)).wantFailed(t, stream.Invalid, 2)
		})
	}
}

func TestAWholeDocumentInReplyIsANewAnswer(t *testing.T) {
	changed := strings.Replace(table(60), "p3@", "other@", 1)
	s := play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40)}, replay.Answer{Text: changed})
	s.wantDone(t, changed, 2)
	if last := s.notices[len(s.notices)-1]; last.Kind != stream.Reset {
		t.Errorf("a shown row changed after %+v", last)
	}
}

func TestTheNextRequestShowsThePatchedAnswer(t *testing.T) {
	stillWrong := patchOf(`{"op":"replace","path":"/rows/40/email","value":"nope"}`)
	s := play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40)}, stillWrong, replay.Answer{Text: table(60)})
	wantIn(t, s.requests[2], "nope")
}

func TestAnUpstreamErrorOnTheLastPatchReachesTheCaller(t *testing.T) {
	r := withSchema(tableSchema)
	r.Attempts = 2
	s := play(t, r, replay.Answer{Text: table(60, 40)}, replay.Answer{Status: 401, Error: "key revoked"})
	s.wantFailed(t, stream.Upstream, 2)
	wantIn(t, s.failure.Message, "key revoked")
}

func TestAFailedCheckLetsAPatchDropNothing(t *testing.T) {
	r := stream.Request{Options: stream.Options{Attempts: 2}, Check: func(value json.RawMessage) error {
		if strings.Contains(string(value), " at ") {
			return errors.New("an address is wrong")
		}
		return nil
	}}
	first := replay.Answer{Text: table(60, 40)}
	play(t, r, first, patchOf(mendRow40)).wantDone(t, table(60), 2)
	play(t, r, first, patchOf(mendRow40, `{"op":"remove","path":"/note"}`)).wantFailed(t, stream.Invalid, 2)
}

func TestMisplacedRowsGetANewAnswerAtOnce(t *testing.T) {
	rows := strings.TrimSuffix(strings.TrimPrefix(table(60), `{"rows":`), `,"note":"end"}`)
	closed := strings.Replace(tableSchema, `"properties"`, `"additionalProperties":false,"properties"`, 1)
	for _, answer := range []string{rows, `{"rows":{"all":` + rows + `}}`, `{"Rows":` + rows + `}`} {
		s := play(t, withSchema(closed), replay.Answer{Text: answer}, replay.Answer{Text: table(60)})
		if s.wantDone(t, table(60), 2); strings.Contains(s.requests[1], "patch") {
			t.Errorf("a patch was asked for after %.20s", answer)
		}
	}
}
