package upstream_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestUnforcedLiftsOnlyTheDemandForACall(t *testing.T) {
	for _, c := range []struct {
		dialect    upstream.Dialect
		body, want string
	}{
		{upstream.Chat, `{"tool_choice":"required"}`, ``},
		{upstream.Chat, `{"tool_choice":{"type":"function","function":{"name":"f"}}}`, ``},
		{upstream.Chat, `{"tool_choice":"none"}`, `"none"`},
		{upstream.Chat, `{"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[]}}}`, `{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[]}}`},
		{upstream.Responses, `{"tool_choice":"required"}`, ``},
		{upstream.Responses, `{"tool_choice":{"type":"function","name":"f"}}`, ``},
		{upstream.Responses, `{"tool_choice":"none"}`, `"none"`},
		{upstream.Responses, `{"tool_choice":{"type":"allowed_tools","mode":"required","tools":[]}}`, `{"type":"allowed_tools","mode":"auto","tools":[]}`},
		{upstream.Anthropic, `{"tool_choice":{"type":"any","disable_parallel_tool_use":true}}`, `{"type":"auto","disable_parallel_tool_use":true}`},
		{upstream.Anthropic, `{"tool_choice":{"type":"tool","name":"f"}}`, `{"type":"auto"}`},
		{upstream.Anthropic, `{"tool_choice":{"type":"none"}}`, `{"type":"none"}`},
		{upstream.Gemini, `{"tool_config":{"function_calling_config":{"mode":"any","allowed_function_names":["f"]}}}`, `{"functionCallingConfig":{"mode":"AUTO"}}`},
		{upstream.Gemini, `{"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}}`, `{"functionCallingConfig":{"mode":"NONE"}}`},
		{upstream.Gemini, `{}`, ``},
	} {
		u := &upstream.Upstream{Dialect: c.dialect}
		r, err := u.Decode(upstream.Request{Body: []byte(c.body), Model: "m", Tools: []upstream.Tool{{Name: "f"}}, Messages: []upstream.Message{{Role: "user", Text: "hi"}}})
		if err != nil {
			t.Fatal(err)
		}
		r.Unforced = true
		if r, err = u.Decode(r); err != nil || r.Forced != nil {
			t.Errorf("%s %s still forces %q: %v", c.dialect, c.body, r.Forced, err)
		}
		body, _ := newVendor(t, c.dialect, nil).sent(t, r)
		got := ""
		if choice := cmp.Or(body.Get("tool_choice"), body.Get("toolConfig")); choice != nil {
			got = string(choice.JSON())
		}
		if got != c.want {
			t.Errorf("%s %s became %s, want %s", c.dialect, c.body, got, c.want)
		}
	}
}

func TestAllowedTools(t *testing.T) {
	const a, search = `{"type":"function","name":"a"}`, `{"type":"web_search"}`
	for _, c := range []struct {
		dialect      upstream.Dialect
		choice, want string // the tools that are allowed, those that are forced, and whether none may be called
	}{
		{upstream.Responses, `"tool_choice":"auto"`, "[] [] false"},
		{upstream.Responses, `"tool_choice":` + a, "[a] [a] false"},
		{upstream.Responses, `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[` + a + `]}`, "[a] [] false"},
		{upstream.Responses, `"tool_choice":{"type":"allowed_tools","mode":"required","tools":[` + a + `]}`, "[a] [a] false"},
		{upstream.Responses, `"tool_choice":{"type":"allowed_tools","mode":"required","tools":[` + a + `,` + search + `]}`, "[a] [] false"},
		{upstream.Responses, `"tool_choice":{"type":"allowed_tools","mode":"required","tools":[` + search + `]}`, "[] [] true"},
		{upstream.Anthropic, `"tool_choice":{"type":"tool","name":"b"}`, "[b] [b] false"},
		{upstream.Gemini, `"toolConfig":{"functionCallingConfig":{"mode":"VALIDATED","allowedFunctionNames":["b"]}}`, "[b] [] false"},
	} {
		r, err := (&upstream.Upstream{Dialect: c.dialect}).Decode(upstream.Request{
			Model: "m", Body: []byte("{" + c.choice + "}"), Tools: []upstream.Tool{{Name: "a"}, {Name: "b"}}, Messages: []upstream.Message{{Role: "user", Text: "Go."}},
		})
		if got := fmt.Sprint(r.Allowed, r.Forced, r.NoCalls); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.choice, got, err, c.want)
		}
	}
}
