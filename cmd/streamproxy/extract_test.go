package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
)

func TestExtract(t *testing.T) {
	const document = "{\"list\":[\"汉\"], \"n\":null}\n\n{list:[\"汉\"], \"name\":\"a\"}\n"
	for _, text := range []string{document, "\uFEFF" + strings.ReplaceAll(document, "\n", "\r\n"), strings.ReplaceAll(document, "\n", "\r")} {
		stdout, stderr, status := run(t, text, parrot(t, nil, "extract", "signed", "--input", "who=a;b", "--part-size", "30")...)
		if status != 0 || stdout != `{"name":"a","list":["汉","汉"]}`+"\n" || !strings.HasPrefix(stderr, "fixed bare_key at ") {
			t.Errorf("status %d: %s%s", status, stdout, stderr)
		}
	}
}

func TestExtractFailures(t *testing.T) {
	for _, c := range []struct{ task, document, want string }{
		{"say", "{\"name\":\"a\"}\n\nrefuse\nthis", "refused: part 2 of 2 (lines 3-4): No."},
		{"say", "\r\n", "the document is empty"},
		{"say", "caf\xe9 au lait", "not UTF-8"},
		{"say", "a\x00b\x00\n\x00", "line 1: there is a NUL character"},
		{"say", "{}\n\n\x00", "line 3: there is a NUL character"},
		{"say", strings.Repeat("x", 101), "larger than --max-document"},
		{"signed", "x", `"who" is missing`},
		{"fixed", "x", "the prompt does not use"},
		{"twice", "x", "steps"},
	} {
		stdout, stderr, status := run(t, c.document, parrot(t, nil, "extract", c.task, "--part-size", "20", "--max-document", "100")...)
		if status != 1 || stdout != "" {
			t.Errorf("%q: status %d, output %q", c.document, status, stdout)
		}
		mustHold(t, stderr, c.want)
	}
}

func TestExtractWithAnAttachment(t *testing.T) {
	config := write(t, "tasks.yaml", `tasks: {say: {model: m, prompt: "{{.text}}", schema: {type: object}, attachments: [{input: logo}]}}`)
	args, _ := scriptedJob(t, []replay.Answer{named}, "extract", "say", "--input", "logo=data:image/png;base64,iVBORw0KGgo=")
	if stdout, stderr, _ := run(t, "text", append(args, "--config", config)...); stdout != named.Text+"\n" {
		t.Errorf("%s%s", stdout, stderr)
	}
}

func TestExtractAsksTheFallbacks(t *testing.T) {
	config := write(t, "tasks.yaml", `tasks: {say: {model: m, prompt: "{{.text}}", schema: {type: object}, fallbacks: [{model: spare}]}}`)
	model := httptest.NewServer(replay.Func(func(body []byte) replay.Answer {
		if strings.Contains(string(body), `"spare"`) {
			return named
		}
		return replay.Answer{Status: http.StatusInternalServerError}
	}))
	defer model.Close()
	if stdout, stderr, _ := run(t, "text", "extract", "say", "--config", config, "--upstream", model.URL, "--retries", "1"); stdout != named.Text+"\n" {
		t.Errorf("%s%s", stdout, stderr)
	}
}
