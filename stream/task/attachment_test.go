package task_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const (
	png  = "\x89PNG\r\n\x1a\n~~~>>>???"
	jpeg = "\xff\xd8\xff\xe0 JFIF"
	pdf  = "%PDF-1.4 invoice"
)

func encoded(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func dataURL(mediaType, data string) string {
	return `"data:` + mediaType + `;base64,` + encoded(data) + `"`
}

func TestAttachmentsInEachDialect(t *testing.T) {
	for dialect, want := range map[upstream.Dialect][]string{
		upstream.Chat:      {`"image_url":{"url":` + dataURL("image/png", png), `"file_data":` + dataURL("application/pdf", pdf)},
		upstream.Responses: {`"image_url":` + dataURL("image/png", png), `"file_data":` + dataURL("application/pdf", pdf)},
		upstream.Anthropic: {`"media_type":"image/png","data":"` + encoded(png), `"media_type":"application/pdf","data":"` + encoded(pdf)},
		upstream.Gemini:    {`"mimeType":"image/png","data":"` + encoded(png), `"mimeType":"application/pdf","data":"` + encoded(pdf)},
	} {
		sent := make(chan []byte, 1)
		u := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent <- body
			w.WriteHeader(http.StatusUnauthorized)
		}))
		u.Dialect = dialect
		main := &task.Task{Upstream: u, Model: "m", Prompt: "Read {{.}}", Attachments: []task.Attachment{{Input: "scan"}, {Input: "order.files"}}}
		watch(t, main, `{"scan":`+dataURL("image/png", png)+`,"order":{"files":[`+dataURL("application/pdf", pdf)+`]}}`)
		body := string(<-sent)
		contains(t, body, want[0])
		contains(t, body, want[1])
		contains(t, body, `Read {\"scan\":\"(attached)\",\"order\":{\"files\":[\"(attached)\"]}}`)
		equal(t, "turns", strings.Count(body, `"role":"user"`), 1)
	}
}

func TestWhatAnAttachmentTakes(t *testing.T) {
	main, _ := load(t, `
  main:
    model: m
    prompt: Read it.
    attachments: [{input: file, types: [image/*, text/csv], max: 1KB}]`)
	large := dataURL("image/png", png+strings.Repeat("x", 1000-len(png)))
	for file, want := range map[string]string{
		dataURL("image/png", png):                          "image/png " + png,
		dataURL("IMAGE/PNG;name=a.png", png):               "a.pngimage/png",
		dataURL("image/png", jpeg):                         "image/jpeg",
		dataURL("image/jpg", jpeg):                         "image/jpeg",
		dataURL("application/octet-stream", png):           "image/png",
		dataURL("text/csv;charset=utf-8", "BMW,1"):         "text/csv BMW,1",
		`"data:text/csv,a%2Cb+c,d"`:                        "text/csv a,b+c,d",
		`"data:text/csv;base64,YSxi\r\nLGM"`:               "text/csv a,b,c",
		large:                                              "image/png",
		dataURL("application/pdf", pdf):                    `the input "file" has the type application/pdf, but must be image/* or text/csv`,
		dataURL("image/png", pdf):                          "has the type application/pdf",
		dataURL("image/png", "<html>Not found"):            "has the type text/html",
		dataURL("image/png", ""):                           `"file" is an empty file`,
		`"data:image/png;base64,?"`:                        `"file" is a damaged data: URL`,
		`"data:a b;base64,YQ=="`:                           `"file" has a type that cannot be read`,
		`"https://example.com/a,b.png"`:                    `"file" must be a data: URL`,
		`{"url":1}`:                                        `"file" must be a data: URL`,
		`null`:                                             `"file" is missing`,
		`""`:                                               `"file" is missing`,
		"[" + large + "," + dataURL("text/csv", "a") + "]": `"file" is too large: it may have 1000 bytes`,
		"[" + strings.Repeat(`"",`, 20) + `""]`:            `"file" is too large: it may have 20 files`,
	} {
		_, request, err := main.Request([]byte(`{"file":` + file + `}`))
		got := fmt.Sprint(err)
		if err == nil {
			f := request.Messages[0].Files[0]
			got = f.Name + f.MediaType + " " + string(f.Data)
		}
		contains(t, got, want)
		equal(t, "too large", errors.Is(err, stream.ErrTooLarge), strings.Contains(want, "too large"))
	}
	equal(t, "attached", main.AttachedBytes([]byte(`{"text":"abc","file":`+large+`}`)), len(large)-len(`""`))
	equal(t, "room", main.AttachmentBytes() >= len(large), true)
}

