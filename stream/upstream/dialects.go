package upstream

import (
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/anthropic"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/chat"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/gemini"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/responses"
)

// A Dialect is a wire format.
type Dialect string

// The dialects.
const (
	Chat      Dialect = "chat"      // OpenAI Chat Completions, which most vendors and engines speak
	Responses Dialect = "responses" // OpenAI Responses
	Anthropic Dialect = "anthropic" // Anthropic Messages
	Gemini    Dialect = "gemini"    // Google's own API for Gemini
)

// dialects are all that there are. The first is the default.
var dialects = []*dialect.Dialect{&chat.Dialect, &responses.Dialect, &anthropic.Dialect, &gemini.Dialect}
