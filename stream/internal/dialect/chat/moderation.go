package chat

import (
	"errors"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// ModerationPath is where moderation is, beneath the base URL.
const ModerationPath = "/moderations"

// EncodeModeration returns the request to moderate a text. The model may be empty.
func EncodeModeration(model, text string) []byte {
	return ordered.NewObject("input", text, "model", ordered.Optional(model)).JSON()
}

// DecodeModeration reads the verdict on one text.
func DecodeModeration(body []byte) (flagged bool, err error) {
	response, _ := ordered.Parse(body)
	verdicts := []*ordered.Value{response.At("results", "0", "flagged")}
	if categories := response.At("results", "0", "categories").OrNil(); verdicts[0] == nil && categories != nil { // Mistral's
		verdicts = categories.Items
	}
	if len(response.List("results")) != 1 || slices.ContainsFunc(verdicts, func(v *ordered.Value) bool { return !v.Is(ordered.Bool) }) {
		return false, errors.New("the moderation endpoint did not give one verdict")
	}
	return slices.ContainsFunc(verdicts, func(v *ordered.Value) bool { return v.IsBool(true) }), nil
}
