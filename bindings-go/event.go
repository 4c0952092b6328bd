package rolchat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
)

// An Event is a genuine event.
type Event struct {
	ID         string // The id that it is deduplicated by.
	Type       string
	OccurredAt string
	Timestamp  int64  // When the request was signed, in Unix seconds.
	Attempt    int    // The inbox's attempt, or else automation's, from 1; otherwise 0.
	Raw        []byte // The body, exactly as it was signed.

	data []byte
}

type envelope struct {
	Event
	DataSpan *[2]int
}

func (e envelope) with(raw []byte) *Event {
	e.Raw, e.data = raw, []byte("null")
	if e.DataSpan != nil {
		e.data = raw[e.DataSpan[0]:e.DataSpan[1]]
	}
	return &e.Event
}

// Data parses the body's data, or for automation the whole body, as json.Unmarshal does. A number
// that goes into an `any` is a json.Number, so that no digit is lost.
func (e *Event) Data(into any) error {
	data, err := readableData(e.data)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data.text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Format prints no payload.
func (e Event) Format(to fmt.State, _ rune) {
	_, _ = fmt.Fprintf(to, "rolchat.Event{ID: %q, Type: %q}", e.ID, e.Type)
}

// LogValue logs no payload.
func (e Event) LogValue() slog.Value {
	return slog.GroupValue(slog.String("id", e.ID), slog.String("type", e.Type))
}