func TestAttachmentsReachEveryCall(t *testing.T) {
	main, model := load(t, `
  main:
    model: m
    steps:
      - {name: first, prompt: p}
      - conversation: true
        attachments: [{input: file}]
        schema: {type: object, required: [a]}
        repair: {attempts: 2}
        last_resorts: [xml, relaxed: {}]`, say("{}", "none")...)
	const messages = `{"messages":[{"role":"user","content":"Hi"}],"file":`
	_, err := main.Prepare([]byte(messages+`"x"}`), stream.Options{})
	contains(t, err, "data: URL")

	watch(t, main, messages+dataURL("image/png", png)+`}`)
	equal(t, "calls", len(model.Requests()), 5)
	for _, request := range model.Requests()[1:] {
		equal(t, "files", strings.Count(string(request), encoded(png)), 1)
	}
}

func TestMistakesInAttachments(t *testing.T) {
	for list, want := range map[string]string{
		"{types: [image/png]}":     "needs the name of an input",
		"{input: a, types: [pdf]}": `"pdf" is no media type`,
		"{input: a, max: big}":     "expected a size",
		"{input: a}, {input: a}":   "attached twice",
	} {
		_, err := task.Load(files(t, "c.yaml", "tasks:\n  main: {model: m, prompt: p, attachments: ["+list+"]}"), task.Defaults{Offline: unused})
		contains(t, err, "c.yaml:2: ")
		contains(t, err, want)
	}
}

func TestOnlyTheTasksOwnStatesAreAttached(t *testing.T) {
	thinker := upstream.ModelFunc(func(context.Context, upstream.Request, func(upstream.Delta) bool) (upstream.Reply, error) {
		state := `{"thought":"` + strings.Repeat("hm ", 30_000) + `"}`
		return upstream.Reply{Message: upstream.Message{Text: "{}", State: []byte(state)}}, nil
	})
	const user = `{"role":"user","content":"Hi"}`
	chat, other := &task.Task{Name: "chat", Upstream: thinker, Conversation: true}, &task.Task{Name: "other", Upstream: thinker, Conversation: true}
	turn := string(watch(t, chat, `{"messages":[`+user+`]}`).result.Turn)
	input := func(turns ...string) []byte { return []byte(`{"messages":[` + strings.Join(turns, ",") + `]}`) }

	rest := len(input(user, turn, user)) - chat.AttachedBytes(input(user, turn, user))
	equal(t, "what is left for the limit", rest < 200 && len(turn) > 90_000 && chat.AttachmentBytes() > len(turn), true)
	equal(t, "repeated", chat.AttachedBytes(input(turn, turn)), chat.AttachedBytes(input(turn)))
	equal(t, "altered", chat.AttachedBytes(input(strings.Replace(turn, "sp1.", "sp1.AAAA", 1))), 0)
	equal(t, "another task's", other.AttachedBytes(input(turn)), 0)
}

func TestAStepThatDoesNotAttachAFileNeverPrintsIt(t *testing.T) {
	main, model := load(t, `
  main:
    model: m
    steps:
      - {name: kind, prompt: "Sort {{.}}"}
      - switch: kind.is
        cases: {scan: reader, text: other}
  reader: {model: m, prompt: Read it., attachments: [{input: scan}]}
  other: {model: m, prompt: "Answer {{.scan}}"}`, say(`{"is":"text"}`, "{}")...)
	watch(t, main, `{"scan":`+dataURL("image/png", png)+`}`)
	equal(t, "requests", len(model.Requests()), 2)
	for _, request := range model.Requests() {
		if strings.Contains(string(request), "base64") || !strings.Contains(string(request), "(attached)") {
			t.Errorf("sent %s", request)
		}
	}
}
