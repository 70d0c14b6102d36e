package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/chat"
)

const moderationTries = 4

// Moderate asks the upstream's /moderations endpoint, in OpenAI's format, whether a
// text is flagged. The model may be empty. Anything but one clear verdict is an error.
// A failure that may pass is tried again, up to three times.
func (u *Upstream) Moderate(ctx context.Context, model, text string) (flagged bool, err error) {
	if err := u.Check(); err != nil {
		return false, err
	}
	post := u.request(&chat.Dialect, chat.ModerationPath, model)
	post.Body = chat.EncodeModeration(model, text)
	res, err := u.send(ctx, post)
	for wait, tries := u.backoff(), 1; err != nil; tries++ {
		failure, ok := errors.AsType[*dialect.Error](err)
		if !ok {
			return false, err
		}
		if !failure.Temporary || tries == moderationTries || !wait.Sleep(ctx, failure.RetryAfter) {
			return false, cmp.Or(ctx.Err(), error(redacted(failure, post)))
		}
		res, err = u.send(ctx, post)
	}
	defer res.Close()
	verdict, _ := io.ReadAll(io.LimitReader(res, 1<<20)) // what is cut short is no verdict
	return chat.DecodeModeration(verdict)
}
