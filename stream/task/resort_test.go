package task_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
)

const person = `
  main:
    model: m
    prompt: "Who is in: {{.text}}"
    repair: {attempts: 1}
    schema:
      type: object
      properties:
        name: {type: string}
        age: {type: integer, minimum: 0}
        tags: {type: array, items: {type: string}}
        home: {anyOf: [{$ref: "#/$defs/home"}, {type: "null"}]}
      required: [name, age]
      $defs: {home: {type: object, properties: {item: {type: string}, zip code: {type: string}}}}
    last_resorts: `

func TestLastResorts(t *testing.T) {
	const (
		labels  = `{rules: {labels: {name: Name, age: Age, tags: Tag}}}`
		relaxed = `{relaxed: {required: [name]}}`
		all     = `[xml, ` + relaxed + `, ` + labels + `, {default: {name: nobody}}]`
		ada     = `<answer><name>Ada</name><age>36</age></answer>`
		done    = `done {"name":"Ada","age":36}`
		nobody  = ` default {"name":"nobody"}`
	)
	then := func(text, finish string) []replay.Answer {
		return append(say("{}"), replay.Answer{Text: text, Finish: finish})
	}
	for name, c := range map[string]struct {
		resorts string
		answers []replay.Answer
		want    string
		calls   int
	}{
		"off":        {`[]`, say("{}"), "invalid", 1},
		"not needed": {all, say(`{"name":"Ada","age":36}`), done, 1},
		"each":       {all, say("{}"), "invalid" + nobody, 3},
		"in order":   {`[{default: {name: nobody}}, xml]`, say("{}", ada), "invalid" + nobody, 1},

		"xml": {all, say("{}", "Here:\n```xml\n"+ada+"\n```"), done, 2},
		"xml shapes": {`[xml]`, say("{}", `<answer> <name> A & B &lt;3 <![CDATA[<b>]]></name> <age>1</age> <tags><tag>7</tag></tags>
			<home><item>x</item><field name="zip code">01234</field></home> </answer>`),
			`done {"name":"A & B <3 <b>","age":1,"tags":["7"],"home":{"item":"x","zip code":"01234"}}`, 2},
		"xml empties":             {`[xml]`, say("{}", `<answer><name/><age>1</age><tags/><home null="true"/></answer>`), `done {"name":"","age":1,"tags":[],"home":null}`, 2},
		"xml not filled in":       {`[xml]`, say("{}", `<answer><name>...</name><age>3</age></answer>`), "invalid", 2},
		"xml invalid":             {`[xml]`, say("{}", `<answer><name>Ada</name><age>-1</age></answer>`), "invalid", 2},
		"xml unclosed":            {`[xml]`, say("{}", `<answer><name>Ada</name><age>3</age>`), "invalid", 2},
		"xml misnested":           {`[xml]`, say("{}", `<answer><name>Ada</name><age>3</answer></answer>`), "invalid", 2},
		"xml repeated":            {`[xml]`, say("{}", `<answer><name>Ada</name><name>Bo</name><age>3</age></answer>`), "invalid", 2},
		"xml mixed":               {`[xml]`, say("{}", `<answer>no<name>Ada</name><age>3</age></answer>`), "invalid", 2},
		"xml attribute":           {`[xml]`, say("{}", `<answer><name>Ada</name><age>3</age><home item="x"/></answer>`), "invalid", 2},
		"xml with code":           {`[xml]`, say("{}", `<answer><name>a <?php echo 1; ?> b</name><age>3</age></answer>`), "invalid", 2},
		"xml with a comment":      {`[xml]`, say("{}", `<answer><name>a <!-- b --></name><age>3</age></answer>`), "invalid", 2},
		"xml twice":               {`[xml]`, say("{}", ada+ada), "invalid", 2},
		"xml corrected":           {`[xml]`, say("{}", ada+`No: <answer final="true"><name>Bo</name><age>9</age></answer>`), "invalid", 2},
		"xml closed early":        {`[xml]`, say("{}", ada+"<tags><item>a</item></tags>"), "invalid", 2},
		"xml opened late":         {`[xml]`, say("{}", "<tags><item>a</item></tags>"+ada), "invalid", 2},
		"xml in reasoning":        {`[xml]`, say("{}", "<reasoning>Maybe "+ada+"</reasoning> I do not know."), "invalid", 2},
		"xml in an open block":    {`[xml]`, say("{}", "Let me see. <scratchpad>"+ada), "invalid", 2},
		"xml after reasoning":     {`[xml]`, say("{}", "<reasoning>It is <b>Ada</b>.</reasoning>"+ada), done, 2},
		"xml in a wrapper":        {`[xml]`, say("{}", `<?xml version="1.0"?><response>`+ada+"</response>"), done, 2},
		"xml list of unlike tags": {`[xml]`, say("{}", `<answer><name>Ada</name><age>3</age><tags><item>a</item><note>unsure</note></tags></answer>`), "invalid", 2},
		"xml deep":                {`[xml]`, say("{}", "<answer>"+strings.Repeat("<a>", 5000)), "invalid", 2},
		"xml token limit":         {all, then(ada, "length"), "invalid" + nobody, 2},
		"xml cut":                 {`[xml]`, then(ada, "cut"), "invalid", 2},

		"relaxed":             {`[` + relaxed + `]`, say("{}", `{"name":"Ada"}`), `invalid relaxed {"name":"Ada"}`, 2},
		"relaxed passes all":  {`[` + relaxed + `]`, say("{}", `{"name":"Ada","age":"36"}`), done, 2},
		"relaxed token limit": {`[` + relaxed + `, xml]`, then(`{"name":"Ada","age":36}`, "length"), "invalid", 2},

		"labels":                  {`[` + labels + `]`, say("Sure.\r\n- **Name:** Ada \r\nAGE： 36\r\n"), done, 1},
		"labels in bold":          {`[` + labels + `]`, say("Name: **Ada**\nAge: 36"), done, 1},
		"labels in reasoning":     {`[` + labels + `]`, say("Name: Bo\nAge: 9\n</think>\nI do not know."), "no_json", 1},
		"labels in a block":       {`[` + labels + `]`, say("<reasoning>\nName: Bo\nAge: 9\n</reasoning>\nI do not know."), "no_json", 1},
		"labels in an open block": {`[` + labels + `]`, say("<reasoning>\nName: Bo\nAge: 9\n"), "truncated", 1},
		"label on two lines":      {`[` + labels + `]`, say("Name: Ada\nof Ockham\nAge: 36"), `no_json rules {"name":"Ada","age":36}`, 1},
		"label before a time":     {`[` + labels + `]`, say("Name: Ada\nborn at 10:30\nAge: 36"), `no_json rules {"name":"Ada","age":36}`, 1},
		"label before a URL":      {`[` + labels + `]`, say("Name: Ada\nhttps://example.org\nAge: 36"), `no_json rules {"name":"Ada","age":36}`, 1},
		"labels among others":     {`[` + labels + `]`, say("Name: Ada\nJob: none\nAge: 36\nI hope that helps."), done, 1},
		"labels after xml":        {`[xml, ` + labels + `]`, say("Name: Ada\nAge: 36", "no"), done, 2},
		"labels list":             {`[` + labels + `]`, say("Name: Ada\nAge: 36\nTag: a\nTag: b"), `done {"name":"Ada","age":36,"tags":["a","b"]}`, 1},
		"labels incomplete":       {`[` + labels + `]`, say("Name:\nAge: 36"), `no_json rules {"age":36}`, 1},
		"labels ambiguous":        {`[` + labels + `]`, say("Name: Ada\nAge: 36\nName: Bo"), `no_json rules {"name":"Ada","age":36}`, 1},
		"labels cut off":          {all, []replay.Answer{{Text: "Name: Ada\nAge: 3", Finish: "length"}}, `truncated rules {"name":"Ada"}`, 1},
		"labels before cut":       {all, []replay.Answer{{Text: "Name: Ada\nAge: 36\nTa", Finish: "length"}}, `truncated rules {"name":"Ada","age":36}`, 1},
		"patterns on JSON":        {`[{rules: {patterns: {name: Ada, age: '\d+'}}}]`, say(`{"name":"Ada","age":-36}`), `invalid rules {"name":"Ada","age":36}`, 1},
		"patterns on input":       {`[{rules: {input: text, patterns: {name: '^\w+', age: 'is (\d+)'}}}]`, say("no"), `no_json rules {"name":"Ada","age":36}`, 1},

		"refusal":  {all, []replay.Answer{{Refusal: "Name: no\n"}}, "refused" + nobody, 1},
		"upstream": {all, []replay.Answer{{Status: 401}}, "upstream" + nobody, 1},
	} {
		t.Run(name, func(t *testing.T) {
			main, model := load(t, person+c.resorts, c.answers...)
			got := watch(t, main, `{"text":"Ada is 36"}`)
			equal(t, "ending", got.ending(), c.want)
			equal(t, "calls", len(model.Requests()), c.calls)
			contains(t, got.all, fmt.Sprintf(`"attempts":%d`, c.calls))
		})
	}
}

