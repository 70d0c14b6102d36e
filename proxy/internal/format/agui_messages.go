package format

import (
	"hash/crc32"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// aguiMessages is what an AG-UI client has been sent of the run's messages.
//
// The text parts of the value make one message of the assistant's, which streams. Its
// calls are sent only with done, since a client runs a call as soon as it has ended.
type aguiMessages struct {
	count     int    // of ids given out
	reasoning string // the id of the open reasoning message, if there is one
	answer    string // the id of the assistant's message, once it has begun

	walker   tape.Walker // how far the value has been searched for text
	textSize int         // the bytes of text that have been sent
	textSum  uint32      // and their checksum
}

func (a *agui) newID() string {
	a.count++
	return a.run + "-" + strconv.Itoa(a.count)
}

// sendReasoning sends the data of a reasoning event.
func (a *agui) sendReasoning(data []byte) {
	if a.reasoning == "" {
		a.reasoning = a.newID()
		a.event("REASONING_START", "messageId", a.reasoning)
		a.event("REASONING_MESSAGE_START", "messageId", a.reasoning, "role", "reasoning")
	}
	a.event("REASONING_MESSAGE_CONTENT", "messageId", a.reasoning, "delta", ordered.Trusted(data).Str("text"))
}

func (a *agui) endReasoning() {
	if a.reasoning != "" {
		a.event("REASONING_MESSAGE_END", "messageId", a.reasoning)
		a.event("REASONING_END", "messageId", a.reasoning)
		a.reasoning = ""
	}
}

// sendText sends the value's new text. If the value has been rewritten, and no longer starts
// with the text that was sent, that message is taken back and another begins.
func (a *agui) sendText(rewritten bool) {
	if rewritten {
		a.walker.Reset()
	}
	text := a.readText()
	if rewritten {
		if len(text) >= a.textSize && crc32.ChecksumIEEE(text[:a.textSize]) == a.textSum {
			text = text[a.textSize:]
		} else {
			a.withdraw()
		}
	}
	if len(text) == 0 {
		return
	}
	if a.answer == "" {
		a.answer = a.newID()
		a.event("TEXT_MESSAGE_START", "messageId", a.answer, "role", "assistant")
	}
	a.textSize, a.textSum = a.textSize+len(text), crc32.Update(a.textSum, crc32.IEEETable, text)
	a.event("TEXT_MESSAGE_CONTENT", "messageId", a.answer, "delta", string(text))
}

// readText returns what the text parts have gained.
func (a *agui) readText() (text []byte) {
	const inText = 3 // the list, a part and its string are open
	w, value := &a.walker, a.doc.Tape()
	for token := w.Next(value); token != tape.None; token = w.Next(value) {
		if token == tape.Text && w.Depth() == inText && string(w.Key(value)) == "text" {
			text = ordered.AppendUnescaped(text, value[w.From:w.Pos])
		}
	}
	return text
}

func (a *agui) endText() {
	if a.answer != "" {
		a.event("TEXT_MESSAGE_END", "messageId", a.answer)
	}
}

// withdraw takes back the assistant's message in the only way that AG-UI has: by
// listing all the others.
func (a *agui) withdraw() {
	if a.answer == "" {
		return
	}
	a.endText()
	a.answer, a.textSize, a.textSum = "", 0, 0
	history := a.history
	if history == nil {
		history = []byte("[]")
	}
	a.begin("MESSAGES_SNAPSHOT")
	a.json("messages", history)
	a.finish()
}

// endTurn completes the assistant's message, given the one in done.
func (a *agui) endTurn(message *ordered.Value) {
	if !a.parts {
		a.withdraw() // that of an earlier step
		return
	}
	a.sendText(true)
	a.endText()
	for _, part := range ordered.Trusted(a.doc.Tape()).Items {
		if part.Str("type") != "tool_call" {
			continue
		}
		if a.answer == "" {
			a.answer = a.newID()
		}
		id := part.Str("id")
		a.event("TOOL_CALL_START", "toolCallId", id, "toolCallName", part.Str("name"), "parentMessageId", a.answer)
		a.event("TOOL_CALL_ARGS", "toolCallId", id, "delta", string(part.Get("arguments").JSON()))
		a.event("TOOL_CALL_END", "toolCallId", id)
	}
	if state := message.Str("state"); state != "" && a.answer != "" {
		a.event("REASONING_ENCRYPTED_VALUE", "subtype", "message", "entityId", a.answer, "encryptedValue", state)
	}
}
