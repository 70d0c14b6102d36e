package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/streamproxy/streamproxy/internal/textfile"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/task"
)

type parseCmd struct {
	File     string     `arg:"" optional:"" default:"-" help:"The model's text; by default standard input."`
	Schema   string     `placeholder:"FILE" help:"A JSON Schema, in JSON or YAML, that the value must pass."`
	Partials bool       `help:"Also print a snapshot a line as the text arrives."`
	Coerce   bool       `default:"true" negatable:"" help:"Read \"42\" as 42, and the like, where the schema asks for it."`
	Formats  bool       `default:"true" negatable:"" help:"Check the schema's formats, such as email and date."`
	Strict   bool       `help:"Take only valid JSON, as it is written."`
	Limits   textLimits `embed:"" group:"Limits"`
}

func (c *parseCmd) Run() (err error) {
	var schema json.RawMessage
	if c.Schema != "" {
		if schema, err = task.ReadSchema(c.Schema); err != nil {
			return err
		}
	}
	text := os.Stdin
	if c.File != "-" {
		if text, err = os.Open(c.File); err != nil {
			return err
		}
		defer text.Close()
	}
	options := stream.Options{NoCoercion: !c.Coerce, NoFormats: !c.Formats, Strict: c.Strict, Limits: c.Limits.limits()}
	for event, err := range stream.Parse(textfile.NewReader(text), schema, options) {
		if err != nil {
			return explain(err)
		}
		if event.Kind == stream.Done {
			printFixes(event.Result)
		}
		if event.Kind == stream.Done || event.Kind == stream.Partial && c.Partials {
			if _, err := fmt.Printf("%s\n", event.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// printFixes lists a result's fixes on standard error.
func printFixes(result *stream.Result) {
	for _, fix := range result.Fixes {
		position := ""
		if fix.Offset >= 0 {
			position = fmt.Sprintf(" (byte %d)", fix.Offset)
		}
		fmt.Fprintf(os.Stderr, "fixed %s at %q%s\n", fix.Kind, fix.Path, position)
	}
	if more := result.FixCount - len(result.Fixes); more > 0 {
		fmt.Fprintf(os.Stderr, "fixed %d more\n", more)
	}
}

// explain gives each of a failure's errors a line.
func explain(err error) error {
	failure, ok := errors.AsType[*stream.Failure](err)
	switch {
	case !ok:
		return err
	case failure.Code == stream.Upstream && failure.Err != nil: // there is none: the file could not be read
		return failure.Err
	case failure.Code == stream.TooLarge:
		return fmt.Errorf("%w (see the limits in streamproxy parse --help)", err)
	case len(failure.Errors) == 0:
		return err
	}
	var lines []string
	for _, problem := range failure.Errors {
		lines = append(lines, fmt.Sprintf("%s at %q: %s", failure.Code, problem.Path, problem.Message))
	}
	return errors.New(strings.Join(lines, "\n"))
}
