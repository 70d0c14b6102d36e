package task

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An Attachment names an input that holds a file as a data: URL, or a list of them. The
// files go to the model with the user's last turn. No other URL is taken, or fetched.
type Attachment struct {
	Input string   // such as "invoice" or "order.photos"
	Types []string // such as "application/pdf" or "image/*"; default PNG, JPEG, GIF, WebP and PDF
	Max   int      // bytes in the input's files together; default 5 MiB
}

const (
	defaultMaxAttached = 5 << 20
	maxFiles           = 20 // in one input, since each costs tokens however small it is
)

// commonTypes are those that vendors share. The first bytes of a file tell each of them.
var commonTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}

func (a Attachment) max() int { return cmp.Or(a.Max, defaultMaxAttached) }

func (a Attachment) types() []string {
	if len(a.Types) == 0 {
		return commonTypes
	}
	return a.Types
}

func (a Attachment) allows(mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	return slices.ContainsFunc(a.types(), func(t string) bool { return strings.EqualFold(t, mediaType) || strings.EqualFold(t, family+"/*") })
}

func (t *Task) checkAttachments() {
	for i, a := range t.Attachments {
		var err error
		switch {
		case a.Input == "":
			err = errors.New("an attachment needs the name of an input")
		case slices.ContainsFunc(t.Attachments[:i], func(b Attachment) bool { return b.Input == a.Input }):
			err = fmt.Errorf("the input %q is attached twice", a.Input)
		case a.Max < 0:
			err = errors.New("max is negative")
		}
		for _, name := range a.Types {
			if family, subtype, _ := strings.Cut(name, "/"); family == "*" || subtype == "" || strings.ContainsAny(name, " ,;") {
				err = fmt.Errorf("%q is no media type, such as application/pdf or image/*", name)
			}
		}
		t.addMistake(err, "attachments", strconv.Itoa(i))
	}
}

// urls returns what the input holds, as a list. A form posts "" for a file that was not chosen.
func (a Attachment) urls(input *ordered.Value) []*ordered.Value {
	switch v := lookUp(input, a.Input); {
	case !v.Given() || v.Is(ordered.String) && v.Text == "":
		return nil
	case v.Is(ordered.Array):
		return v.Items
	default:
		return []*ordered.Value{v}
	}
}

func (a Attachment) read(input *ordered.Value) (files []upstream.File, err error) {
	urls, size := a.urls(input), 0
	if len(urls) > maxFiles {
		return nil, fmt.Errorf("the input %q is %w: it may have %d files", a.Input, stream.ErrTooLarge, maxFiles)
	}
	for _, text := range urls {
		file, err := readDataURL(text.Str())
		if err != nil {
			return nil, fmt.Errorf("the input %q %w", a.Input, err)
		}
		if !a.allows(file.MediaType) {
			return nil, fmt.Errorf("the input %q has the type %s, but must be %s", a.Input, file.MediaType, strings.Join(a.types(), " or "))
		}
		if size += len(file.Data); size > a.max() {
			return nil, fmt.Errorf("the input %q is %w: it may have %d bytes", a.Input, stream.ErrTooLarge, a.max())
		}
		files = append(files, file)
	}
	return files, nil
}

// takeFiles returns the task's files, and the input without them.
func (t *Task) takeFiles(input *ordered.Value) (files []upstream.File, rest *ordered.Value, err error) {
	for _, a := range t.Attachments {
		more, err := a.read(input)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, more...)
	}
	// With no other input, the model would have nothing to read, and make an answer up.
	if len(t.Attachments) > 0 && files == nil && !t.Conversation && !strings.Contains(t.System+t.Prompt, "{{") {
		return nil, nil, missingInput(t.Attachments[0].Input)
	}
	return files, hideFiles(input, slices.Values(t.Attachments)), nil
}

// hideFiles returns the input with a few words in the place of each file, so that no prompt prints one.
func hideFiles(input *ordered.Value, attachments iter.Seq[Attachment]) *ordered.Value {
	hidden := input
	for a := range attachments {
		if hidden == input && len(a.urls(input)) > 0 {
			hidden = input.Clone()
		}
		for _, text := range a.urls(hidden) {
			if text.Is(ordered.String) {
				text.Text = "(attached)"
			}
		}
	}
	return hidden
}

// attach returns r with the files in the user's last turn.
func attach(r stream.Request, files []upstream.File) stream.Request {
	if files == nil {
		return r
	}
	r.Messages = slices.Clone(r.Messages)
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "user" && r.Prompt == "" {
			r.Messages[i].Files = files
			return r
		}
	}
	r.Messages, r.Prompt = append(r.Messages, upstream.Message{Role: "user", Text: r.Prompt, Files: files}), ""
	return r
}
