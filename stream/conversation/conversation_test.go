package conversation_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const secret = "a secret of at least thirty-two bytes"

func newKey(secret, upstreamKey, scope string) conversation.Key {
	key, err := conversation.NewKey(secret, &upstream.Upstream{Key: upstreamKey}, scope)
	if err != nil {
		panic(err)
	}
	return key
}

func Example() {
	key := newKey(secret, "", "assistant")
	result := &stream.Result{Parts: true, Value: []byte(`[{"type":"tool_call","id":"c1","name":"weather","arguments":{"city":"Oslo"}}]`)}
	turn := conversation.Write(result, key)
	fmt.Println(string(turn))

	messages, err := conversation.Read(fmt.Appendf(nil, `[%s, {"role":"tool","tool_call_id":"c1","content":"Rain."}]`, turn), key, true)
	fmt.Println(messages[0].Calls, messages[1].Text, err)
	// Output:
	// {"role":"assistant","content":"","tool_calls":[{"id":"c1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}]}
	// [{c1 weather {"city":"Oslo"}}] Rain. <nil>
}

func TestRead(t *testing.T) {
	const (
		user = `{"role":"user","content":"Hi"},`
		call = `{"role":"assistant","content":null,"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]}`
	)
	result := func(content string) string { return `,{"role":"tool","tool_call_id":"c"` + content + `}` }
	for messages, want := range map[string]string{
		user + call + result(`,"content":"ok"`):                           `user Hi []|assistant  [{c f {}}]|tool ok []`,
		call + result(`,"content":{"n":1790123456789012345}`):             `tool {"n":1790123456789012345}`,
		call + result(`,"content":[{"type":"text","text":"ok"}]`):         `tool ok`,
		call + result(`,"content":[{"id":1,"text":"a row"}]`):             `tool [{"id":1,"text":"a row"}]`,
		call + result(`,"content":[{"type":"text","text":"a","page":3}]`): `tool [{"type":"text","text":"a","page":3}]`,
		call + result(`,"content":[{"type":"context","text":"a"}]`):       `tool [{"type":"context","text":"a"}]`,
		call + result(`,"content":"2 paid","error":"1 declined"`):         "tool 2 paid\nError: 1 declined",
		call + result(`,"content":[]`):                                    `tool [] `,
		call + result(``):                                                 `"messages.1" must have the tool's result`,
		call + result(`,"content":1`) + result(`,"content":2`):            `"messages.2" has the tool_call_id "c"`,
		user + call: `without the result of a call: add {"role": "tool", "tool_call_id": "c"`,
		call + `,` + user + result(`,"content":1`)[1:]:                                                           `"messages.2" has the tool_call_id "c"`,
		`{"role":"assistant","tool_calls":[{"function":{"name":"f"}}]}`:                                          `"messages.0" must have its calls`,
		`{"role":"assistant","tool_calls":"f"}`:                                                                  `"messages.0" must have its calls`,
		`{"role":"user","parts":[{"text":"Hi"}]}`:                                                                `"messages.0" must have text`,
		`{"role":"assistant","content":"a","state":"{\"dialect\":\"\"}"}`:                                        `"messages.0" has a state that was altered`,
		`{"role":"assistant","tool_calls":[{"id":"c","name":"f"},{"id":"c","name":"g"}]}`:                        `two calls with one id`,
		`{"role":"assistant","tool_calls":[{"id":"c","name":"f","arguments":{"a":1}}]}` + result(`,"content":1`): `[{c f {"a":1}}]`,
		`{"role":"reasoning","content":"Hm"},{"role":"assistant","toolCalls":[{"id":"c","function":{"name":"f"}}]},
			{"role":"tool","toolCallId":"c","content":"","error":"it broke"}`: `assistant  [{c f }]|tool it broke`,
	} {
		turns, err := conversation.Read([]byte("["+messages+"]"), newKey("", "", ""), true)
		var got []string
		for _, m := range turns {
			got = append(got, fmt.Sprint(m.Role, " ", m.Text, " ", m.Calls))
		}
		if text := strings.Join(got, "|") + fmt.Sprint(" ", err); !strings.Contains(text, want) {
			t.Errorf("%s:\n got %s\nwant %s", messages, text, want)
		}
	}
	turns, err := conversation.Read([]byte("["+user+call+result(`,"content":1`)+"]"), newKey("", "", ""), false)
	if len(turns) != 1 || err != nil {
		t.Errorf("without tools: %v, %v", turns, err)
	}
}

const thoughts = `{"thinking":"private thoughts"}`

func sealed(key conversation.Key) string {
	return ordered.Trusted(conversation.Write(&stream.Result{Value: []byte("1"), Message: upstream.Message{State: []byte(thoughts)}}, key)).Str("state")
}

func opened(state string, key conversation.Key) (string, error) {
	turns, err := conversation.Read(fmt.Appendf(nil, `[{"role":"assistant","content":"1","state":%q}]`, state), key, false)
	if err != nil {
		return "", err
	}
	return string(turns[0].State), nil
}

func TestWhichKeysOpenAState(t *testing.T) {
	for name, c := range map[string]struct {
		writer, reader conversation.Key
		want           string
	}{
		"one secret":         {newKey(secret, "a", "t"), newKey(secret+"\n", "b", "t"), thoughts},
		"one upstream's key": {newKey("", secret, "t"), newKey("", secret, "t"), thoughts},
		"one process":        {newKey("", "", "t"), newKey("", "guessable", "t"), thoughts},
		"another secret":     {newKey(secret, secret, "t"), newKey(secret+"2", secret, "t"), ""},
		"another upstream":   {newKey("", secret, "t"), newKey("", secret+"2", "t"), ""},
		"another task":       {newKey(secret, "", "t"), newKey(secret, "", "u"), ""},
	} {
		if got, err := opened(sealed(c.writer), c.reader); got != c.want || err != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	for _, short := range []string{"short", "short" + strings.Repeat(" ", 32), strings.Repeat(" ", 32)} {
		if _, err := conversation.NewKey(short, nil, ""); err == nil {
			t.Errorf("the secret %q was taken", short)
		}
	}
}

func TestStateCannotBeReadOrAltered(t *testing.T) {
	key := newKey(secret, "", "t")
	state := sealed(key)
	if data, err := base64.RawURLEncoding.DecodeString(state[len(conversation.StatePrefix):]); err != nil || strings.Contains(string(data), "private") {
		t.Errorf("%q, %v", data, err)
	}
	for i := range len(state) {
		other := "A"
		if state[i] == 'A' {
			other = "B"
		}
		for _, altered := range []string{state[:i] + other + state[i+1:], state[:i] + other + other + state[min(i+3, len(state)):]} {
			if got, err := opened(altered, key); got != "" || err == nil && len(altered) == len(state) {
				t.Errorf("%s gave %q, %v", altered, got, err)
			}
		}
	}
}
