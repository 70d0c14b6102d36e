package task_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestLoad(t *testing.T) {
	t.Setenv("MY_KEY", "k")
	const text = `
x-common: &common
  model: big
  repair: {attempts: 2, fail_fast: true, model: bigger, coerce: false}
tasks:
  main:
    <<: *common
    model: small
    upstream: mine
    public: true
    raw: true
    prompt: |
      Écris
      {{.dish}}
    params: {temperature: 0.10}
    schema: s.json
    input_schema: i.yaml
    tools: [{name: look, description: Looks., schema: {type: object}}]
upstreams:
  mine: {url: "http://127.0.0.1:1/v1", dialect: responses, key_env: MY_KEY, schemas: prompt, silence: 9s, headers: {x-team: a, api-key: {env: MY_KEY}}}
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{"clean": text, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16} {
		t.Run(name, func(t *testing.T) {
			path := files(t, "c.yaml", saved, "s.json", "\ufeff{\r\n\t\"properties\": {\"z\": {}, \"a\": {}}}", "i.yaml", "required: [dish]")
			config, err := task.Load(path, task.Defaults{})
			if err != nil {
				t.Fatal(err)
			}
			main := config.Tasks["main"]
			client, r, err := main.Request([]byte(`{"dish":"soup"}`))
			equal(t, "error", err, nil)
			equal(t, "request", r.Model+r.Prompt+string(r.Body)+string(r.Schema)+r.Tools[0].Name, "smallÉcris\nsoup\n"+`{"temperature":0.10}{"properties":{"z":{},"a":{}}}look`)
			equal(t, "options", main.Options, stream.Options{Attempts: 2, FailFast: true, RepairModel: "bigger", NoCoercion: true, Raw: true})
			u := client.Upstream
			equal(t, "upstream", u.Key+string(u.Dialect)+u.Schemas+u.Header.Get("X-Team")+u.Header.Get("Api-Key"), "kresponsespromptak")
			equal(t, "silence", u.Silence, 9*time.Second)
			equal(t, "public", main.Public, true)
		})
	}
}

func TestMistakesHaveLines(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-secret")
	t.Setenv("STREAMPROXY_UPSTREAM_KEY", "sk-secret")
	t.Setenv("EMPTY_KEY", "")
	const head = "tasks:\n  a:\n    model: m\n    prompt: p\n" // so the next line is 5
	const up = "upstreams:\n  u:\n    url: http://127.0.0.1:1\n"
	const steps = head + "  b:\n    steps:\n"
	for text, want := range map[string]string{
		"task: {}":                              `1: unknown key "task"`,
		"- a":                                   `1: the file must be a mapping`,
		"tasks:\n\ta: 1":                        `2: found character that cannot start any token`,
		head + "    promt: q":                   `5: unknown key "promt" in task a`,
		head + "    prompt: q":                  `5: "prompt" is already set on line 4`,
		head + "    public: yes":                `5: public must be true or false`,
		head + "    repair:\n      attempts: 0": `6: attempts must be a whole number from 1`,
		head + "    upstream: nowhere":          `5: unknown upstream "nowhere"`,
		head + "    system: {{.a}}":             `5: a key must be plain text; put quotes`,
		head + "    system: |\n      a\n      {{.b | nope}}":                                     `7: task a: system: function "nope" not defined`,
		head + "    system: '{{template \"x\"}}'":                                                `5: task a: system: template "x" is not defined`,
		head + "    schema: {type: text}":                                                        `5: task a: schema:`,
		head + "    schema:\n      items:\n        type: [string, null]":                         `7: task a: schema: #/items/type/1`,
		head + "    schema: bad.yaml":                                                            `bad.yaml:2: schema: #/type`,
		head + "    schema: none.json":                                                           `5: open `,
		head + "    schema: bad.json":                                                            `bad.json:2: invalid character`,
		head + "    input_schema: [a]":                                                           `5: task a: input_schema:`,
		head + "    params: 3":                                                                   `5: params must be a mapping`,
		head + "    params: {n: 2}":                                                              `2: task a:`,
		head + "    tools:\n      - description: d":                                              `6: task a: tools: a tool has no name`,
		head + "    last_resorts:\n      - xml":                                                  `6: task a: last_resorts: xml needs the task to have a schema`,
		head + "    last_resorts:\n      - xmll":                                                 `6: a last resort is`,
		head + "    last_resorts:\n      - review: q\n      - default: 1":                        `6: task a: last_resorts: review must come last`,
		head + "    last_resorts:\n      - review: none/q":                                       `6: task a: last_resorts: stat`,
		head + "    last_resorts:\n      - rules:\n          patterns: {a: '('}":                 `7: error parsing regexp`,
		head + "    moderation: {upstream: v}":                                                   `5: unknown upstream "v"`,
		"tasks:\n  a:\n    prompt: p":                                                            `2: task a: a task needs a model`,
		"tasks:\n  a:\n    model: m":                                                             `2: task a: a task needs a prompt`,
		steps + "      - task: c":                                                                `7: unknown task "c"; the tasks are a, b`,
		steps + "      - task: a\n      - task: b":                                               `8: task b: steps: the step leads back`,
		steps + "      - {model: m, prompt: p}\n      - task: a":                                 `7: task b: steps: the step needs a name`,
		steps + "      - task: a\n      - task: a\n      - task: a":                              `8: task b: steps: an earlier step is named "a"`,
		steps + "      - task: a\n      - {switch: c.kind, cases: {x: a}}":                       `8: task b: steps: switch: "c" is neither`,
		steps + "      - task: a\n    prompt: p":                                                 `6: task b: steps: system, prompt`,
		up + "    dialect: morse":                                                                `2: upstream u: unknown dialect`,
		up + "    key_env: EMPTY_KEY":                                                            `4: the environment variable EMPTY_KEY is not set`,
		up + "    key_env: OPENAI_API_KEY":                                                       `4: OPENAI_API_KEY is sent to https://api.openai.com only`,
		up + "    key_env: STREAMPROXY_UPSTREAM_KEY":                                             `4: STREAMPROXY_UPSTREAM_KEY belongs to`,
		up + "    key_env: sk-secret":                                                            `4: key_env must be the name`,
		up + "    headers: {api-key: {env: OPENAI_API_KEY}}":                                     `4: OPENAI_API_KEY is sent to https://api.openai.com only`,
		up + "    headers: {api-key: {env: sk-secret}}":                                          `4: env must be the name`,
		up + "    fallbacks: [{upstream: v}]":                                                    `4: unknown upstream "v"`,
		up + "    fallbacks: [{upstream: v}]\n  v: {url: 'http://127.0.0.1:2', dialect: gemini}": `4: fallback 1 must be an upstream of the same dialect`,
		up + "  default: {url: 'http://127.0.0.1:2', dialect: gemini}\n" + head + "    params: {a: 1}\n    fallbacks: [{upstream: u}]": `6: task a: fallback 1: it is of another dialect`,
		head + "    fallbacks: [{modl: n}]":              `5: unknown key "modl" in a fallback`,
		up + "    key: sk-secret":                        `4: unknown key "key"`,
		up + "  v: {url: 'http://127.0.0.1:2'}\n" + head: `6: task a: upstream: name the upstream`,
	} {
		_, err := task.Load(files(t, "c.yaml", text, "bad.json", "{\n,}", "bad.yaml", "title: t\ntype: text"), task.Defaults{Offline: unused})
		if err == nil {
			t.Errorf("no error for:\n%s", text)
			continue
		}
		if want[0] <= '9' {
			want = "c.yaml:" + want
		}
		contains(t, err, want)
		lacks(t, err, "\n") // one mistake is reported once
		lacks(t, err, "sk-secret")
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	path := files(t, "c.yaml", "tasks:\n  b: {prompt: p}\n  a: {model: m, prompt: '{{'}\nother: 1\n")
	_, err := task.Load(path, task.Defaults{Offline: unused})
	equal(t, "error", strings.ReplaceAll(err.Error(), filepath.Dir(path), ""), `/c.yaml:2: task b: a task needs a model
/c.yaml:3: task a: prompt: unclosed action
/c.yaml:4: unknown key "other" in the file; the keys are tasks, upstreams`)
}