func TestResortIsReportedAndPaidFor(t *testing.T) {
	main, model := load(t, person+"[xml]", say(`{"name":"Bo"}`, `<answer><name>Ada</name><age>36</age></answer>`)...)
	got := watch(t, main, `{"text":"x"}`)
	equal(t, "story", got.story, `{"name":"Bo"} repair2 reset`)
	equal(t, "fix", got.result.Fixes[0].Kind, "xml")
	equal(t, "tokens", got.result.Usage.InputTokens, 20)
	lacks(t, model.Requests()[1], "response_format")
}

func TestReviewQueue(t *testing.T) {
	main, _ := load(t, person+"[{default: null}, {review: queue.jsonl}]", say("no\nJSON")...)
	path := main.LastResorts[1].(task.Review).Path
	if err := os.WriteFile(path, []byte("{}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const streams = 20
	long := strings.Repeat("x", 100_000)
	var group sync.WaitGroup
	for range streams {
		group.Go(func() { equal(t, "ending", watch(t, main, `{"text":"`+long+`"}`).ending(), "no_json default null") })
	}
	group.Wait()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := stream.Wait(main.Stream(ctx, map[string]string{"text": "x"}))
	text, _ := json.Marshal(err)
	contains(t, text, `"cancelled"`)
	lacks(t, text, "fallback")

	info, _ := os.Stat(path)
	equal(t, "mode", info.Mode().Perm(), 0o600)
	text, _ = os.ReadFile(path)
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	equal(t, "lines", len(lines), 1+streams)
	for _, line := range lines[1:] {
		var record struct {
			Version int
			Task    string
			Request struct{ Prompt string }
			Answers []string
			Failure stream.Failure
		}
		equal(t, "error", json.Unmarshal([]byte(line), &record), nil)
		equal(t, "record", fmt.Sprint(record.Version, record.Task, record.Answers, record.Failure.Code, len(record.Failure.Errors)), "1main[no\nJSON]no_json1")
		equal(t, "whole prompt", record.Request.Prompt == "Who is in: "+long, true)
	}
}

func TestReviewIsClaimedOnlyIfWritten(t *testing.T) {
	main, _ := load(t, person+"[{review: queue.jsonl}]", say("no")...)
	equal(t, "ending", watch(t, main, `{"text":"x"}`).ending(), "no_json review")
	path := main.LastResorts[0].(task.Review).Path
	if os.Remove(path) != nil || os.Mkdir(path, 0o700) != nil {
		t.Fatal("cannot put a folder in the queue's place")
	}
	got := watch(t, main, `{"text":"x"}`)
	equal(t, "ending", got.ending(), "no_json")
	contains(t, got.failure.Message, "review queue could not be written")
}

func TestXMLIsAskedForInTheSchemasOwnTags(t *testing.T) {
	main, model := load(t, `
  main:
    model: m
    prompt: Go.
    repair: {attempts: 1}
    last_resorts: [xml]
    schema:
      type: object
      properties: {first name: {}, tags: {type: array}, kids: {type: array, items: {$ref: "#"}}}`, say("no", "no")...)
	watch(t, main, "{}")
	var request struct{ Messages []struct{ Content string } }
	_ = json.Unmarshal(model.Requests()[1], &request)
	contains(t, request.Messages[1].Content, "Go.\n\nAnswer in XML, in this form:\n"+`<answer><field name="first name">...</field>`+
		"<tags><item>...</item><item>...</item></tags><kids><item>...</item><item>...</item></kids></answer>\n")
}

func TestRulesLeaveNoValueBehind(t *testing.T) {
	const scores = `
  main:
    model: m
    prompt: p
    repair: {attempts: 1}
    schema:
      type: object
      properties: {name: {type: string}, age: {type: integer}, scores: {type: array, items: {type: integer}}}
      required: [name]
    last_resorts: [{rules: {labels: {name: Name, age: Age, scores: Scores}}}]`
	for answer, want := range map[string]string{
		"Name: Ada\nAge:\n36":          `no_json rules {"name":"Ada"}`,
		"Name: Ada\nScores:\n- 1\n- 2": `no_json rules {"name":"Ada"}`,
		"Name: Ada\nScores: 1\n- 2":    `no_json rules {"name":"Ada","scores":[1]}`,
		"Name: Ada\nAge:\nScores: 1\n": `done {"name":"Ada","scores":[1]}`,
	} {
		main, _ := load(t, scores, say(answer)...)
		equal(t, answer, watch(t, main, `{}`).ending(), want)
	}
}

func TestReviewOfAHiddenStepHasItsErrorsAndTheSequencesEnding(t *testing.T) {
	main, _ := load(t, `
  main:
    model: m
    repair: {attempts: 1}
    steps: [{name: a, prompt: p}, {name: b, prompt: p, schema: {required: [x]}}, {prompt: p}]
    last_resorts: [{default: 0}, {review: queue.jsonl}]`, say("{}")...)
	watch(t, main, `{}`)
	record, _ := os.ReadFile(main.LastResorts[1].(task.Review).Path)
	for _, want := range []string{`"path":"/x"`, `"attempts":2`, `"fallback":{"source":"default","value":0}`} {
		contains(t, record, want)
	}
}
