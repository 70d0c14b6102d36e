package upstream_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const (
	zodSchema = `{"type":"object","properties":{"z":{"type":"integer","minimum":1},"a":{"oneOf":[{"const":"x"},{"type":"null"}]}},"required":["z","a"],"additionalProperties":false}`
	zodLoose  = `{"type":"object","properties":{"z":{"type":"integer","description":"Must also satisfy: {\"minimum\":1}"},
		"a":{"anyOf":[{"enum":["x"],"type":"string"},{"type":"null"}]}},"required":["z","a"],"additionalProperties":false}`

	noSchemas = "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model."
)

func asking(model, schema string) upstream.Request {
	return upstream.Request{Model: model, Messages: hello.Messages, Schema: []byte(schema)}
}

// rejecting takes words and messages in turn, and rejects bodies that have the words.
func rejecting(pairs ...string) func(string) string {
	return func(body string) string {
		for i := 0; i < len(pairs); i += 2 {
			if strings.Contains(body, pairs[i]) {
				return pairs[i+1]
			}
		}
		return ""
	}
}

func TestStepDown(t *testing.T) {
	const schemas, modes = `"type":"json_schema"`, `"type":"json_object"`
	for _, c := range []struct {
		dialect upstream.Dialect
		reject  []string
		steps   int
		want    string // in the body that is accepted
		forAll  bool   // another schema starts there too
	}{
		{upstream.Chat, []string{"oneOf", "Invalid schema for response_format 'answer': In context=('properties', 'a'), 'oneOf' is not permitted."}, 1, `"anyOf"`, false},
		{upstream.Chat, []string{schemas, "Invalid schema for response_format 'answer': too deep"}, 2, modes, false},
		{upstream.Chat, []string{"response_format", "Unrecognized request argument supplied: response_format"}, 3, "in this form", false},
		{upstream.Chat, []string{schemas, noSchemas}, 1, modes, true},
		{upstream.Chat, []string{schemas, "This response_format type is unavailable now"}, 1, modes, true},
		{upstream.Chat, []string{schemas, "This model does not support response format `json_schema`."}, 1, modes, true},
		{upstream.Chat, []string{schemas, "gateway: provider said: " + noSchemas}, 1, modes, false},
		{upstream.Chat, []string{schemas, noSchemas, modes, strings.ReplaceAll(noSchemas, "schema", "object")}, 2, "in this form", true},
		{upstream.Chat, []string{"oneOf", `Invalid JSON payload received. Unknown name "const" at 'generation_config.response_schema.properties[1]'`}, 1, `"anyOf"`, false},
		{upstream.Chat, []string{"oneOf", "The specified schema produces a constraint that has too many states for serving."}, 1, `"anyOf"`, false},
		{upstream.Chat, []string{"stream_options", "Extra inputs are not permitted: body.stream_options"}, 1, `"oneOf"`, true},
		{upstream.Responses, []string{schemas, "Invalid parameter: 'text.format' of type 'json_schema' is not supported with model version `old`."}, 1, "Answer with JSON", true},
		{upstream.Anthropic, []string{`"minimum"`, "output_config.format.schema: For 'integer' type, property 'minimum' is not supported"}, 1, `"anyOf"`, false},
		{upstream.Anthropic, []string{`"minimum"`, "For 'integer' type, property 'minimum' is not supported"}, 1, `"anyOf"`, false},
		{upstream.Anthropic, []string{schemas, "Schema is too complex for compilation."}, 2, "in this form", false},
		{upstream.Anthropic, []string{schemas, "'claude-old' does not support output format."}, 1, "in this form", true},
	} {
		t.Run(c.reject[1], func(t *testing.T) {
			v := newVendor(t, c.dialect, rejecting(c.reject...))
			steps := func(model, schema string) int {
				body, res := v.sent(t, asking(model, schema))
				if !strings.Contains(string(body.JSON()), c.want) {
					t.Errorf("accepted %s", body.JSON())
				}
				return res.retries
			}
			other, forOther := strings.ReplaceAll(zodSchema, `"z"`, `"y"`), c.steps
			if c.forAll {
				forOther = 0
			}
			got := [...]int{steps("m", zodSchema), steps("m", zodSchema), steps("m", other), steps("n", zodSchema)}
			if want := [...]int{c.steps, 0, forOther, c.steps}; got != want {
				t.Errorf("steps at first, again, for another schema and for another model: %v, want %v", got, want)
			}
		})
	}
}