func TestDefaultUpstream(t *testing.T) {
	given := map[string]*upstream.Upstream{"": {URL: "http://given.test"}}
	for _, c := range []struct {
		upstreams string
		given     map[string]*upstream.Upstream
		want      string
	}{
		{`{}`, nil, unused.URL},
		{`{a: {url: "http://a.test"}}`, nil, "http://a.test"},
		{`{a: {url: "http://a.test"}, default: {url: "http://d.test"}}`, nil, "http://d.test"},
		{`{default: {url: "http://d.test"}}`, given, "http://given.test"},
	} {
		path := files(t, "c.yaml", "tasks: {a: {model: m, prompt: p}}\nupstreams: "+c.upstreams)
		config, err := task.Load(path, task.Defaults{Upstreams: c.given, Offline: unused})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c.upstreams, config.Tasks["a"].Upstream.(*upstream.Upstream).URL, c.want)
	}
}

// Loading makes no request, so no vendor is contacted.
func TestVendorKeys(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai")
	t.Setenv("STREAMPROXY_UPSTREAM_KEY", "flag")
	config, err := task.Load(files(t, "c.yaml", `upstreams:
  implied: {url: "https://api.openai.com/v1"}
  named: {url: "https://api.openai.com/v1", key_env: OPENAI_API_KEY}
  other: {url: "https://other.test/v1"}`), task.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	for name, key := range map[string]string{"implied": "openai", "named": "openai", "other": ""} {
		equal(t, name, config.Upstreams[name].Key, key)
	}
}
