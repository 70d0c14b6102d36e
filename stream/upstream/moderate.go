package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect/chat"
)

// Moderate asks the upstream's /moderations endpoint, in OpenAI's format, whether a
// text is flagged. The model may be empty. Anything but one clear verdict is an error.
func (u *Upstream) Moderate(ctx context.Context, model, text string) (flagged bool, err error) {
	if err := u.Check(); err != nil {
		return false, err
	}
	post := u.request(&chat.Dialect, chat.ModerationPath, model)
	post.Body = chat.EncodeModeration(model, text)
	res, err := u.post(ctx, post)
	if failure, ok := errors.AsType[*dialect.Error](err); ok {
		return false, cmp.Or(ctx.Err(), error(redacted(failure, post)))
	} else if err != nil {
		return false, err
	}
	defer res.Close()
	verdict, _ := io.ReadAll(io.LimitReader(res, 1<<20)) // what is cut short is no verdict
	return chat.DecodeModeration(verdict)
}
