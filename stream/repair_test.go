package stream_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func says(texts ...string) (answers []replay.Answer) {
	for _, text := range texts {
		answers = append(answers, replay.Answer{Text: text})
	}
	return answers
}

func (s session) wantFixes(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, fix := range s.result.Fixes {
		got = append(got, fix.Kind+" "+fix.Path)
	}
	if strings.Join(got, ", ") != want || s.result.FixCount != len(got) {
		t.Errorf("fixes %q of %d, want %s", got, s.result.FixCount, want)
	}
}

func TestOneValueIsAskedForAlone(t *testing.T) {
	broken, whole := table(340, 40), table(340)
	s := play(t, withSchema(tableSchema), says(broken, `{"email":"p40@example.org"}`)...)
	s.wantDone(t, whole, 2)
	s.wantFixes(t, "patch_replace /rows/40/email")
	wantIn(t, s.partials[len(s.partials)-1], "p39@", `"note":"end"`)
	request := s.requests[1]
	wantIn(t, request, "Go.", "Person 40", "p40 at example.org", "must be a valid email",
		`"properties":{"email":{"anyOf":[{"type":"string","format":"email"},{"type":"null"}]}}`)
	if len(s.notices) != 1 || len(request) > len(whole)/10 || strings.Contains(request, "/rows") || strings.Contains(request, "p39") {
		t.Errorf("notices %v, and the request is %s", s.notices, request)
	}
}

func TestOnlyTheValueIsTakenFromAReply(t *testing.T) {
	for name, reply := range map[string]string{
		"fenced":        "```json\n{\"email\":\"p40@example.org\"}\n```",
		"with a remark": `{"email":"p40@example.org","note":"Done."}`,
		"the row":       `{"name":"Person 40","email":"p40@example.org","age":3}`,
		"the answer":    table(60),
		"changed":       strings.NewReplacer("p3@", "other@", `"end"`, `"new"`).Replace(table(60)),
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, withSchema(tableSchema), says(table(60, 40), reply)...)
			s.wantDone(t, table(60), 2)
			s.wantFixes(t, "patch_replace /rows/40/email")
		})
	}
}

func TestRepliesThatGiveNoValue(t *testing.T) {
	for name, reply := range map[string]replay.Answer{
		"prose":             {Text: "I fixed it."},
		"cut off":           {Text: `{"email":"p1@example.org"}`, Finish: "length"},
		"another row":       {Text: `{"name":"Person 2","email":"p2@example.org"}`},
		"fewer rows":        {Text: table(3)},
		"a patch":           {Text: `{"patch":[{"op":"remove","path":"/rows/1"}]}`},
		"still wrong":       {Text: `{"email":"nope"}`},
		"the same again":    {Text: `{"email":"p1 at example.org"}`},
		"a broken upstream": {Text: `{"email":"p`, Error: "Overloaded"},
	} {
		t.Run(name, func(t *testing.T) {
			first := replay.Answer{Text: table(200, 1)}
			play(t, withSchema(tableSchema), first, reply, replay.Answer{Text: `{"email":"p1@example.org"}`}).wantDone(t, table(200), 3)
			if s := play(t, withSchema(tableSchema), first, reply); s.failure == nil {
				t.Errorf("done with %.200s", s.result.Value)
			}
		})
	}
}

func TestNoValueIsTakenFromAnotherElement(t *testing.T) {
	const (
		email  = `{"type":"string","format":"email"}`
		people = `{"properties":{"all":{"items":{"properties":{"email":` + email + `,"work":{"properties":{"email":` + email + `}}}}}}}`
		flat   = `{"name":"%s","country":"UK","email":"%s"}`
		nested = `{"name":"%s","work":{"email":"%s"}}`
	)
	all := func(elements ...string) string { return `{"all":[` + strings.Join(elements, ",") + `]}` }
	for _, row := range []string{flat, nested} {
		bad, ada, bo := fmt.Sprintf(row, "Ada", "?"), fmt.Sprintf(row, "Ada", "ada@example.org"), fmt.Sprintf(row, "Bo", "bo@example.org")
		for _, others := range []int{1, 100} {
			rest := strings.Repeat(`{"name":"Cy"},`, others-1) + `{}`
			for _, reply := range []string{bo, all(bo, rest, ada)} {
				s := play(t, withSchema(people), says(all(bad, rest, bo), reply, ada)...)
				s.wantDone(t, all(ada, rest, bo), 3)
			}
		}
	}
	const ada, bo = `"ada@example.org"`, `"bo@example.org"`
	s := play(t, withSchema(`{"properties":{"all":{"items":`+email+`}}}`), says(all(bo, `"?"`), all(ada, bo), all(bo, ada))...)
	s.wantDone(t, all(bo, ada), 3)
}

