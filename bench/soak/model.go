//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// model is a scripted Chat Completions upstream. The request's model names the answer.
type model struct{}

// An answer is text that is sent in pieces.
type answer struct {
	field  string // of the delta
	text   func() string
	pieces int
	pause  time.Duration // before each
}

func repeated(head, middle string, count int, tail string) func() string {
	return sync.OnceValue(func() string { return head + strings.Repeat(middle, count) + tail })
}

const sentence = "It was a dark and stormy night and the rain fell. "

var answers = map[string]answer{
	"small":     {"content", repeated(`{"text":"`, sentence, 40, `"}`), 20, 10 * time.Millisecond},
	"30kb":      {"content", repeated(`{"text":"`, sentence, 600, `"}`), 10, 300 * time.Millisecond},
	"100kb":     {"content", repeated(`{"text":"`, sentence, 2000, `"}`), 10, 500 * time.Millisecond},
	"6mb":       {"content", repeated(`{"text":"`, sentence, 120_000, `"}`), 100, 10 * time.Millisecond},
	"list":      {"content", repeated(`[-1,`, "1,", 2<<20, `1]`), 1000, 0},
	"lines":     {"content", repeated(`[`, `"`+sentence+`",`, 50_000, `"end"]`), 1000, 0},
	"prose":     {"content", repeated("", sentence, 300_000, ""), 4000, 0},
	"reasoning": {"reasoning_content", repeated("", sentence, 300_000, ""), 4000, 0},
	"string":    {"content", repeated(`{"text":"`, sentence, 300_000, `"}`), 4000, 0},
}

func (model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model  string
		Format struct {
			Named struct{ Schema struct{ Required []string } } `json:"json_schema"`
		} `json:"response_format"`
		Messages []struct{}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return
	}
	a := answers[request.Model]
	if wanted := request.Format.Named.Schema.Required; len(request.Messages) > 1 && len(wanted) == 1 { // a repair of one number
		a = answer{field: "content", text: repeated(`{"`, wanted[0], 1, `":1}`), pieces: 1}
	}
	text := a.text()
	w.Header().Set("Content-Type", "text/event-stream")
	for i := range a.pieces {
		time.Sleep(a.pause)
		piece, _ := json.Marshal(text[i*len(text)/a.pieces : (i+1)*len(text)/a.pieces])
		fmt.Fprintf(w, `data: {"choices":[{"delta":{%q:%s}}]}`+"\n\n", a.field, piece)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
	}
	fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
}
