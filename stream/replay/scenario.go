package replay

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Scenario is one of the demo's conversations.
type Scenario struct {
	Name     string          `json:"name"` // the model name that plays it, such as demo-recipe
	Title    string          `json:"title"`
	Request  json.RawMessage `json:"request"`            // a whole Chat Completions body, with its schema or tools
	Recorded string          `json:"recorded,omitempty"` // the real model whose answer this is; empty if it is scripted
}

// Scenarios lists the demo's conversations in the order in which to show them.
func Scenarios() []Scenario {
	var list []Scenario
	for _, s := range scripts() {
		s.Request = bytes.Clone(s.Request)
		list = append(list, s.Scenario)
	}
	return list
}

// A script is a scenario with its answers.
type script struct {
	Scenario
	piecesPerSecond float64

	first  Answer
	again  string // the answer after an assistant turn; default the first
	values string // the answer to a request for just its members; default again
}

//go:embed scenarios
var files embed.FS

var scripts = sync.OnceValue(func() []script {
	folders, _ := files.ReadDir("scenarios")
	list := make([]script, len(folders))
	for i, folder := range folders {
		var err error
		if list[i], err = load(files, path.Join("scenarios", folder.Name())); err != nil {
			panic(err) // the files are part of the program
		}
	}
	return list
})

// load reads a scenario's folder, whose files docs/upstreams.md describes.
func load(files fs.FS, folder string) (script, error) {
	read := func(name string) string {
		text, _ := fs.ReadFile(files, path.Join(folder, name))
		return strings.TrimSpace(string(text))
	}
	var file struct {
		Scenario
		PiecesPerSecond float64 `json:"pieces_per_second"`
		Finish          string
		Calls           []struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(read("scenario.json")), &file); err != nil {
		return script{}, fmt.Errorf("%s/scenario.json: %w", folder, err)
	}
	s := script{file.Scenario, file.PiecesPerSecond, Answer{Finish: file.Finish}, read("again.txt"), read("values.txt")}
	s.Name, _ = jsonparser.GetString(s.Request, "model")
	s.first.Pieces = tokens(read("answer.txt"))
	if s.Recorded != "" {
		s.first.Pieces, s.first.recorded = recordedPieces(read("answer.sse")), s.Recorded
	}
	for _, c := range file.Calls {
		var arguments bytes.Buffer
		_ = json.Compact(&arguments, c.Arguments) // parsed above
		s.first.Calls = append(s.first.Calls, upstream.Call{Name: c.Name, Arguments: arguments.String()})
	}
	if len(s.first.Pieces)+len(s.first.Calls) == 0 {
		return script{}, fmt.Errorf("%s has no answer", folder)
	}
	return s, nil
}

// recordedPieces returns the text of each chunk of a saved Chat Completions stream.
func recordedPieces(stream string) []string {
	var pieces []string
	for line := range strings.Lines(stream) {
		data := strings.TrimPrefix(line, "data:")
		if piece, _ := jsonparser.GetString([]byte(data), "choices", "[0]", "delta", "content"); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// answer picks what to say from the request alone, so the server keeps no state.
func (s script) answer(answered bool, wanted []string) Answer {
	switch values, _ := ordered.Parse([]byte(s.values)); {
	case values != nil && slices.Equal(values.Keys, wanted):
		return Answer{Text: s.values}
	case answered && s.again != "":
		return Answer{Text: s.again}
	}
	return s.first
}
