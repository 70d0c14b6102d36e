package upstream

import "github.com/streamproxy/streamproxy/stream/internal/dialect"

// Usage counts tokens.
type Usage struct {
	InputTokens     int `json:"input_tokens"`
	OutputTokens    int `json:"output_tokens"`
	CachedTokens    int `json:"cached_tokens,omitempty"`    // of the input, those read from the vendor's cache
	ReasoningTokens int `json:"reasoning_tokens,omitempty"` // of the output, those spent on reasoning

	// Estimated says that some of the tokens were reckoned from the size of the text,
	// because the vendor gave no count, as after a cancel.
	Estimated bool `json:"estimated,omitempty"`
}

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CachedTokens += v.CachedTokens
	u.ReasoningTokens += v.ReasoningTokens
	u.Estimated = u.Estimated || v.Estimated
}

// estimate fills in what a vendor did not count of one response that brought size
// bytes. Of one that was broken off, it has not counted all the output.
func (u Usage) estimate(r Request, size int, brokenOff bool) Usage {
	counted := u
	if u.InputTokens == 0 {
		u.InputTokens = inputTokens(r)
	}
	if u.OutputTokens == 0 || brokenOff {
		u.OutputTokens = max(u.OutputTokens, dialect.Tokens(size))
	}
	u.Estimated = u.Estimated || u != counted
	return u
}

func inputTokens(r Request) int {
	size, files := len(r.System), 0
	if len(r.Body) == 0 {
		size += len(r.Schema)
		for _, t := range r.Tools {
			size += len(t.Name) + len(t.Description) + len(t.Schema)
		}
	}
	for _, m := range r.Messages {
		size, files = size+m.size(), files+len(m.Files)
	}
	return dialect.BodyTokens(r.Body) + dialect.Tokens(size) + files*dialect.FileTokens
}

func (m Message) size() int {
	size := len(m.Text)
	for _, c := range m.Calls {
		size += len(c.Name) + len(c.Arguments)
	}
	return size
}
