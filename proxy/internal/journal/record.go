// Package journal holds a stream as one append-only run of small records. A
// reader is an offset into it, which gives event ids, exact resume and the
// coalescing of slow readers without a queue for each.
package journal

import "encoding/binary"

// Version names the encoding of records. Change it with the encoding, so that
// nodes which share a store never read each other's journals wrongly. A new topic
// of [Note] needs no new version.
const Version = "v1"

// Kind says what a [Record] tells.
type Kind uint8

// The kinds of record. The last three end a journal, and every release takes a
// higher kind for an ending too. So whatever else there is to tell goes in a note.
const (
	Note   Kind = iota // Kept is one of the topics below
	Edit               // the tape keeps Kept bytes and gains Data
	Raw                // Data is the raw event's
	Reset              // Data is the reset event's
	Repair             // Data is the repair event's
	Final              // Data is the final value; Done follows
	Done               // Data is the done event's, less the value
	Failed             // Data is the failed event's
	Lost               // this copy of the journal was cut off from its producer
)

// The topics of a [Note]. A reader skips those that it does not know, so nodes of
// different releases can serve each other's streams.
const (
	Invalid   = iota + 1 // Data is quoted JSON Pointers, with commas between; they go with the next edit
	Reasoning            // Data is the reasoning event's
	Parts                // until the next reset, the value is a list of parts: the request has tools
)

// Ends reports whether a record of this kind is the last.
func (k Kind) Ends() bool { return k >= Done }

// A Record is one step of a stream.
type Record struct {
	Kind Kind
	Kept int
	Data []byte
}

func (r Record) append(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(r.Kind)), uint64(r.Kept))
	return append(binary.AppendUvarint(dst, uint64(len(r.Data))), r.Data...)
}

// Next decodes the record at the start of data. The size is 0 if there is none.
func Next(data []byte) (r Record, size int) {
	if len(data) == 0 {
		return Record{}, 0
	}
	kept, n := binary.Uvarint(data[1:])
	if n <= 0 {
		return Record{}, 0
	}
	length, m := binary.Uvarint(data[1+n:])
	start := 1 + n + m
	if m <= 0 || length > uint64(len(data)-start) {
		return Record{}, 0
	}
	size = start + int(length)
	return Record{Kind(data[0]), int(kept), data[start:size]}, size
}
