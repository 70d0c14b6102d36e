package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/textfile"
	"github.com/streamproxy/streamproxy/internal/yamljson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// maxFile bounds a configuration or schema file, in bytes.
const maxFile = 16 << 20

// ReadSchema reads and checks a JSON Schema. The file is YAML if its name ends in
// .yaml or .yml, and otherwise JSON.
func ReadSchema(path string) (json.RawMessage, error) {
	read := readJSON
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".yaml" || extension == ".yml" {
		read = readYAML
	}
	doc, err := read(path)
	if err != nil {
		return nil, err
	}
	text := doc.Root.JSON()
	if _, err := schema.Compile(text); err != nil {
		if line := doc.Lines[failingPart(doc.Root, err)]; line > 0 {
			path += ":" + strconv.Itoa(line)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

var schemaPointer = regexp.MustCompile(`^schema: #(/.*?): `)

// failingPart returns the part of a schema that an error points to, or else the whole.
func failingPart(schema *ordered.Value, err error) *ordered.Value {
	if match := schemaPointer.FindStringSubmatch(err.Error()); match != nil {
		return cmp.Or(schema.At(ordered.Split(match[1])...), schema)
	}
	return schema
}

func readJSON(path string) (*yamljson.Doc, error) {
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
	}
	value, err := ordered.Parse(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	return &yamljson.Doc{Root: value}, err
}

func readYAML(path string) (*yamljson.Doc, error) {
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
	}
	doc, err := yamljson.Parse(text)
	if syntax, ok := errors.AsType[*yamljson.Error](err); ok {
		err = fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Message)
	}
	return doc, err
}