func TestUnrelatedRejections(t *testing.T) {
	r := asking("m", zodSchema)
	r.Tools = []upstream.Tool{{Name: "f", Schema: []byte(zodSchema)}}
	for _, message := range []string{
		"This model's maximum context length is 8192 tokens. Please reduce the length of the messages or functions.",
		"Unsupported value: 'temperature' does not support 0 with this model.",
		"Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.",
		"Invalid 'tools[0].function.name': string does not match pattern.",
		`Invalid JSON payload received. Unknown name "seed": Cannot find field.`,
		`tool_choice: type "tool" and "any" are not supported for this model.`,
		"library/small does not support tools",
	} {
		got := call(t, newVendor(t, upstream.Chat, rejecting("", message)).Upstream, r)
		if got.retries != 0 || fmt.Sprint(got.err) != "upstream answered 400: "+message {
			t.Errorf("%d retries, then %v", got.retries, got.err)
		}
	}
}

func TestAnUnexplainedRejectionGetsOneTryWithoutSchemas(t *testing.T) {
	r := asking("m", zodSchema)
	r.Tools = []upstream.Tool{{Name: "f", Schema: []byte(zodSchema)}}
	for message, status := range map[string]int{
		"Request contains an invalid argument.":                       400,
		`Provider returned error: {"error":{"message":"Bad input."}}`: 400,
		"Keyword 'oneOf' is not known.":                               422,
		"No endpoints found that can handle the requested parameters": 404,
	} {
		rejection := replay.Answer{Status: status, Error: message}
		script := replay.Script(rejection, replay.Answer{Text: "1"})
		got := call(t, serve(t, script.ServeHTTP), r)
		if got.err != nil || got.retries != 1 || strings.Contains(string(script.Requests()[1]), `"oneOf"`) {
			t.Errorf("%s: %v after %s", message, got.err, script.Requests())
		}
		if got := call(t, serve(t, replay.Script(rejection).ServeHTTP), r); got.err == nil || got.retries != 1 {
			t.Errorf("%s, always: %v after %d retries", message, got.err, got.retries)
		}
		if got := call(t, serve(t, replay.Script(rejection).ServeHTTP), hello); got.retries != 0 {
			t.Errorf("%s, without a schema: %d retries", message, got.retries)
		}
	}
}

func TestSchemasAreSentInTheirMostPortableSpelling(t *testing.T) {
	const (
		branch = `{"type":"object","properties":{"kind":{"type":"string","const":"a"}},"required":["kind"],"additionalProperties":false}`
		union  = `{"type":"object","properties":{"x-stream":{"oneOf":[` + branch + `],"x-stream":"whole"}},"required":["x-stream"],"additionalProperties":false}`
		any    = `{"description":"Any JSON value."}`
	)
	for schema, want := range map[string]string{
		union: `"schema":` + strings.NewReplacer("oneOf", "anyOf", `,"x-stream":"whole"`, "").Replace(union) + `,"strict":true`,
		`{"properties":{"a":{},"b":{"items":true},"c":{"const":{}}},"additionalProperties":true}`: `"schema":{"properties":{"a":` + any + `,"b":{"items":` + any + `},"c":{"const":{}}},"additionalProperties":true}`,
	} {
		body, _ := newVendor(t, upstream.Chat, nil).sent(t, asking("m", schema))
		wantJSON(t, body.At("response_format", "json_schema"), `{"name":"answer",`+want+`}`)
	}
	body, _ := newVendor(t, upstream.Anthropic, nil).sent(t, upstream.Request{Model: "m", Messages: hello.Messages,
		Body: []byte(`{"tools":[{"name":"f","input_schema":{"type":"object","x-stream":"whole"}}]}`)})
	wantJSON(t, body.Get("tools"), `[{"name":"f","input_schema":{"type":"object"}}]`)
}

func TestStrictIsTurnedOffInSoManyWords(t *testing.T) {
	for d, c := range map[upstream.Dialect][3]string{
		upstream.Responses: {`{"type":"function","name":"f","parameters":` + openSchema + `}`, `}}}]`, "Invalid schema for function 'f'"},
		upstream.Anthropic: {`{"name":"f","strict":true,"input_schema":` + openSchema + `}`, `"strict":true`, "tools.0.custom: For 'object' type, 'additionalProperties' must be explicitly set to false"},
	} {
		body, res := newVendor(t, d, rejecting(c[1], c[2])).sent(t, upstream.Request{Model: "m", Messages: hello.Messages, Body: []byte(`{"tools":[` + c[0] + `]}`)})
		if tool := body.At("tools", "0"); !tool.Get("strict").IsBool(false) || res.retries != 1 || !strings.Contains(string(tool.JSON()), openSchema) {
			t.Errorf("%s: after %d steps, sent %s", d, res.retries, body.JSON())
		}
	}
}

func TestAnyValueHasNoLooserFormForAnthropic(t *testing.T) {
	v := newVendor(t, upstream.Anthropic, rejecting(`"json_schema"`, "output_config.format.schema: Empty schema ({}) is not supported."))
	if _, res := v.sent(t, asking("m", `{"type":"object","properties":{"a":{}}}`)); res.retries != 1 {
		t.Errorf("%d steps", res.retries)
	}
}

