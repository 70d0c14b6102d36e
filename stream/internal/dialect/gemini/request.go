// Package gemini is Google's own API for Gemini, also as Vertex AI serves it. The
// caller's body has one member that Google's lacks: model, which goes into the URL.
package gemini

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// Dialect is streamGenerateContent.
var Dialect = dialect.Dialect{
	Name: "gemini", Path: "/models", Address: address, Authorize: authorize,
	Decode: decode, Unforce: unforce, Encode: encode, NewReader: newReader, JSONMode: true,
}

// address escapes the model's name, so that a caller can reach no other path with it.
func address(endpoint *url.URL, model string) {
	folder, name, _ := strings.Cut(model, "/")
	if folder != "models" && folder != "tunedModels" {
		folder, name = "models", model
	}
	const method = ":streamGenerateContent"
	endpoint.Path = strings.TrimSuffix(endpoint.Path, "models") + folder + "/"
	endpoint.RawPath = endpoint.EscapedPath() + url.PathEscape(name) + method
	endpoint.Path += name + method
	query := endpoint.Query()
	query.Set("alt", "sse")
	endpoint.RawQuery = query.Encode()
}

func authorize(h http.Header, key string) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

func decode(body *ordered.Value) (dialect.Request, error) {
	body = canonical(body)
	r := dialect.Request{Body: body, Model: body.Str("model")}
	config := body.Get("generationConfig")
	if count := config.Get("candidateCount"); count.Given() && count.Int() != 1 {
		return r, errors.New("candidateCount must be 1: a stream carries one answer")
	}
	schema := schemaOf(config, "responseJsonSchema", "responseSchema")
	for _, format := range append(config.List("responseFormat"), config.Get("responseFormat")) { // the newest of three forms
		schema = cmp.Or(schema, format.At("text", "schema"))
	}
	if schema != nil {
		r.Format = &dialect.Format{Schema: schema, Source: config}
	} else if config.Str("responseMimeType") == "application/json" {
		r.Format = &dialect.Format{Mode: true, Source: config}
	}
	for _, entry := range body.List("tools") {
		r.Hosted = r.Hosted || entry.With("functionDeclarations", nil).OrNil() != nil
		for _, function := range entry.List("functionDeclarations") {
			tool := dialect.DecodeTool(function, "parametersJsonSchema", false)
			tool.Schema = schemaOf(function, "parametersJsonSchema", "parameters")
			r.Tools = append(r.Tools, tool)
		}
	}
	calling := body.At("toolConfig", "functionCallingConfig")
	r.Choose(strings.EqualFold(calling.Str("mode"), "ANY"), strings.EqualFold(calling.Str("mode"), "NONE"), "")
	for _, name := range calling.List("allowedFunctionNames") {
		r.Allowed = append(r.Allowed, name.Str())
	}
	return r, r.CheckLists("contents", "tools")
}

func unforce(body *ordered.Value) *ordered.Value {
	config := body.Get("toolConfig")
	if calling := config.Get("functionCallingConfig"); strings.EqualFold(calling.Str("mode"), "ANY") {
		config = config.With("functionCallingConfig", calling.With("mode", "AUTO", "allowedFunctionNames", nil))
	}
	return body.With("toolConfig", config)
}

func encode(r dialect.Request) *ordered.Value {
	body := r.Body.With("model", nil)
	if r.Format != r.Written {
		config := body.Get("generationConfig").With("responseMimeType", nil, "responseJsonSchema", nil, "responseSchema", nil, "responseFormat", nil)
		if r.Format != nil {
			config.Put("responseMimeType", "application/json", "responseJsonSchema", r.Format.Schema)
		}
		body.Put("generationConfig", config.OrNil())
	}
	body.Put("tools", r.EncodeTools(body.Get("tools"), declare, listTools))
	if r.NoTools() {
		body.Put("toolConfig", nil)
	}
	contents := body.List("contents")
	for i, turn := range r.Turns {
		if turn.Role == "tool" && i > 0 {
			turn.Parts = inOrderOf(r.Turns[i-1], turn.Parts)
		}
		contents = append(contents, encodeTurn(turn, contents))
	}
	contents, system := r.PlaceNote(contents, addText)
	if system != "" {
		body.Put("systemInstruction", addText(body.Get("systemInstruction"), system))
	}
	return body.Put("contents", ordered.NewArray(contents...))
}

func addText(content *ordered.Value, text string) *ordered.Value {
	return content.With("parts", ordered.NewArray(append(content.List("parts"), ordered.NewObject("text", text))...))
}

// declare keeps a schema in the older form for as long as it is unchanged.
func declare(t dialect.Tool) *ordered.Value {
	if t.Source != nil && t.Schema.Equal(schemaOf(t.Source, "parametersJsonSchema", "parameters")) && t.Description == t.Source.Str("description") {
		return t.Source
	}
	return t.Encode(t.Source.With("parameters", nil), "parametersJsonSchema", false)
}

func listTools(functions ...*ordered.Value) *ordered.Value {
	return ordered.NewArray(ordered.NewObject("functionDeclarations", ordered.NewArray(functions...)))
}

// noSignature stands in for the signature of a call that another model made.
const noSignature = "skip_thought_signature_validator"

// encodeTurn returns the content that follows those before.
func encodeTurn(turn dialect.Turn, before []*ordered.Value) *ordered.Value {
	var parts []*ordered.Value
	firstCall := true // of parallel calls, only that has a signature
	for _, p := range turn.Parts {
		part := p.Fields
		switch p.Kind {
		case dialect.Text:
			part = part.With("text", p.Text)
		case dialect.File:
			part = ordered.NewObject("inlineData", ordered.NewObject("mimeType", p.MediaType, "data", p.Text))
		case dialect.Call: // it has an ID only if Gemini gave it one
			part = part.With("functionCall", part.Get("functionCall").With("name", p.Name, "args", ordered.Trusted([]byte(p.Text))))
			if firstCall && part.Get("thoughtSignature") == nil {
				part.Put("thoughtSignature", noSignature)
			}
			firstCall = false
		case dialect.Result:
			call := findCall(before, p.ID)
			part = ordered.NewObject("functionResponse", ordered.NewObject(
				"id", call.Get("id"), "name", cmp.Or(p.Name, call.Str("name"), p.ID), "response", ordered.NewObject("output", p.Text)))
		}
		parts = append(parts, part)
	}
	role := "user"
	if turn.Role == "assistant" {
		role = "model"
	}
	return ordered.NewObject("role", role, "parts", ordered.NewArray(parts...))
}

// inOrderOf sorts results as their calls were made. Without IDs, only that tells which is whose.
func inOrderOf(calls dialect.Turn, results []dialect.Part) []dialect.Part {
	place := map[string]int{}
	for i, p := range calls.Parts {
		place[p.ID] = i
	}
	return slices.SortedStableFunc(slices.Values(results), func(a, b dialect.Part) int { return place[a.ID] - place[b.ID] })
}

// findCall returns the call with this ID in the last of contents, or nil.
func findCall(contents []*ordered.Value, id string) *ordered.Value {
	if len(contents) == 0 {
		return nil
	}
	parts := contents[len(contents)-1].List("parts")
	if i := slices.IndexFunc(parts, func(p *ordered.Value) bool { return id != "" && p.Str("functionCall", "id") == id }); i >= 0 {
		return parts[i].Get("functionCall")
	}
	return nil
}
