package replay

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

const (
	defaultPiecesPerSecond = 80
	// A repair by value is a dozen pieces, which at a model's pace nobody would see.
	valuesPiecesPerSecond = 3
	minSpeed              = 0.05

	echoModel = "demo-echo"
)

// contact is the shortest answer that needs a repair.
var contact = script{
	Scenario: Scenario{Name: "demo-contact"},
	first:    Answer{Text: `{"name":"Ada Lovelace","email":"ada at example.com"}`},
	again:    `{"name":"Ada Lovelace","email":"ada@example.com"}`,
}

// Demo returns a server that plays the [Scenarios] at a model's pace. The
// request's model picks the answer, whatever its prompt and schema. There are two
// more models: demo-contact gives a name and a bad email address, and mends it
// when asked again; demo-echo repeats the user's message. Any other gets a 404.
//
// The body's field replay_speed multiplies the pace; 0 sends all at once.
func Demo() http.Handler { return Func(demoAnswer) }

func demoAnswer(body []byte) Answer {
	request, err := ordered.Parse(body)
	if err != nil {
		return Answer{Status: http.StatusBadRequest, Error: "the request is not JSON: " + err.Error()}
	}
	speed, err := strconv.ParseFloat(cmp.Or(text(request.Get("replay_speed")), "1"), 64)
	if err != nil || !(speed == 0 || speed >= minSpeed) {
		return Answer{Status: http.StatusBadRequest, Error: fmt.Sprint("replay_speed must be 0, or a number from ", minSpeed, " up")}
	}
	prompt, answered := conversation(cmp.Or(request.Get("messages"), request.Get("input")))
	known := append(slices.Clone(scripts()), contact, script{Scenario: Scenario{Name: echoModel}, first: Answer{Text: prompt}})
	model := text(request.Get("model"))
	var names []string
	for _, s := range known {
		if names = append(names, s.Name); s.Name == model {
			format := cmp.Or(request.At("response_format", "json_schema"), request.At("text", "format"), request.At("output_config", "format"))
			a := s.answer(answered, format.At("schema", "properties").With().Keys)
			pace := cmp.Or(s.piecesPerSecond, defaultPiecesPerSecond)
			if s.values != "" && a.Text == s.values {
				pace = valuesPiecesPerSecond
			}
			if speed > 0 {
				a.Delay = time.Duration(float64(time.Second) / pace / speed)
			}
			return a
		}
	}
	return Answer{Status: http.StatusNotFound, Error: fmt.Sprintf(
		"no upstream configured for model %q: the scripted demo answers only %s", model, strings.Join(names, ", "))}
}

// conversation returns the last user message before any assistant turn, and
// whether there is such a turn. What follows it is a request for a repair.
func conversation(messages *ordered.Value) (prompt string, answered bool) {
	prompt = messages.Str() // the Responses API takes one alone
	for _, m := range messages.List() {
		switch text(m.Get("role")) {
		case "assistant":
			return prompt, true
		case "user":
			prompt = text(m.Get("content"))
		}
	}
	return prompt, false
}

// text returns a string, a number as written, or the text of a list of parts.
func text(v *ordered.Value) string {
	if v == nil || v.Kind == ordered.Null {
		return ""
	}
	var all strings.Builder
	for _, part := range v.Items {
		all.WriteString(text(part.Get("text")))
	}
	return v.Text + all.String()
}
