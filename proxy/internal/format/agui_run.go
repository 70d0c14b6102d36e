package format

import (
	"cmp"
	"errors"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// An aguiRun is what an answer repeats of the request. A follower's is empty, and
// the stream's id stands in for both ids.
type aguiRun struct {
	thread, run string
	history     []byte // the messages as they were posted
}

// decodeAGUI reads AG-UI's RunAgentInput. The task's inputs are the members of
// forwardedProps, and messages.
func decodeAGUI(body []byte) ([]byte, *Format, error) {
	posted := ordered.Trusted(body)
	for _, id := range []string{"threadId", "runId"} {
		if !posted.Get(id).Is(ordered.String) {
			return nil, nil, errors.New("an AG-UI run needs a string " + id)
		}
	}
	props := posted.Get("forwardedProps")
	if props.Given() && !props.Is(ordered.Object) {
		return nil, nil, errors.New("forwardedProps must be an object: its members are the task's inputs")
	}
	messages := cmp.Or(posted.Get("messages"), ordered.NewArray())
	return props.With("messages", messages).JSON(), aguiFormat(aguiRun{posted.Str("threadId"), posted.Str("runId"), messages.JSON()}), nil
}