func TestQuotedSchemaDegradesNobodyElse(t *testing.T) {
	for _, words := range []string{noSchemas, "This response_format type is unavailable now", "stream_options"} {
		for _, message := range []string{words, "Invalid schema for response_format: unknown keyword " + words} {
			v := newVendor(t, upstream.Chat, rejecting(`"quoted":"`, message))
			call(t, v.Upstream, asking("m", `{"type":"object","quoted":"`+words+`"}`))
			body, _ := v.sent(t, asking("m", zodSchema))
			wantJSON(t, body.At("response_format", "json_schema", "schema"), zodSchema)
			wantJSON(t, body.Get("stream_options"), `{"include_usage":true}`)
		}
	}
}

func TestStrictStaysWhereItCan(t *testing.T) {
	for schema, want := range map[string]string{
		zodSchema:    `"strict":true,"schema":` + zodLoose,
		openSchema:   `"strict":false,"schema":` + openSchema,
		strictSchema: `"strict":false,"schema":` + strictSchema,
	} {
		v := newVendor(t, upstream.Chat, rejecting(`"strict":true,"schema":`+schema, "Invalid schema for response_format 'mine'"))
		body, _ := v.sent(t, upstream.Request{Model: "m", Messages: hello.Messages, Body: []byte(
			`{"response_format":{"type":"json_schema","json_schema":{"name":"mine","strict":true,"schema":` + schema + `}}}`)})
		wantJSON(t, body.At("response_format", "json_schema"), `{"name":"mine",`+want+`}`)
	}
}

func TestToolsStepDownAlone(t *testing.T) {
	r := asking("m", strictSchema)
	r.Tools = []upstream.Tool{{Name: "f", Schema: []byte(zodSchema)}}

	body, _ := newVendor(t, upstream.Chat, rejecting("oneOf", "Invalid schema for function 'f': 'oneOf' is not permitted.")).sent(t, r)
	wantJSON(t, body.At("tools", "0", "function", "parameters"), zodLoose)
	wantJSON(t, body.At("response_format", "json_schema", "strict"), "true")

	body, res := newVendor(t, upstream.Anthropic, rejecting(`Of":[`, "tools.0.custom.input_schema: JSON schema is invalid.")).sent(t, r)
	wantJSON(t, body.At("tools", "0", "input_schema"), `{"type":"object","properties":{}}`)
	wantJSON(t, body.At("output_config", "format", "schema"), strictSchema)
	if res.retries != 2 || !strings.HasSuffix(body.At("tools", "0", "description").Text, `{"z": integer, "a": "x"}`) {
		t.Errorf("after %d steps, sent %s", res.retries, body.JSON())
	}
}

func TestRootThatIsNoObject(t *testing.T) {
	const tree = `{"type":"array","items":{"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/value"}]},"$defs":{"value":{"type":"string"}}}`
	if body, res := newVendor(t, upstream.Chat, nil).sent(t, asking("m", tree)); res.wrapped {
		t.Errorf("wrapped at first: %s", body.JSON())
	}
	body, res := newVendor(t, upstream.Chat, rejecting(`"schema":{"type":"array"`, `Invalid schema for response_format: must be 'type: "object"'`)).sent(t, asking("m", tree))
	wantJSON(t, body.At("response_format", "json_schema", "schema"), `{"type":"object","properties":{"value":{"$ref":"#/$defs/value_"}},"required":["value"],"additionalProperties":false,
		"$defs":{"value":{"type":"string"},"value_":{"type":"array","items":{"anyOf":[{"$ref":"#/$defs/value_"},{"$ref":"#/$defs/value"}]}}}}`)
	if !res.wrapped {
		t.Error("Begin did not say Wrapped")
	}
}

func TestSchemasSetting(t *testing.T) {
	const list = `{"type":"array"}`
	for _, c := range []struct {
		setting, format, prompt string
		wrapped                 bool
	}{
		{"json_object", `{"type":"json_object"}`, `{"value": list}`, true},
		{"prompt", "null", "form:\nlist", false},
	} {
		v := newVendor(t, upstream.Chat, nil)
		v.Schemas = c.setting
		body, res := v.sent(t, asking("m", list))
		wantJSON(t, body.Get("response_format"), c.format)
		if res.wrapped != c.wrapped || !strings.Contains(body.At("messages", "0", "content").Text, c.prompt) {
			t.Errorf("%s: wrapped %v in %s", c.setting, res.wrapped, body.JSON())
		}
	}
}

func TestJSONModeWithoutTheWord(t *testing.T) {
	v := newVendor(t, upstream.Chat, func(body string) string {
		if strings.Contains(body, "JSON") {
			return ""
		}
		return "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'."
	})
	body, _ := v.sent(t, upstream.Request{Model: "m", Messages: hello.Messages, Body: []byte(`{"response_format":{"type":"json_object"}}`)})
	wantJSON(t, body.Get("response_format"), `{"type":"json_object"}`)
}
