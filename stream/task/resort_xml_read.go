package task

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

const answerTag = "<answer>"

// otherElement matches an element with a value, or the start of another answer.
var otherElement = regexp.MustCompile(`<[\pL_][^<>]*>[^<]*</|(?i:<answer\b)`)

// readXML reads the one answer element of a text, with the schema to tell lists from objects.
// It refuses an answer that is a draft within reasoning, or that has other elements beside it.
func readXML(text string, node outline.Node, depth int) (*ordered.Value, error) {
	text, _ = reasoning.Cut(text)
	at := strings.Index(text, answerTag)
	if at < 0 {
		return nil, errors.New("no answer tag")
	}
	// Only the text before it is searched for reasoning, since a member may be named so too.
	before, outside := strings.CutSuffix(reasoning.AfterLast(text[:at+len(answerTag)]), answerTag)
	if !outside {
		return nil, errors.New("the answer is within reasoning")
	}
	text = text[at:]
	r := xmlReader{xml.NewDecoder(strings.NewReader(text))}
	r.Strict, r.Entity = false, xml.HTMLEntity // models forget to escape &
	start, err := r.RawToken()
	if err != nil {
		return nil, err
	}
	value, err := r.element(start.(xml.StartElement), node, depth)
	if err == nil && (otherElement.MatchString(before) || otherElement.MatchString(text[r.InputOffset():])) {
		return nil, errors.New("there are elements outside the answer")
	}
	return value, err
}

type xmlReader struct{ *xml.Decoder }

// element reads up to start's end tag. It uses raw tokens, since the others invent missing end tags.
func (r xmlReader) element(start xml.StartElement, node outline.Node, depth int) (*ordered.Value, error) {
	if slices.ContainsFunc(start.Attr, func(a xml.Attr) bool { return a.Name.Local != "name" && a.Name.Local != "null" }) ||
		attribute(start, "name") != "" && start.Name.Local != "field" {
		return nil, fmt.Errorf("<%s> has data in an attribute", start.Name.Local)
	}
	value := &ordered.Value{Kind: node.Container()}
	var text []byte
	var lastChild xml.Name
	for depth >= 0 {
		token, err := r.RawToken()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.ProcInst, xml.Directive, xml.Comment: // in text, it is part of a value that was not escaped
			if _, remark := token.(xml.Comment); !remark || value.Kind == ordered.Null {
				return nil, fmt.Errorf("<%s> holds markup that would be lost", start.Name.Local)
			}
		case xml.StartElement:
			if value.Kind == ordered.Array && len(value.Items) > 0 && token.Name != lastChild {
				return nil, fmt.Errorf("the list <%s> has elements of different names", start.Name.Local)
			}
			lastChild = token.Name
			if err := r.child(value, token, node, depth-1); err != nil {
				return nil, err
			}
		case xml.EndElement:
			words := strings.TrimSpace(string(text))
			switch {
			case token.Name != start.Name, words != "" && len(value.Items) > 0:
				return nil, fmt.Errorf("<%s> is not closed, or mixes text and tags", start.Name.Local)
			case words == blank:
				return nil, fmt.Errorf("<%s> was not filled in", start.Name.Local)
			case words == "" && len(value.Items) == 0 && attribute(start, "null") == "true":
				return ordered.Trusted([]byte("null")), nil
			case words != "" || value.Kind == ordered.Null:
				return ordered.Str(words), nil
			}
			return value, nil
		}
	}
	return nil, errors.New("nested too deeply")
}

// child reads an element into its parent, whose kind is null if the schema did not tell.
func (r xmlReader) child(parent *ordered.Value, start xml.StartElement, node outline.Node, depth int) error {
	name := start.Name.Local
	if name == "field" {
		name = cmp.Or(attribute(start, "name"), name)
	}
	if parent.Kind == ordered.Null {
		parent.Kind = ordered.Object
		if name == "item" {
			parent.Kind = ordered.Array
		}
	}
	if parent.Kind == ordered.Array {
		item, err := r.element(start, node.Element(), depth)
		parent.Items = append(parent.Items, item)
		return err
	}
	if parent.Get(name) != nil {
		return fmt.Errorf("<%s> is repeated", name)
	}
	member, err := r.element(start, node.Member(name), depth)
	parent.Set(name, member)
	return err
}

func attribute(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