func TestARepairThatRepeatsAnElementLosesNone(t *testing.T) {
	r := withSchema(`{"properties":{"to":{"uniqueItems":true,"items":{"type":"string","format":"email"}}}}`)
	const first, repeat = `{"to":["bo@example.org","?"]}`, `{"to_item":"bo@example.org"}`
	play(t, r, says(first, repeat, `{"to_item":"ada@example.org"}`)...).wantDone(t, `{"to":["bo@example.org","ada@example.org"]}`, 3)
	play(t, r, says(first, repeat)...).wantFailed(t, stream.Invalid, 3)
}

func TestAListDoesNotMendAScalarThatHasNoType(t *testing.T) {
	r := withSchema(`{"properties":{"email":{"format":"email"}}}`)
	for _, reply := range []string{`[{"email":"?"},{"email":"bo@example.org"}]`, `{"email":["?"]}`, `{"email":{"value":"?"}}`} {
		play(t, r, says(`{"email":"?"}`, reply, `{"email":"ada@example.org"}`)...).wantDone(t, `{"email":"ada@example.org"}`, 3)
	}
}

func TestEachKindOfRepairIsListedAmongManyFixes(t *testing.T) {
	r := withSchema(`{"properties":{"n":{"items":{"type":"integer"}}},"required":["to"]}`)
	s := play(t, r, says(`{"n":[`+strings.Repeat(`"1",`, 150)+`1]}`, `{"to":"Ada"}`)...)
	s.wantDone(t, `{"n":[`+strings.Repeat(`1,`, 150)+`1],"to":"Ada"}`, 2)
	if fixes := s.result.Fixes; len(fixes) != 100 || s.result.FixCount != 151 || fixes[99].Kind != "patch_add" {
		t.Errorf("%d fixes of %d, ending in %v", len(fixes), s.result.FixCount, fixes[len(fixes)-1])
	}
}

func TestAValueThatIsRepeatedIsNotShownAgain(t *testing.T) {
	s := play(t, withSchema(contactSchema), says(badContact, badContact, goodContact)...)
	s.wantDone(t, goodContact, 3)
	if wantIn(t, s.requests[1], "ada at example"); strings.Contains(s.requests[2], "ada at example") {
		t.Errorf("the third request is %s", s.requests[2])
	}
}

func TestTheModelMayNotKnow(t *testing.T) {
	s := play(t, withSchema(contactSchema), says(`{"name":"Ada"}`, `{"email":null}`, goodContact)...)
	if s.wantFailed(t, stream.Invalid, 2); s.failure.Errors[0].Path != "/email" {
		t.Errorf("errors %v", s.failure.Errors)
	}
}

func TestRepairByValue(t *testing.T) {
	const (
		shape = `{"type":"object","properties":{"shape":{"oneOf":[{"$ref":"#/$defs/a"},{"properties":{"kind":{"const":"b"},"size":{"type":"boolean"}}}]}},
			"$defs":{"a":{"properties":{"kind":{"const":"a"},"size":{"$ref":"#/$defs/n"}}},"n":{"type":"integer","minimum":1}}}`
		lists = `{"type":"object","additionalProperties":false,"required":["rows"],"properties":{"rows":{"type":"array"},"note":{"type":"string"}}}`
	)
	for name, c := range map[string]struct {
		schema, answer, reply string
		want, fixes, asked    string // asked is in the request, if there is one
	}{
		"several values": {tableSchema, table(5, 1, 3), `{"email_1":"p1@example.org","email_2":"p3@example.org"}`,
			table(5), "patch_replace /rows/1/email, patch_replace /rows/3/email", `"required":["email_1","email_2"]`},
		"a missing member": {contactSchema, `{"name":"Ada"}`, `{"email":"ada@example.org"}`, goodContact, "patch_add /email", "missing"},
		"an element": {`{"properties":{"n":{"items":{"type":"integer"}}}}`, `{"n":[1,"two",3]}`, `{"n_item":2}`,
			`{"n":[1,2,3]}`, "patch_replace /n/1", `item 2 of \"n\"`},
		"a name that is used twice": {`{"properties":{"a":{"properties":{"n":{"type":"integer"}}}}}`, `{"n":1,"a":{"n":"two"}}`, `{"n":1,"a":{"n":2}}`,
			`{"n":1,"a":{"n":2}}`, "patch_replace /a/n", `\"n\" of \"a\"`},
		"in a union": {shape, `{"shape":{"kind":"a","size":0}}`, `{"size":2}`, `{"shape":{"kind":"a","size":2}}`, "patch_replace /shape/size",
			`"size":{"anyOf":[{"$ref":"#/$defs/def1"},{"type":"null"}]}},"required":["size"],"additionalProperties":false,"$defs":{"def1":{"type":"integer","minimum":1}}`},
		"one row too many":  {`{"properties":{"rows":{"maxItems":199}}}`, table(200), "", table(199), "patch_remove /rows/199", ""},
		"repeats":           {`{"uniqueItems":true,"maxItems":2}`, `[{"a":1,"b":2},{"b":2,"a":1},3]`, "", `[{"a":1,"b":2},3]`, "patch_remove /1", ""},
		"a member too many": {lists, `{"rows":[],"note":"n","mood":"glad"}`, "", `{"rows":[],"note":"n"}`, "patch_remove /mood", ""},
		"a member under another name": {lists, `{"rows":[],"remark":"n"}`, `{"name_for_remark":"note"}`,
			`{"rows":[],"note":"n"}`, "patch_remove /remark, patch_add /note", `"enum":["note"]`},
		"rows under another name": {lists, `{"note":"n","all":[{"a":1},{"a":2}]}`, `{"name_for_all":"rows"}`,
			`{"note":"n","rows":[{"a":1},{"a":2}]}`, "patch_remove /all, patch_add /rows", `"required":["name_for_all"]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := withSchema(c.schema)
			r.NoCoercion = true
			s := play(t, r, says(c.answer, c.reply)...)
			s.wantDone(t, c.want, 2)
			s.wantFixes(t, c.fixes)
			if wantIn(t, s.requests[len(s.requests)-1], c.asked); (len(s.requests) == 1) != (c.asked == "") {
				t.Errorf("%d requests", len(s.requests))
			}
		})
	}
}

func TestAMemberThatFellIntoAnInnerObjectIsNotDropped(t *testing.T) {
	const want = `{"address":{"town":"Cork"},"rent":350}`
	r := withSchema(`{"properties":{"address":{"properties":{"town":{}},"additionalProperties":false},"rent":{"type":"number"}}}`)
	play(t, r, says(`{"address":{"town":"Cork","rent":350}}`, want)...).wantDone(t, want, 2)
}

func TestAMemberInsideAnUnwantedOneIsNotDropped(t *testing.T) {
	const want = `{"rent":350}`
	r := withSchema(`{"properties":{"rent":{"type":"number"}},"additionalProperties":false}`)
	for _, first := range []string{`{"result":{"rent":350},"note":"Done."}`, `{"flats":[{"rent":350}]}`, `{"flat":{"costs":{"rent":350}}}`} {
		play(t, r, says(first, want)...).wantDone(t, want, 2)
	}
}

func TestArgumentsAreRepairedByValueWithNoTools(t *testing.T) {
	r := stream.Request{Body: []byte(`{"tools":[{"type":"web_search"},{"type":"function","function":{"name":"save","parameters":` + contactSchema + `}}],"tool_choice":"required"}`)}
	s := play(t, r, replay.Answer{Calls: []upstream.Call{{ID: "a", Name: "save", Arguments: badContact}}}, replay.Answer{Text: `{"email":"ada@example.org"}`})
	s.wantDone(t, `[{"type":"tool_call","id":"a","name":"save","arguments":`+goodContact+`}]`, 2)
	s.wantFixes(t, "patch_replace /0/arguments/email")
	if request := ordered.Trusted([]byte(s.requests[1])); request.Get("tools") != nil || request.Get("tool_choice") != nil || s.result.Message.Calls[0].Arguments != goodContact {
		t.Errorf("the request is %s, and the turn %+v", s.requests[1], s.result.Message)
	}
}

// refuse returns a request whose check objects to any value that holds the word.
func refuse(word string, err error) stream.Request {
	return stream.Request{Check: func(value json.RawMessage) error {
		if strings.Contains(string(value), word) {
			return err
		}
		return nil
	}}
}

func TestANewAnswerLosesNoRows(t *testing.T) {
	check := refuse(" at ", errors.New("an address is wrong"))
	misplaced := withSchema(`{"type":"object","required":["rows"],"properties":{"rows":{"type":"array"}}}`)
	misplaced.NoCoercion = true
	rows := table(200)[len(`{"rows":`) : len(table(200))-len(`,"note":"end"}`)]
	for name, c := range map[string]struct {
		request stream.Request
		first   string
	}{
		"after a check":    {check, table(200, 1)},
		"after an error":   {stream.Request{}, strings.Replace(table(200), `"Person 150"`, "<@>", 1)},
		"after a stop":     {stream.Request{}, table(200)[:5000]},
		"in a wrong place": {misplaced, rows},
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, c.request, says(c.first, table(3))...)
			s.wantFailed(t, stream.Invalid, 3)
			wantIn(t, s.failure.Message, "keep them all")
			play(t, c.request, says(c.first, table(3), table(200))...).wantDone(t, table(200), 3)
		})
	}
}

func TestANewAnswerLosesNoCalls(t *testing.T) {
	r := stream.Request{Tools: []upstream.Tool{{Name: "save"}}}
	a, b := upstream.Call{Name: "save", Arguments: `{"n":1}`}, upstream.Call{Name: "save", Arguments: `{"n":2}`}
	first := replay.Answer{Text: "On it.", Calls: []upstream.Call{a, {Name: "other"}, b}}
	play(t, r, first, replay.Answer{Calls: []upstream.Call{a}}).wantFailed(t, stream.Invalid, 3)
	s := play(t, r, first, replay.Answer{Calls: []upstream.Call{a, {Name: "save", Arguments: `{"n":3}`}}})
	s.wantFixes(t, "rewritten /1/arguments/n")
}

func TestANewAnswersChangesAreListed(t *testing.T) {
	check := refuse(" at ", errors.New("an address is wrong"))
	s := play(t, check, says(table(200, 1), strings.ReplaceAll(table(200), "Person", "Guest"))...)
	if s.result == nil || s.result.FixCount != 201 || s.result.Fixes[0].Kind != "rewritten" || s.notices[len(s.notices)-1].Kind != stream.Reset {
		t.Errorf("got %+v after %v", s.result, s.notices)
	}
	s = play(t, withSchema(`{"properties":{"n":{"minItems":2},"k":{"type":"integer"}}}`), says(`{"n":[1],"k":"x","a":1,"b":1}`, `{"n":[1,2],"k":1,"a":2,"c":1}`)...)
	s.wantFixes(t, "patch_add /n/1, patch_replace /k, rewritten /a, rewritten /b, rewritten /c")
}

func TestACheckMayNameThePlace(t *testing.T) {
	r := refuse("p1@", schema.Problem{Path: "/rows/1/email", Message: "must not be one that has bounced"})
	s := play(t, r, says(table(3), `{"email":"new@example.org"}`)...)
	s.wantDone(t, strings.Replace(table(3), "p1@", "new@", 1), 2)
	wantIn(t, s.requests[1], "bounced")
}

func TestAValueThatDoesNotFitItsGoTypeHasAPath(t *testing.T) {
	type row struct {
		At time.Time
		N  int8
	}
	c, _ := client(t, says(`[{"N":1},{"N":300},{"At":"soon"}]`, `{"At":"2031-01-02T03:04:05Z"}`, `{"N":3}`)...)
	var paths []string
	for event, err := range stream.Of[[]row](t.Context(), c, stream.Request{Model: "m", Prompt: "Go.", Schema: []byte("{}")}, nil) {
		if err != nil {
			t.Fatal(err)
		}
		for _, problem := range event.Errors {
			paths = append(paths, problem.Path)
		}
	}
	if fmt.Sprint(paths) != "[/2/At /1/N]" {
		t.Errorf("paths %v", paths)
	}
}

func TestAnUpstreamErrorInARepairReachesTheCaller(t *testing.T) {
	s := play(t, withSchema(tableSchema), replay.Answer{Text: table(60, 40)}, replay.Answer{Status: 401, Error: "key revoked"})
	s.wantFailed(t, stream.Upstream, 2)
	wantIn(t, s.failure.Message, "key revoked")
}
